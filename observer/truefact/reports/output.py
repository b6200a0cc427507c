"""Saving a report to a file, and showing it."""

import os
import sys
from pathlib import Path

from truefact.base.environment import forget_signing_key
from truefact.base.errors import TrueFactError


def refuse_to_overwrite(output: str, inputs: list[str], flag: str) -> None:
    """A slip such as `--junit *.jsonl` must not cost anyone a log."""
    if not os.path.isfile(output):
        return
    is_input = any(os.path.exists(path) and os.path.samefile(path, output) for path in inputs)
    if is_input or output.lower().endswith((".jsonl", ".jsonl.gz")):
        raise TrueFactError(f"{flag} would overwrite {output}", f"Give {flag} another path.")


def save(report: bytes, path: str, flag: str, *, mode: int = 0o666) -> None:
    try:
        with open(path, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(report)
    except OSError as error:
        raise TrueFactError(
            f"cannot write {path}: {error.strerror}",
            f"Give {flag} a file path in a folder that exists and is writable.",
        ) from None


def open_page(path: str) -> bool:
    import webbrowser

    # With no display, Python would settle for a text browser, which takes the terminal and runs no script.
    has_screen = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    if not has_screen and sys.platform not in ("darwin", "win32"):
        return False
    forget_signing_key()
    return webbrowser.open(Path(path).resolve().as_uri())
