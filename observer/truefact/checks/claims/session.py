"""The pages that a session opened and the claims that it asked about, in memory or in a file.

The file is JSON Lines and only grows, so several commands can share it. It holds what the pages showed, which
may be private, so only its owner can read it.
"""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from truefact.base.errors import TrueFactError
from truefact.checks.claims.document import Document

FORMAT = 1
_OPENING = b'{"truefactSession":'
_ANOTHER = "Name a session file that --session wrote, or a new path."


class KeptPage(msgspec.Struct, frozen=True, rename="camel"):
    truefact_session: int
    url: str
    retrieved_at: str
    rendered: bool
    claims: Sequence[str]
    html: str


class ClaimSession:
    def __init__(self) -> None:
        self.pages: dict[str, Document] = {}  # The latest reading of each, the most recent last.
        self.claims: dict[str, None] = {}

    def add(self, document: Document, claims: Sequence[str]) -> None:
        self.pages.pop(document.url, None)
        self.pages[document.url] = document
        self.claims.update(dict.fromkeys(claims))

    def copy(self) -> "ClaimSession":
        other = ClaimSession()
        other.pages, other.claims = dict(self.pages), dict(self.claims)
        return other


class SessionFile:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        """Refuses at once a file that is something else, so that nothing is ever appended to one."""
        self.path = Path(path)
        try:
            with self.path.open("rb") as file:
                opening = file.read(len(_OPENING))
        except FileNotFoundError:
            return
        except OSError as error:
            raise self._failed("read", error) from None
        if opening and opening != _OPENING:
            raise TrueFactError(f"{self.path} is not a TrueFact session", _ANOTHER)

    def add(self, document: Document, claims: Sequence[str]) -> None:
        visit = KeptPage(
            FORMAT, document.url, document.retrieved_at, document.rendered, claims, document.visible_html
        )
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with open(self.path, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.seek(max(0, file.tell() - 1))
                after_torn_line = file.read(1) not in (b"", b"\n")
                file.write(b"\n" * after_torn_line + msgspec.json.encode(visit) + b"\n")
        except OSError as error:
            raise self._failed("write", error) from None

    def read(self) -> tuple[ClaimSession, list[str]]:
        """The session, and a note for each line that could not be read."""
        visits: dict[str, KeptPage] = {}
        session, notes = ClaimSession(), []
        try:
            with self.path.open("rb") as file:
                for number, line in (each for each in enumerate(file, 1) if each[1].strip()):
                    if line.startswith(_OPENING) and not line.startswith(b"%s%d," % (_OPENING, FORMAT)):
                        raise TrueFactError(f"{self.path} was written by a newer TrueFact", "Upgrade it.")
                    try:
                        visit = msgspec.json.decode(line, type=KeptPage)
                    except (ValueError, RecursionError):
                        notes.append(f"line {number} of {self.path} is damaged, and its page is left out")
                    else:
                        visits[visit.url] = visit
                        session.claims.update(dict.fromkeys(visit.claims))
        except OSError as error:
            raise self._failed("read", error) from None
        for visit in visits.values():
            session.add(
                Document(visit.url, visit.html, rendered=visit.rendered, retrieved_at=visit.retrieved_at), ()
            )
        return session, notes

    def _failed(self, verb: str, error: OSError) -> TrueFactError:
        return TrueFactError(f"cannot {verb} the session {self.path}: {error.strerror}", _ANOTHER)
