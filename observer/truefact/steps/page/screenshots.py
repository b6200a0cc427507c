"""Pictures of the page after a step, each in a file named by its hash."""

import hashlib
import os
from pathlib import Path

from truefact.base.errors import TrueFactError
from truefact.log.records import Digest, ScreenshotEvidence


def screenshot_folder(given: str | os.PathLike[str] | None) -> Path | None:
    if not given:
        return None
    folder = Path(given).expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise TrueFactError(
            f"cannot keep screenshots in {given}: {error.strerror}", "Give a folder that can be written."
        ) from None
    return folder


def save_screenshot(image: bytes, folder: Path) -> ScreenshotEvidence:
    digest = hashlib.sha256(image).hexdigest()
    path = folder / f"{digest[:16]}.png"
    path.touch(mode=0o600)
    path.write_bytes(image)
    return ScreenshotEvidence(str(path), Digest(digest))
