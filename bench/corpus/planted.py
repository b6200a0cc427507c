"""Saves that the server acknowledges and does not keep, planted with SQLite triggers in unchanged apps.

The explorer creates, edits and deletes records, once on the healthy app (the twin) and once under a trigger.
After each it reopens or lists the record, as a user would. A loss counts only if its trigger's work was
committed and the write's reply had the twin's status, since otherwise the app refused it in the open.

A loss is hidden if no reply from the press onwards shows it. These show it:
- put-back, delete-ignored: a reply with the token that should be gone;
- cut: a reply with the text as it was cut;
- removed: a 404 or 410 while the record is being reopened. That a list lacks a row shows nothing.
"""

import base64
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace
from playwright.sync_api import Error

from bench.corpus.explorer import records, walking, worth_keeping
from bench.corpus.explorer.records import Record
from bench.corpus.explorer.storage import Column, columns_with, quoted, sql, triggers
from bench.corpus.explorer.tokens import tokens_in
from bench.corpus.explorer.truth import READING, Action, carriers, cases_of
from bench.corpus.explorer.user import Fault
from bench.corpus.explorer.walk import Storing, Walk
from bench.corpus.store import Source, read_lines

NAMES = (
    *("django-admin", "drf", "flask-admin", "ihatemoney", "roundup", "trac"),
    *("dash", "datasette", "prefect", "strawberry"),
    *("appbuilder", "django-wiki", "piccolo", "starlette-admin"),
)
_SECONDS, _ENOUGH_LOSSES = 420, 6
_NEAR_VISITS = 2
_BINARY_FRAME = 2
_KEPT_CHARACTERS = 13  # A token, and the start of a second.

# Its name keeps it out of the store's content.
_FIRED = "planted_log"
_FIRE = f"insert into {_FIRED} values (1)"
_OURS = "like '%zqx%'"
_BUGS = {
    "put-back": "after update on {table} when old.{column} {ours} and new.{column} is not old.{column} begin "
    "{fire}; update {table} set {column} = old.{column} where rowid = new.rowid; end",
    "cut": "after insert on {table} when new.{column} like '%zqx______zqx%' begin {fire}; update {table} set "
    "{column} = substr({column}, 1, instr(lower({column}), 'zqx') + {kept} - 1) where rowid = new.rowid; end",
    "removed": "after insert on {table} when new.{column} {ours} begin "
    "{fire}; delete from {table} where rowid = new.rowid; end",
    "delete-ignored": "before delete on {table} when old.{column} {ours} begin "
    "{fire}; select raise(ignore); end",
}


@dataclass
class Loss:
    action: Action
    twin: Action
    sign: str
    """The pattern of a reply that shows it. Empty for a removed record."""
    reopened: float = 0


class _Planter:
    """Works through one form's records, and keeps each twin and loss."""

    def __init__(self, walk: Walk) -> None:
        self.walk, self.user = walk, walk.user
        self.losses: list[Loss] = []

    def plant(self, storing: Storing) -> None:
        created = self._create(storing)
        if not (created and storing.adds):
            return
        columns = self._columns(storing.records[-1].token)
        with suppress(Error):  # A record that is out of reach must not cost the other bugs.
            self._put_back(storing)
        long = self._create(storing, long=True)
        with suppress(Error):
            self._ignore_delete(storing)
        if long:
            self._cut(storing, long, columns)
        self._remove(storing, created, columns)

    def _create(self, storing: Storing, long: bool = False) -> Action | None:
        action = self.walk.create(storing, long=long)
        if not (action and action.worked):
            return None
        records.reopen(self.user, storing.records[-1])
        return action

    def _put_back(self, storing: Storing) -> None:
        record = storing.records[-1]
        twin, columns = self._twin(record, lambda: self.walk.edit(storing))
        if columns:
            records.reopen(self.user, record)
            old = record.token
            action = self._under("put-back", columns, lambda fault: self.walk.edit(storing, fault=fault))
            record.token = old
            if action and not any(columns & self._columns(token) for token in action.tokens):
                self._lost(Loss(action, twin, old), record)

    def _ignore_delete(self, storing: Storing) -> None:
        record = storing.records[-1]
        twin, columns = self._twin(record, lambda: self.walk.delete(storing))
        if columns and storing.records:
            self.user.open(storing.listed_at)
            record = storing.records[-1]
            action = self._under("delete-ignored", columns, lambda fault: self.walk.delete(storing, fault))
            if action and columns & self._columns(record.token):
                self._lost(Loss(action, twin, record.token), record)

    def _cut(self, storing: Storing, twin: Action, columns: set[Column]) -> None:
        action = self._under("cut", columns, lambda fault: self.walk.create(storing, fault=fault, long=True))
        text = action and next((value for value in action.entered.values() if len(tokens_in(value)) > 1), "")
        if text and not columns & self._columns(text):
            sign = f"{text[:_KEPT_CHARACTERS]}(?!{text[_KEPT_CHARACTERS:]})"
            self._lost(Loss(action, twin, sign), self.walk.record_of(storing, text[:_KEPT_CHARACTERS]))

    def _remove(self, storing: Storing, twin: Action, columns: set[Column]) -> None:
        action = self._under("removed", columns, lambda fault: self.walk.create(storing, fault=fault))
        if action and not any(columns & self._columns(token) for token in action.tokens):
            self._lost(
                Loss(action, twin, ""), self.walk.record_of(storing, " ".join(action.entered.values()))
            )

    def _twin(self, record: Record, step: Callable[[], Action | None]) -> tuple[Action | None, set[Column]]:
        """Also the columns that the record's token left, which leaves out those that keep its history."""
        token = record.token
        before = self._columns(token)
        action = step()
        return action, before - self._columns(token) if action and action.worked else set()

    def _under(self, bug: str, columns: set[Column], step: Callable[[Fault], Action | None]) -> Action | None:
        """The action, if the bug struck and that was committed."""
        files = {column.file for column in columns}
        for file in files:
            sql(file, f"create table if not exists {_FIRED} (fired)")
            sql(file, f"delete from {_FIRED}")
        definitions = [(column.file, trigger(bug, column)) for column in columns]
        action = step(Fault(bug, lambda: triggers(definitions)))
        return action if any(sql(file, f"select * from {_FIRED}") for file in files) else None

    def _lost(self, loss: Loss, record: Record) -> None:
        records.reopen(self.user, record)
        loss.reopened = time.time()
        if _statuses(loss.action) == _statuses(loss.twin):
            self.losses.append(loss)

    def _columns(self, token: str) -> set[Column]:
        return set(columns_with(self.walk.data, token))


