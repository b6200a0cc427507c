"""Saving the page, and showing it."""

import os
import sys
import webbrowser
from pathlib import Path

from truefact.base.environment import forget_signing_key
from truefact.base.errors import TrueFactError


def save_page(page: bytes, path: str) -> None:
    """It holds what the log holds, so it is as private as the log."""
    try:
        with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(page)
    except OSError as error:
        raise TrueFactError(
            f"cannot write {path}: {error.strerror}", "Give --out a file path in a folder that is writable."
        ) from None


def open_page(path: str) -> bool:
    # With no display, Python would settle for a text browser, which takes the terminal and runs no script.
    has_screen = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    if not has_screen and sys.platform not in ("darwin", "win32"):
        return False
    forget_signing_key()
    return webbrowser.open(Path(path).resolve().as_uri())
