"""A reply that is only a ticket, and the later messages that tell what became of it."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec import Struct

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import fold, folded, object_at, parse_json, text_at
from truefact_rules.base.urls import path_of, query_of, resolve
from truefact_rules.base.vocabulary import words
from truefact_rules.dialects.fields import ERROR_FLAGS, SUCCESS_FLAGS, holds_error, spelled_out
from truefact_rules.dialects.interface import Call
from truefact_rules.web.messages import message_in
from truefact_rules.web.wording import Wording, wording_of

_URL_HEADERS = ("location", "operation-location", "azure-asyncoperation", "content-location")
_POLL_URL_KEY = re.compile(r"(?:status|poll|polling|job|task|monitor|result|stream)ur[li]|statusquerygeturi")
_URL_KEYS = ("location", "poll", "status", "href", "url", "self", "monitor")
_TICKET_KEY = re.compile(
    f"(?:{'|'.join(words('replies', 'tickets'))})(?:id|uuid|uid|key|token)|ticket|job|task"
)
_ID_KEYS = ("id", "uuid", "requestid", "reqid", "ref", "token")
_WRAPPERS = ("job", "task", "operation", "data")
_BESIDE_A_TICKET = words("replies", "beside-a-ticket")
_STATE_KEYS = ("status", "state", "jobstatus", "taskstatus", "runtimestatus", "outcome", "phase")
_KIND_KEYS = ("type", "event", "msg", "kind", "result")
_WAITING, _DONE = words("replies", "job-waiting"), words("replies", "job-done")
_MAX_VALUES = 2000
_DISTINCT = 8


class Ticket(Struct, frozen=True, kw_only=True):
    id: str | None = None
    key: str = ""
    """The id's key, folded."""
    urls: tuple[str, ...] = ()

    def is_polled_at(self, url: str) -> bool:
        if any(url == own or url.startswith((f"{own}?", f"{own}&", f"{own}/")) for own in self.urls):
            return True
        # A short id such as 7 could be any resource's, so the URL must speak of a job too.
        place = f"{path_of(url)}?{query_of(url)}"
        is_sure = len(self.id or "") >= _DISTINCT or re.search(
            r"job|task|operation|status|ticket|poll", place, re.I
        )
        return bool(is_sure) and self.id in re.split(r"[/?&=]", place)

    def is_held_by(self, named: dict[str, Any]) -> bool:
        holders = (key for key, value in named.items() if type(value) in (str, int) and str(value) == self.id)
        is_distinct = len(self.id or "") >= _DISTINCT
        return any(is_distinct or key == self.key or _TICKET_KEY.fullmatch(key) for key in holders)


def ticket_of(call: Call, made: frozenset[str] = frozenset()) -> Ticket | None:
    """`made` holds the words of the request's path: POST /tasks gives the id of the task that it made."""
    reply, is_queued = call.reply, call.reply.status == 202
    if reply.status not in (200, 202) or not (is_queued or isinstance(reply.json, dict)):
        return None
    layers = _layers(reply.json)
    if not is_queued and not all(map(_holds_only_a_ticket, layers)):
        return None
    pairs = [(key, value) for layer in layers for key, value in layer.items() if type(value) in (str, int)]
    named = [(key, str(value)) for key, value in pairs if _TICKET_KEY.fullmatch(key) and value != ""]
    plain = [(key, str(value)) for key, value in pairs if key in _ID_KEYS and value != ""]
    key, found = next(iter(named + plain), ("", None))
    urls = _urls(call, layers) if is_queued or any(map(_POLL_URL_KEY.fullmatch, dict(pairs))) else ()
    if not (found or urls):
        return None
    states = {fold(text_at(layer, name)) for layer in layers for name in _STATE_KEYS}
    is_wrapped = len(layers) > 1 and "data" not in layers[-1]
    names_what_was_made = any(key.startswith(word.removesuffix("s")) for word in made if len(word) > 2)
    is_flagged = any(layer.get(flag) is True for layer in layers for flag in SUCCESS_FLAGS)
    is_promise = bool(urls or states & _WAITING) or any(layer.get("queued") is True for layer in layers)
    is_named = (bool(named) or is_wrapped) and not names_what_was_made and not is_flagged
    # A bare id is that of a saved thing.
    is_ticket = is_queued or (not states & _DONE - {"ok"} and (is_promise or is_named))
    return Ticket(id=found, key=key, urls=urls) if is_ticket else None


