"""What a suite's file says: how to install and run it, and what reading its tests showed.

Tests are picked by a regex that is searched in the test's name. Requests are picked by a regex that is
searched in `METHOD /path?query body`. A frame sent on a WebSocket is a request with the method `WS`.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct


class Command(Struct, frozen=True):
    """One run of the suite's own test runner. pytest and unittest report their tests unaided.

    Selenium and Playwright find the recorded browser unaided. Its path is also in `$CORPUS_CHROMIUM`.
    """

    words: Sequence[object]
    cwd: Path
    env: dict[str, object] = {}
    timeout_s: int = 3600


class Refused(Struct, frozen=True):
    """The writes that a negative test means to have refused. Its other writes are good."""

    request: str
    nth: tuple[int, ...] = ()
    """Which of the matching writes, counted from 0 as in a list. Empty for all of them."""


class NeverSent(Struct, frozen=True):
    """A negative test that ends on a form which the browser or the page refuses to send."""


class Suite(Struct, frozen=True, kw_only=True):
    app: str
    install: Callable[[Path], None]
    """Fills the suite's folder. It runs again when its source changes."""
    commands: Callable[[Path], list[Command]]
    negative: dict[str, Refused | NeverSent] = {}
    unclear: tuple[str, ...] = ()
    """Tests whose truth cannot be told, such as those that mock the server."""
    healthy: tuple[str, ...] = ()
    """Tests whose writes are good, though one is answered with a form."""
    reads: tuple[str, ...] = ()
    """Requests that are no write of the user's: reads by POST, and the page's own calls."""
    unscored: tuple[str, ...] = ()
    """Requests that may write but are not the user's, such as a test's own set-up calls."""
    sign_ins: tuple[str, ...] = ()
