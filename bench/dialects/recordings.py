"""The cases under fixtures/dialects: a file for each suite, and in it a line for each case."""

import re
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

FOLDER = Path(__file__).resolve().parents[2] / "fixtures" / "dialects"
HOST = "app.test"
_LOOPBACK = re.compile(r"127\.0\.0\.1(?::|%3A)[0-9]+")
_DROPPED_HEADERS = frozenset(
    ("cookie", "set-cookie", "date", "host", "connection", "keep-alive", "user-agent", "accept-language")
) | {"sec-fetch-mode", "server", "transfer-encoding", "content-length", "x-powered-by", "vary"}


class Message(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A request has a method and a URL, and a reply a status. Only a body that is not text is in `body`."""

    method: str = ""
    url: str = ""
    status: int = 0
    headers: dict[str, str | list[str]]
    text: str = ""
    body: bytes = b""

    @property
    def content(self) -> bytes:
        return self.body or self.text.encode()


class Exchange(Struct, frozen=True):
    request: Message
    reply: Message


class Frame(Struct, frozen=True):
    sent: bool
    text: str


class Case(Struct, frozen=True, omit_defaults=True):
    name: str
    truth: Literal["landed", "did-not-land", "partly", "no-write"]
    exchanges: list[Exchange] = []
    frames: list[Frame] = []


def suites() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.jsonl"))


def load(suite: str) -> list[Case]:
    return parse((FOLDER / f"{suite}.jsonl").read_bytes())


def parse(lines: bytes) -> list[Case]:
    return msgspec.json.Decoder(Case).decode_lines(lines)


def save(suite: str, cases: list[Case], local_path: str) -> None:
    """Without cookies, ports or the paths of this machine."""
    kept = [
        replace(
            case, exchanges=[Exchange(_scrub(each.request), _scrub(each.reply)) for each in case.exchanges]
        )
        for case in cases
    ]
    lines = msgspec.json.Encoder().encode_lines(kept).decode()
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / f"{suite}.jsonl").write_text(_LOOPBACK.sub(HOST, lines).replace(local_path, "/srv"), "utf-8")


def _scrub(message: Message) -> Message:
    headers = {name: value for name, value in message.headers.items() if name not in _DROPPED_HEADERS}
    try:
        return replace(message, headers=headers, text=message.body.decode(), body=b"")
    except UnicodeDecodeError:
        return replace(message, headers=headers)
