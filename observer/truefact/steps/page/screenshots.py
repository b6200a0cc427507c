"""A picture of the page after a step, in a file named by its hash."""

import base64
import hashlib
import os
from pathlib import Path

from truefact.base.errors import TrueFactError
from truefact.chrome.commands import raw
from truefact.chrome.connection import CdpError
from truefact.log.records import Digest, ScreenshotEvidence
from truefact.steps.page.reader import Reader

_TIMEOUT_S = 5.0


class Screenshots:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = Path(folder).expanduser().absolute()
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise TrueFactError(
                f"cannot keep screenshots in {folder}: {error.strerror}", "Give a folder that can be written."
            ) from None

    async def take(self, reader: Reader, tab: str) -> ScreenshotEvidence | None:
        """None when the tab is gone or does not draw, or the disk refuses. The verdict does not need it."""
        sessions = reader.sessions(tab)
        if not sessions or tab in reader.open_dialogs:
            return None
        try:
            capture = raw("Page.captureScreenshot", format="png", optimizeForSpeed=True)
            image = base64.b64decode(
                (await reader.connection.call(capture, sessions[0], timeout=_TIMEOUT_S))["data"]
            )
            digest = hashlib.sha256(image).hexdigest()
            path = self._folder / f"{digest[:16]}.png"
            path.touch(mode=0o600)
            path.write_bytes(image)
        except (CdpError, OSError):
            return None
        return ScreenshotEvidence(str(path), Digest(digest))
