"""Pages with model-labelled claims: documentation from Debian's packages, and receipts and status pages."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from truefact.base.environment import child_environment

HERE = Path(__file__).parent
UNPACKED = HERE.parents[1] / ".cache" / "claims-docs"


def page_path(package: str, path: str) -> Path:
    """The package is unpacked into the cache on first use, and never installed."""
    folder = UNPACKED / package
    if not folder.exists():
        UNPACKED.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=UNPACKED) as scratch:
            options = {"cwd": scratch, "check": True, "env": child_environment()}
            subprocess.run(["apt-get", "-qq", "download", package], **options)
            subprocess.run(["dpkg", "-x", next(Path(scratch).glob("*.deb")), "files"], **options)
            Path(scratch, "files").rename(folder)
    return folder / "usr" / "share" / path


def labelled_pages(name: str) -> Iterator[tuple[Path, list[tuple[str, bool]]]]:
    for place, labelled in sections(f"docs-{name}"):
        yield page_path(*place.split()), labelled


def sections(name: str) -> Iterator[tuple[str, list[tuple[str, bool]]]]:
    """What follows each @, and its claims with whether they are true."""
    for section in (HERE / f"{name}.txt").read_text(encoding="utf-8").split("\n@ ")[1:]:
        page, *lines = section.strip().splitlines()
        yield page, [(line[2:], line[0] == "+") for line in lines]