def read_message(value: Any, name: str, ticket: Ticket, *, is_about_it: bool) -> Evidence | None:
    """None while the job is pending. `is_about_it`: the message answers a request that named the ticket."""
    for kind, named in _about(value, name, ticket):
        if found := _judge(named, kind):
            return found
        is_about_it = False
    if not is_about_it:
        return None
    # Innermost first: in {"status": "success", "data": {"status": "running"}} the outer is the poll's own.
    for layer in _layers(value) or [{}]:
        if any(text_at(layer, key) for key in _STATE_KEYS) or "done" in layer or name:
            return _judge(layer, name)
    outcome = folded(object_at(value))
    return _judge(outcome, "") if holds_error(outcome.get("error")) and outcome.get("ok") is False else None


def _about(value: Any, name: str, ticket: Ticket) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object that holds the ticket, with the kind that its surroundings give it."""
    pending: list[tuple[str, Any]] = [(name, value)]
    for kind, item in pending:
        room = max(_MAX_VALUES - len(pending), 0)
        if isinstance(item, list):  # As in ["job:failed", {...}].
            kind = next((each for each in reversed(item[:5]) if isinstance(each, str)), kind)
            pending += [(kind, inner) for inner in item[:room]]
        elif isinstance(item, dict):
            named = folded(item)
            if ticket.is_held_by(named):
                yield kind, named
                continue
            if isinstance(own := item.get(ticket.id or ""), dict):
                yield kind, folded(own)
            kind = next((text for key in _KIND_KEYS[:2] if (text := text_at(named, key))), kind)
            pending += [(kind, inner) for inner in islice(item.values(), room)]
        elif isinstance(item, str) and ticket.id and ticket.id in item and item.startswith(("{", "[")):
            pending.append((kind, parse_json(item)))


def _judge(job: dict[str, Any], kind: str) -> Evidence | None:
    state = next((_last_word(text) for key in _STATE_KEYS if (text := text_at(job, key))), "")
    if state and not _is_failure(state) and state not in _DONE:
        return None
    kinds = (
        {state} if state else {_last_word(each) for each in (kind, *(text_at(job, k) for k in _KIND_KEYS))}
    )
    held = [folded(object_at(job, key)) for key in ("result", "output", "payload", "response")]
    flags = [layer[key] for layer in (job, *held) for key in SUCCESS_FLAGS & layer.keys()]
    errors = [layer["error"] for layer in (job, *held) if holds_error(layer.get("error"))]
    message = message_in(errors) or message_in({**job, "msg": None}) or message_in(held)
    if fold(text_at(job, "level")) in ("warning", "warn", "error"):
        return Evidence(Seen.JOB_WARNED, "its job sent a warning", message or text_at(job, "log"))
    is_done = bool(kinds & _DONE) or job.get("done") is True
    if any(map(_is_failure, kinds)) or False in flags or (errors and (is_done or not kinds - {""})):
        return Evidence(Seen.JOB_FAILED, message=message or message_in(job.get("msg")))
    if is_done or (True in flags and not kinds & _WAITING):
        return Evidence(Seen.JOB_DONE, "its queued job finished")
    return None


def _last_word(state: str) -> str:
    return spelled_out(state.replace(":", ".").replace("/", ".")).rpartition(" ")[2]


def _is_failure(state: str) -> bool:
    return state in ERROR_FLAGS or wording_of(state) is Wording.FAILURE


def _holds_only_a_ticket(layer: dict[str, Any]) -> bool:
    return len(layer) < 12 and all(
        key in _BESIDE_A_TICKET
        or _TICKET_KEY.fullmatch(key)
        or _POLL_URL_KEY.fullmatch(key)
        or (key in _WRAPPERS and isinstance(value, dict) and "id" not in layer)
        or value in (None, {}, [])
        for key, value in layer.items()
    )


def _urls(call: Call, layers: list[dict[str, Any]]) -> tuple[str, ...]:
    """The absolute URLs that the reply offers for polling."""
    references = [call.reply.headers.get(name, "") for name in _URL_HEADERS]
    for layer in layers:
        for holder in (layer, folded(object_at(layer, "links"))):
            keys = (key for key in holder if key in _URL_KEYS or _POLL_URL_KEY.fullmatch(key))
            offered = (text_at(holder, key) or text_at(holder, key, "href") for key in keys)
            references += [url for url in offered if url.startswith(("/", "http://", "https://"))]
    return tuple(dict.fromkeys(resolve(call.request.url, url) for url in references if url))


def _layers(body: object) -> list[dict[str, Any]]:
    """The objects that may describe the job, innermost first."""
    top = folded(object_at(body))
    # An object with an id or a job's state of its own is the job, and what it wraps is the job's payload.
    is_job = "id" in top or fold(text_at(top, "status")) not in ("", "ok", "success", "accepted")
    wrapped = [] if is_job else [folded(object_at(top, key)) for key in _WRAPPERS]
    return [layer for layer in (*wrapped, top) if layer]
