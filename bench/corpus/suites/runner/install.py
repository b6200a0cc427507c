"""Getting a suite from its registry into a folder of its own, once."""

import hashlib
import inspect
import re
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench.apps.install import CACHE, run


def installed(name: str, install: Callable[[Path], None]) -> Path:
    home = CACHE / "suites" / name
    digest = hashlib.sha256(inspect.getsource(install).encode()).hexdigest()
    stamp = home / ".ready"
    if not stamp.exists() or stamp.read_text() != digest:
        print(f"installing {name} in {home}", file=sys.stderr)
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir(parents=True)
        install(home)
        stamp.write_text(digest)
    return home


def from_sdist(home: Path, requirement: str) -> None:
    """Unpack a PyPI source package, which has the tests that its wheel lacks, as `home/source`."""
    name = re.split(r"[^\w.-]", requirement)[0]
    with tempfile.TemporaryDirectory(dir=home) as scratch:
        pip = sys.executable, "-m", "pip"
        run(*pip, "download", "--no-deps", "--no-binary", name, "--dest", scratch, requirement)
        with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
            archive.extractall(scratch, filter="data")
        next(filter(Path.is_dir, Path(scratch).iterdir())).rename(home / "source")
