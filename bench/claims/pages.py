"""Documentation pages from Debian's packages, and the model-labelled claims about them."""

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
    for section in (HERE / f"docs-{name}.txt").read_text(encoding="utf-8").split("\n@ ")[1:]:
        place, *lines = section.strip().splitlines()
        yield page_path(*place.split()), [(line[2:], line[0] == "+") for line in lines]
