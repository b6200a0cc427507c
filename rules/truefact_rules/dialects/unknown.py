"""Whether a reply that nothing objects to is what a success of its request looks like.

A success is empty, or gives something: the saved thing, an id, a count, a piece of page, a word of success.
A reply that only says something, or that cannot be read, has to be understood before it counts.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from truefact_rules.base.evidence import Evidence, Seen, Side
from truefact_rules.base.payload import folded, whole_number
from truefact_rules.dialects.caveats import (
    MESSAGE_KEYS,
    judge_message,
    messages_in,
)
from truefact_rules.dialects.interface import Call
from truefact_rules.dialects.misgivings import misgiving_in
from truefact_rules.dialects.outcomes import doubt, failed, unclear, unreadable
from truefact_rules.dialects.redirects import judge_redirect
from truefact_rules.dialects.stray_output import json_in, without_notices
from truefact_rules.dialects.streams import parts_of
from truefact_rules.dialects.xml_body import parse_xml
from truefact_rules.web.embedded import is_script
from truefact_rules.web.flags import holds_error
from truefact_rules.web.http import Reply
from truefact_rules.web.names import vocabulary
from truefact_rules.web.resources import Asked, asked_by, has_identity, is_resource
from truefact_rules.web.wording import Wording, speaks_of_failure, wording_of

_MAX_VALUES = 300
_MAX_COMPLAINTS = 3
_BINARY = re.compile(r"[\x00-\x08\x0e-\x1a\ufffd]")
_TAG = re.compile(r"<[a-zA-Z!]")
_REFERENCE = re.compile(r"(?=\S*[\d/@])[!-~]{1,2000}|[\w-]{1,200}\.\w{2,5}|[A-Za-z_-]{20,200}")
_BARE_URL = re.compile(r'"?((?:https?:/)?/[^\s"<>]+)"?')
_ERROR_CODE = re.compile(r"err|fail|invalid|denied|^e_?\d{1,5}$|^-\d+$", re.IGNORECASE)
_ASSENT = vocabulary("true yes y null on off ack good fine active inactive open draft public private live")
_CODE_KEY = re.compile(r"rc|ret|state|outcome|(?:result|return|ret|response|status)?code|\w*(?:message|msg)")
_FILLER = vocabulary("timestamp time path requestid traceid title type level severity")
_NOTICE_KEYS = vocabulary(
    "message messages notification notifications flash flashes alert alerts toast toasts notice"
)
_LEVEL_KEYS = ("type", "level", "severity", "kind", "variant", "category", "status", "tags")
_ERROR_LEVELS = ("error", "danger", "failure", "negative")


def objection(call: Call) -> Evidence | None:
    """Why the body does not earn the status's verdict."""
    landing = call.landing
    if not landing.body or "attachment" in landing.headers.get("content-disposition", ""):
        return None
    asked, value = asked_by(call.request), json_in(landing)
    found = _judge_text(landing, asked) if value is None else _judge_value(value, asked)
    if found is None and (url := _BARE_URL.fullmatch(landing.text[:2000].strip())):
        onward = judge_redirect(url[1], call.request)
        found = None if onward.side is Side.SUCCESS else unclear(onward.detail)
    if found is None or call.reply.status == 200:
        return found
    # Any other status has said something itself, so the body need not; but it may contradict that.
    if found.side is Side.FAILURE:
        return doubt(found.detail, found.message)
    return misgiving_in(value, asked) if call.reply.status == 201 else None


def _judge_text(reply: Reply, asked: Asked) -> Evidence | None:
    text = without_notices(reply.text).strip()
    if not text:
        return unclear("it holds only an interpreter's notices") if reply.text.strip() else None
    if _BINARY.search(text, 0, 2000) and not "html" in reply.media_type:
        return unreadable("it is in a binary format")
    if is_script(reply) or parts_of(reply) or ("html" in reply.media_type and _TAG.search(text)):
        return None
    if text.startswith("<"):
        return _judge_markup(reply, asked)
    if text.startswith(("{", "[")):
        return unreadable("it is not valid JSON")
    return _judge_words(text, asked)


def _judge_markup(reply: Reply, asked: Asked) -> Evidence | None:
    if re.match(r"\s*<(?:!doctype html|html)", reply.text, re.IGNORECASE):
        return Evidence(Seen.FOREIGN_REPLY, "it is a whole page that is not labelled as one")
    if (root := parse_xml(reply.body)) is None:
        return unreadable("its markup is not well formed") if "xml" in reply.media_type else None
    return _judge_contents([text.strip() for text in islice(root.itertext(), _MAX_VALUES)], asked)


