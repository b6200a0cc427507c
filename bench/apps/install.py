"""Getting an app from its registry into a folder of its own, once."""

import fcntl
import hashlib
import inspect
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType

from truefact.base.environment import child_environment
from truefact.base.errors import TrueFactError

# Outside the checkout, so that every checkout and branch shares the installs and the corpus.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "truefact"


def installed(app: ModuleType) -> Path:
    """The app's folder, built again whenever its `install` or its own source files change."""
    source = Path(app.__file__).parent
    home = CACHE / "apps" / source.name
    if getattr(app, "DROPS_ROOT", False) and os.geteuid() == 0:
        # `nobody` must be able to read it, and may not be able to read the checkout.
        home = _world_readable_cache() / source.name
    digest = hashlib.sha256(f"{home}{inspect.getsource(app.install)}".encode())
    for file in sorted(source.rglob("*")):
        if file.is_file() and file.name != "__init__.py" and file.suffix != ".pyc":
            digest.update(file.read_bytes())
    stamp = home / ".ready"
    home.parent.mkdir(parents=True, exist_ok=True)
    with open(home.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Several recordings may want one app at once.
        if not stamp.exists() or stamp.read_text() != digest.hexdigest():
            print(f"installing {source.name} in {home}", file=sys.stderr)
            shutil.rmtree(home, ignore_errors=True)
            (home / "seed").mkdir(parents=True)
            app.install(home)
            stamp.write_text(digest.hexdigest())
    return home


def _world_readable_cache() -> Path:
    cache = Path(tempfile.gettempdir()) / "truefact-bench-apps"
    cache.mkdir(exist_ok=True)
    if cache.is_symlink() or cache.stat().st_uid != os.geteuid():
        raise TrueFactError(f"{cache} belongs to another user", "Remove it, or set TMPDIR.")
    return cache


def environment(**extra: object) -> dict[str, str]:
    extra = {"PYTHONDONTWRITEBYTECODE": "", **extra}  # A Python app starts far faster once compiled.
    return {**child_environment(), **{name: str(value) for name, value in extra.items()}}


def run(*command: object, cwd: Path | None = None, user: str | None = None, **env: object) -> str:
    """Run a set-up command, showing its output only if it fails."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words,
            cwd=cwd,
            user=user,
            env=environment(**env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
    except FileNotFoundError:
        raise TrueFactError(f"{words[0]} is not installed", "See docs/accuracy.md.") from None
    if done.returncode:
        print(done.stdout[-3000:], done.stderr[-3000:], file=sys.stderr)
        raise TrueFactError(f"`{' '.join(words[:3])}` failed", "Its output is above.")
    return done.stdout


def from_pypi(home: Path, *requirements: str) -> None:
    uv = Path(sys.executable).with_name("uv")
    run(uv, "venv", "--python", sys.executable, home / "venv")
    run(uv, "pip", "install", "--python", home / "venv/bin/python", *requirements)


def from_npm(home: Path, *packages: str) -> None:
    run("npm", "install", "--prefix", home, "--no-audit", "--no-fund", "--no-update-notifier", *packages)


def from_conda_forge(home: Path, *packages: str) -> None:
    run("micromamba", "create", "-q", "-y", "-p", home / "env", "-c", "conda-forge", *packages)


def from_debian(home: Path, *packages: str) -> None:
    """Unpack under `home/root`, so that no service is installed or started."""
    root = home / "root"
    with tempfile.TemporaryDirectory() as downloads:
        _apt("download", *packages, cwd=Path(downloads))
        for deb in sorted(Path(downloads).glob("*.deb")):
            run("dpkg", "-x", deb, root)
    for link in filter(Path.is_symlink, list(root.rglob("*"))):
        if (target := link.readlink()).is_absolute() and not target.is_relative_to(root):
            relink(link, root / target.relative_to("/"))


def relink(link: Path, target: Path) -> None:
    link.unlink(missing_ok=True)
    link.symlink_to(target)


def system_packages(*packages: str) -> None:
    """Interpreters and their libraries, which cannot run from an unpacked tree."""
    states = run("dpkg-query", "-W", "-f", "${Package} ${db:Status-Status}\n").splitlines()
    if missing := [package for package in packages if f"{package} installed" not in states]:
        if os.geteuid() != 0:
            raise TrueFactError("system packages are missing", f"Run: sudo apt install {' '.join(missing)}")
        _apt("install", "-y", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=600", *missing)


def _apt(*arguments: str, cwd: Path | None = None) -> None:
    if not any(Path("/var/lib/apt/lists").glob("*Packages*")):
        run("apt-get", "update")
    run("apt-get", *arguments, cwd=cwd, DEBIAN_FRONTEND="noninteractive")
