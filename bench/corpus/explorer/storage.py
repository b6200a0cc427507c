"""Reading an app's own store, and making its SQLite files misbehave."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from bench.corpus.explorer.tokens import tokens_in

# Tables and files that may hold what a user typed although nothing was saved, or after it was deleted.
_NOT_CONTENT = re.compile(
    r"session|cache|histor|audit|draft|logentry|recentchanges|searchindex|indexentry|__journal|__words|sqlite_"
    r"|(?<![a-z])(logs?|logging|fts|otks?|nonces?|tmp|temp|locks?)(?![a-z])",
    re.I,
)
_NOT_DATA = re.compile(r"(\.(js|css|map|png|jpg|svg|ico|woff2?|ttf|pyc|pid)|-(wal|shm|journal))$")


class Contents(Struct, frozen=True):
    digest: bytes
    tokens: Counter[str]


def contents(stored: bytes) -> Contents:
    return Contents(sha256(stored).digest(), Counter(tokens_in(stored.decode("latin-1"))))


def stored_under(folder: Path) -> bytes:
    """The rows of its SQLite files, and its other files with their names."""
    parts = []
    for file in _files(folder):
        try:
            parts += [bytes(file.relative_to(folder)), _dump(file) if _is_sqlite(file) else file.read_bytes()]
        except FileNotFoundError:  # The app removed it meanwhile.
            continue
    return b"\n".join(parts)


class Column(Struct, frozen=True):
    file: Path
    table: str
    name: str


def columns_with(folder: Path, text: str) -> list[Column]:
    found = []
    for file in filter(_is_sqlite, _files(folder)):
        with _opened(file) as db:
            for table in _tables(db):
                rows = db.execute(f"select * from {quoted(table)}")
                names = [column[0] for column in rows.description]
                holding = {
                    n for row in rows for n, cell in zip(names, row, strict=True) if text in str(cell).lower()
                }
                found += [Column(file, table, name) for name in sorted(holding)]
    return found


@contextmanager
def triggers(definitions: list[tuple[Path, str]]) -> Iterator[None]:
    """Each is a file, and what follows the name in `create trigger`."""
    named = [(file, f"explorer_{number}", text) for number, (file, text) in enumerate(definitions)]
    try:
        for file, name, text in named:
            sql(file, f"create trigger {name} {text}")
        yield
    finally:
        for file, name, _ in named:
            sql(file, f"drop trigger if exists {name}")


def refusals(columns: list[Column]) -> list[tuple[Path, str]]:
    return [
        (file, f"before {event} on {quoted(table)} begin select raise(abort, 'the store refuses this'); end")
        for file, table in dict.fromkeys((column.file, column.table) for column in columns)
        for event in ("insert", "update", "delete")
    ]


def sql(file: Path, statement: str) -> list[tuple]:
    with _opened(file) as db:
        return db.execute(statement).fetchall()


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _files(folder: Path) -> list[Path]:
    return [
        file
        for file in sorted(folder.rglob("*"))
        if not _NOT_DATA.search(file.name)
        and not _NOT_CONTENT.search(str(file.relative_to(folder)))
        and file.is_file()
    ]


def _is_sqlite(file: Path) -> bool:
    with file.open("rb") as start:
        return start.read(16) == b"SQLite format 3\0"


def _opened(file: Path) -> closing[sqlite3.Connection]:
    db = sqlite3.connect(file, timeout=30, isolation_level=None)
    db.text_factory = lambda cell: cell.decode(errors="replace")
    return closing(db)


def _tables(db: sqlite3.Connection) -> dict[str, str]:
    query = "select name, sql from sqlite_master where type = 'table' and sql not like 'create virtual%'"
    return {name: schema for name, schema in db.execute(query) if not _NOT_CONTENT.search(name)}


def _dump(file: Path) -> bytes:
    with _opened(file) as db:
        tables = _tables(db).items()
        return repr(
            [(schema, db.execute(f"select * from {quoted(name)}").fetchall()) for name, schema in tables]
        ).encode()
