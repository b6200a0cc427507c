"""Installing the frameworks under .cache/, and running one suite against them."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench.dialects import recordings
from truefact.base.environment import child_environment

SUITES = Path(__file__).parent / "suites"
ROOT = Path(__file__).resolve().parents[2]
HOME = ROOT / ".cache" / "dialects"
_SUITE_TIMEOUT_S = 600


def _run(*command: str | Path, cwd: Path = HOME) -> None:
    subprocess.run(["nice", *command], cwd=cwd, env=child_environment(), check=True, stdout=sys.stderr)


def _install_node(folder: Path) -> None:
    shutil.copy(SUITES / "package.json", folder)
    _run("npm", "install", "--no-audit", "--no-fund", "--legacy-peer-deps", cwd=folder)


def _install_python(folder: Path) -> None:
    uv = (sys.executable, "-m", "uv")
    _run(*uv, "venv", "--allow-existing", "--python", sys.executable, folder)
    _run(*uv, "pip", "install", "--python", folder / "bin" / "python", "-r", SUITES / "requirements.txt")


def _install_dotnet(folder: Path) -> None:
    if not (folder / "conda-meta").exists():
        folder.rmdir()  # micromamba refuses a folder that it did not make.
        _run(
            "micromamba", "create", "-y", "-p", folder, "-c", "conda-forge", "dotnet-sdk", "dotnet-aspnetcore"
        )


def _install_debian(folder: Path) -> None:
    """Unpacked, so that no service is installed or started."""
    apps = ("wordpress", "mediawiki", "mediawiki-classes")
    database = ("mariadb-server", "mariadb-server-core", "mariadb-client", "mariadb-client-core")
    _run("apt-get", "download", *apps, *database, "libaio1", "liburing2", "libnuma1", cwd=folder)
    for package in folder.glob("*.deb"):
        _run("dpkg", "-x", package, folder)
        package.unlink()


_INSTALLERS: dict[str, Callable[[Path], None]] = {
    "node": _install_node,
    "python": _install_python,
    "dotnet": _install_dotnet,
    "debian": _install_debian,
}
# What each suite needs besides Node.js, which runs every client.
NEEDS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("apollo", "yoga", "graphql_ws", "json_rpc", "trpc", "connect", "soap"), ()),
    **dict.fromkeys(("socket_io", "tus", "react_router", "sveltekit"), ()),
    **dict.fromkeys(("inertia", "webdav", "s3"), ("python",)),
    **dict.fromkeys(("wordpress", "mediawiki"), ("debian",)),
    "signalr": ("dotnet",),
}


def record(suite: str) -> None:
    for need in ("node", *NEEDS[suite]):
        folder = HOME / need
        if not (folder / ".ready").exists():
            folder.mkdir(parents=True, exist_ok=True)
            _INSTALLERS[need](folder)
            (folder / ".ready").touch()
    node = HOME / "node"
    shutil.copytree(SUITES, node, dirs_exist_ok=True)
    # Below node_modules' folder, so that an app written there finds its framework.
    with tempfile.TemporaryDirectory(dir=node) as scratch, tempfile.TemporaryFile() as remarks:
        places = {"SCRATCH": scratch, "PYTHON": str(HOME / "python/bin/python"), "INSTALLED": str(HOME)}
        done = subprocess.run(
            ["nice", "node", f"{suite}.mjs"],
            cwd=node,
            env=child_environment() | places,
            stdout=subprocess.PIPE,
            stderr=remarks,
            timeout=_SUITE_TIMEOUT_S,
        )
        if done.returncode:
            remarks.seek(0)
            raise SystemExit(f"{remarks.read().decode(errors='replace')[-4000:]}\nThe {suite} suite failed.")
    recordings.save(suite, recordings.parse(done.stdout), str(ROOT))