def record(name: str, source: Source) -> None:
    with walking(name, source) as walk:
        planter = _Planter(walk)
        for storing in _forms(walk, time.monotonic() + _SECONDS):
            with suppress(Error):  # A page that changes under the explorer costs it one form.
                planter.plant(storing)
            if len(planter.losses) >= _ENOUGH_LOSSES:
                break
    lines = [line for file in source.folder.glob("*.gz") for line in read_lines(file)]
    _label(name, source, walk.user.actions, planter.losses, lines)


def trigger(bug: str, column: Column) -> str:
    names = {"table": quoted(column.table), "column": quoted(column.name)}
    return _BUGS[bug].format(**names, ours=_OURS, fire=_FIRE, kept=_KEPT_CHARACTERS)


def is_hidden(sign: str, pressed: float, reopened: float, lines: list[dict]) -> bool:
    later = [line for line in lines if line["t"] >= pressed]
    if sign:
        return not any(re.search(sign, _received(line), re.I) for line in later)
    return not any(
        line["method"] == "Network.responseReceived"
        and line["params"]["type"] in ("Document", "XHR", "Fetch")
        and line["params"]["response"]["status"] in (404, 410)
        for line in later
        if line["t"] <= reopened
    )


def _received(line: dict) -> str:
    """What the server sent, in a body, a stream or a socket's frame."""
    method, params, result = line["method"], line["params"], line.get("result", {})
    if method == "Network.getResponseBody":
        text, encoded = result["body"], result["base64Encoded"]
    elif method == "Network.webSocketFrameReceived":
        text, encoded = params["response"]["payloadData"], params["response"]["opcode"] == _BINARY_FRAME
    elif method in ("Network.dataReceived", "Network.streamResourceContent"):
        text, encoded = params.get("data") or result.get("bufferedData", ""), True
    else:
        return ""
    return base64.b64decode(text).decode("latin-1") if encoded else text


def _forms(walk: Walk, deadline: float) -> Iterator[Storing]:
    """Each form that stores, as it is found. When no new one is near, those that add records come again."""
    done, visits = 0, 0
    while time.monotonic() < deadline:
        adding = [storing for storing in walk.storing if storing.adds]
        if done < len(walk.storing):
            yield walk.storing[done]
            done, visits = done + 1, 0
        elif walk.can_visit() and not (adding and visits >= _NEAR_VISITS):
            visits += 1
            with suppress(Error):
                walk.visit()
        elif adding:
            yield walk.user.random.choice(adding)
        else:
            return


def _statuses(action: Action) -> set[int]:
    return {sent.status for sent in carriers(action)}


def _label(name: str, source: Source, actions: list[Action], losses: list[Loss], lines: list[dict]) -> None:
    """Only twins and losses are cases. Whatever else may have failed is unclear."""
    actions = [action for action in worth_keeping(actions) if action.kind not in READING or action.changed]
    for action, case in zip(actions, cases_of(name, actions)[0], strict=True):
        loss = next((one for one in losses if one.action is action), None)
        if loss:
            hidden = is_hidden(loss.sign, action.window.t0, loss.reopened, lines)
            source.cases.append(replace(case, truth="did-not-land", hidden=hidden))
        elif case.truth == "landed" and not action.variant:
            source.cases.append(replace(case, case=f"twin {case.case}"))
        else:
            source.cases.append(replace(case, truth="unclear"))
            why = (
                "a bug that was not silent, or did not strike" if action.variant else "neither twin nor loss"
            )
            source.left_out[why] += 1