def _judge_words(text: str, asked: Asked) -> Evidence | None:
    """For a reply that is only this text."""
    word = text.lower()
    if not text or word in _ASSENT or asked.mentions(text) or asked.orders(word):
        return None
    if _REFERENCE.fullmatch(text) and ("/" in text or not _ERROR_CODE.search(text)):
        return None
    spaced = text if " " in text else text.replace("_", " ")
    if against := judge_message(spaced, asked, is_all=spaced == text):
        return against
    tone = wording_of(spaced, asked.texts)
    if tone is Wording.SUCCESS:
        return None
    if tone is Wording.PENDING:
        return Evidence(Seen.PENDING, "the reply says that it is pending")
    if asked.is_echoed_as_done(spaced):
        return None
    return unclear("it is only a message, which does not plainly say that it succeeded", text)


def _judge_value(value: Any, asked: Asked) -> Evidence | None:
    if isinstance(value, str):
        return None if _TAG.match(value) else _judge_words(value.strip(), asked)
    if type(value) is int and value <= 0:
        return unclear("it is a bare zero or negative number")
    if not isinstance(value, dict):
        return _judge_contents(value, asked) if isinstance(value, list) else None
    named = folded(value)
    if is_resource(named):
        return None
    return _judge_notices(named, asked) or _judge_speech(named, asked) or _judge_contents(value, asked)


def _judge_notices(named: dict[str, Any], asked: Asked) -> Evidence | None:
    """Messages for the page to show, each with its level: {"flash": [{"type": "error", "text": ...}]}."""
    held = (named[key] for key in sorted(_NOTICE_KEYS & named.keys()))
    notices = [each for value in held for each in (value[:20] if isinstance(value, list) else [value])]
    fresh = [folded(each) for each in notices if isinstance(each, dict) and not has_identity(each)]
    errors = [
        notice
        for notice in fresh
        if holds_error(notice.get("error"))
        or any(notice.get(key) in _ERROR_LEVELS and not asked.mentions(notice[key]) for key in _LEVEL_KEYS)
    ]
    if not errors:
        return None
    is_all = len(errors) == len(notices) and named.keys() <= _NOTICE_KEYS and not errors[0].get("success")
    return (failed if is_all else doubt)("it holds an error to show", errors[0].get("text") or errors[0])


def _judge_speech(named: dict[str, Any], asked: Asked) -> Evidence | None:
    """An object with only messages, states and codes has to say that it succeeded."""
    said = {
        key: value for key, value in named.items() if value not in (None, "", [], {}) and key not in _FILLER
    }
    for key, value in said.items():
        is_speech = key in MESSAGE_KEYS or _CODE_KEY.fullmatch(key)
        if not is_speech or isinstance(value, dict) or value is True or _is_data(key, value):
            return None
    texts = messages_in(said) + [
        text for key, text in said.items() if key not in MESSAGE_KEYS and type(text) is str
    ]
    objections = [_judge_words(text, asked) for text in texts]
    if texts:
        return objections[0] if all(objections) else None
    return unclear("it is only a code, which does not plainly mean success") if said else None


def _is_data(key: str, value: object) -> bool:
    if isinstance(value, list):
        return not all(isinstance(item, str) for item in value[:5]) or key in ("result", "response")
    number = value if isinstance(value, float) else whole_number(value)
    if number is None:
        return isinstance(value, str) and bool(_TAG.match(value))
    return number >= 0 if key in MESSAGE_KEYS else number in (0, 1, 1000, 10000, 20000) or 200 <= number < 300


def _judge_contents(value: object, asked: Asked) -> Evidence | None:
    """An unknown protocol may keep its message anywhere. Many such messages are a catalogue, or a log."""
    complaints = [
        text
        for key, text in _prose_in(value)
        if not asked.mentions(text)
        and (
            (
                speaks_of_failure(text, asked.texts)
                if key in asked.keys
                else wording_of(text, asked.texts) is Wording.FAILURE
            )
            or (key not in asked.keys and wording_of(text, asked.texts) is Wording.NOTHING_CHANGED)
        )
    ]
    if 0 < len(complaints) <= _MAX_COMPLAINTS:
        return doubt("a text in it speaks of failure", complaints[0])
    return misgiving_in(value, asked)


def _prose_in(value: object) -> Iterator[tuple[str, str]]:
    """Each sentence with its key, outside the saved things, whose words are data."""
    pending: list[tuple[str, object]] = [("", value)]
    for key, item in pending:
        room = max(_MAX_VALUES - len(pending), 0)
        if isinstance(item, dict):
            if not is_resource(named := folded(item)):
                pending += islice(named.items(), room)
        elif isinstance(item, list):
            pending += [(key, inner) for inner in item[:room]]
        elif isinstance(item, str) and (" " in item or not item.isascii()) and not _TAG.match(item):
            yield key, item
