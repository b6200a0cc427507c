"""Reading a local file, within a limit."""

import os
import stat
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from truefact.base.errors import TrueFactError
from truefact.checks.claims.document import too_large


def path_of(target: str) -> Path:
    if not target.lower().startswith("file:"):
        return Path(target)
    try:
        return Path(url2pathname(urlsplit(target).path))
    except ValueError:
        raise TrueFactError(f"{target} is not a usable URL", "Give the file's path.") from None


def file_bytes(path: Path, limit: int) -> bytes:
    try:
        facts = os.stat(path)
        if not stat.S_ISREG(facts.st_mode):  # A pipe or a device may never end.
            raise TrueFactError(f"{path} is not a regular file", "Give an HTML file.")
        if facts.st_size > limit:
            raise too_large(str(path), limit)
        with path.open("rb") as file:
            return file.read(limit)
    except (OSError, ValueError) as error:
        raise TrueFactError(
            f"cannot read {path}: {getattr(error, 'strerror', error)}",
            "Check the path. A URL must begin with http:// or https://.",
        ) from None
