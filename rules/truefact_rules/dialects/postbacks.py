"""Partial postbacks, which answer 200 with markup to redraw: Jakarta Faces with PrimeFaces, and ASP.NET's."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import dig, parse_json, whole_number
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import by_inner_status, doubt, failed, one, unclear
from truefact_rules.dialects.redirects import judge_redirect
from truefact_rules.dialects.xml_body import descendants, first_text, local_name, parse_xml
from truefact_rules.web.http import Request
from truefact_rules.web.messages import message_in
from truefact_rules.web.page import Page
from truefact_rules.web.tones import Tone
from truefact_rules.web.wording import Wording, speaks_of_failure, wording_of

# What a PrimeFaces table or autocomplete adds to its own id when it asks for rows.
_LOOK_UPS = ("_pagination", "_sorting", "_filtering", "_scrolling", "_query", "_contentLoad")
_GROWL = re.compile(r"""summary:"((?:[^"\\]|\\.)*+)",(?:detail:"((?:[^"\\]|\\.)*+)",)?severity:['"](\w+)""")
_GROWL_TONES = {"error": Tone.ERROR, "fatal": Tone.ERROR, "warn": Tone.WARNING}
# UpdatePanel's reply is a run of length|type|id|content| entries, whose lengths count UTF-16 units.
_UNITS = "utf-16-le"
_ENTRY_HEAD = re.compile(r"([0-9]{1,9})\|([^|]*)\|([^|]*)\|")
_MAX_ENTRIES = _MAX_HEAD_BYTES = 2000


def _messages_in(call: Call, markup: str) -> list[tuple[str, Tone | None]]:
    marks = Page(call.reply.url, markup).marks
    return [(mark.text, mark.tone) for mark in marks if mark.is_boxed or mark.tone is Tone.ERROR]


def _judge_messages(messages: list[tuple[str, Tone | None]]) -> Evidence:
    """An error may have been on the page before, so it only casts doubt."""
    for text, tone in messages:
        if tone is Tone.ERROR or speaks_of_failure(text):
            return doubt("what it redrew has an error", text)
    if any(
        wording_of(text) is Wording.SUCCESS or (tone is Tone.SUCCESS and not wording_of(text))
        for text, tone in messages
    ):
        return Evidence(Seen.PROTOCOL_SUCCESS, "what it redrew has a success message")
    return unclear("what it redrew has no mark of success or failure")


def _parameter(request: Request, name: str) -> str:
    return request.form.get(f"jakarta.faces.{name}") or request.form.get(f"javax.faces.{name}", "")


def _recognise_faces(request: Request) -> Intent | None:
    if request.headers.get("faces-request") != "partial/ajax":
        return None
    looks_up = any(_parameter(request, "source") + suffix in request.form for suffix in _LOOK_UPS)
    return Intent(excluded=Exclusion.READ if looks_up else None, needs_body=True)


def _read_faces(call: Call) -> Reading | None:
    root = parse_xml(call.reply.body)
    if root is None or local_name(root) != "partial-response":
        return None
    if descendants(root, "error"):
        return one(failed("Faces reports an exception", first_text(root, "error-message")))
    if redirects := descendants(root, "redirect"):
        return one(judge_redirect(redirects[0].get("url", ""), call.request))
    markup = "".join(each.text or "" for each in descendants(root, "update", "eval"))
    growls = [
        (". ".join(filter(None, texts)), _GROWL_TONES.get(level))
        for *texts, level in _GROWL.findall(markup)[:50]
    ]
    found = _judge_messages(growls + _messages_in(call, markup))
    is_invalid = any(
        dig(parse_json(each.text), "validationFailed") for each in descendants(root, "extension")
    )
    if not is_invalid and all(tone is not Tone.ERROR for _, tone in growls):
        return one(found)
    if _parameter(call.request, "behavior.event") in ("", "action", "click", "rowEdit", "cellEdit"):
        return one(Evidence(Seen.PROTOCOL_FORM_ERROR, "Faces reports an error", message_in(found.message)))
    return one(doubt("a field was refused, and it may only have been checked", found.message))


def _recognise_panel(request: Request) -> Intent | None:
    if "delta=true" not in request.headers.get("x-microsoftajax", "").lower():
        return None
    looks_up = request.form.get("__EVENTARGUMENT", "").startswith(("Page$", "Sort$"))
    return Intent(excluded=Exclusion.READ if looks_up else None, needs_body=True)


def _entries(text: str) -> Iterator[tuple[str, str, str]]:
    """Each entry's type, id and content."""
    units, start = text.encode(_UNITS), 0
    for _ in range(_MAX_ENTRIES):
        if not (head := _ENTRY_HEAD.match(units[start : start + _MAX_HEAD_BYTES].decode(_UNITS, "replace"))):
            return
        start += len(head[0].encode(_UNITS))
        end = start + 2 * int(head[1])
        yield head[2], head[3], units[start:end].decode(_UNITS, "replace")
        start = end + 2


def _read_panel(call: Call) -> Reading | None:
    entries = list(_entries(call.reply.text))
    for kind, name, content in entries:
        if kind == "error":
            return one(by_inner_status(max(whole_number(name) or 500, 400), content))
        if kind == "pageRedirect":
            return one(judge_redirect(unquote(content), call.request))
    markup = "".join(content for kind, _, content in entries if kind == "updatePanel")
    return one(_judge_messages(_messages_in(call, markup))) if entries else None


FACES = Dialect("faces", "faces-request", _recognise_faces, _read_faces)
UPDATE_PANEL = Dialect("update-panel", "x-microsoftajax", _recognise_panel, _read_panel)
