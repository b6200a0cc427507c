"""The evidence that a step's page gives. Where the step sent a write, the engine has read the page's messages
and added them to that write, so only what the script alone can see is added here."""

from collections.abc import Iterator

from msgspec.structs import replace

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.urls import host_of, path_of
from truefact_rules.base.verdict import Verdict
from truefact_rules.outcome.messages import Meaning
from truefact_rules.steps.causes import Cause, request_of
from truefact_rules.steps.effects import Effects
from truefact_rules.steps.forms import form_refusal
from truefact_rules.steps.messages import is_content, quoted
from truefact_rules.steps.reading import TabReading, TreeLine
from truefact_rules.steps.step import CLOCK_GRAIN_S, ObservedStep
from truefact_rules.steps.targets import cover, target_evidence
from truefact_rules.steps.values import value_evidence
from truefact_rules.steps.walls import wall_evidence
from truefact_rules.traffic.outputs import OutOfScope

_PROSE = ("text", "alert", "status")
_FEW_LINES = 3

Found = Iterator[Evidence | None]


def beside_a_write(effects: Effects) -> Found:
    step = effects.step
    if over := cover(step):
        yield _intercepted(over)
    if wall := wall_evidence(effects):
        yield replace(wall, detail=f"a write was sent, but {wall.seen.sentence}")
    if (value := value_evidence(effects)) and value.seen is Seen.VALUE_NOT_SET:
        yield replace(value, seen=Seen.VALUE_DIFFERS)
    # An earlier action of the step may have sent it, as typing saves a draft.
    last = next((each for each in reversed(step.inputs) if each.is_press), None)
    if last and all(each.began < last.began - CLOCK_GRAIN_S for each in effects.own_requests()):
        refusal = form_refusal(effects)
        if refusal or effects.unanswered_press():
            yield refusal
            yield Evidence(Seen.LAST_PRESS_IGNORED, f"its last press, on {last.label}, sent nothing")


def without_a_write(effects: Effects) -> Found:
    step = effects.step
    before, after = step.before, step.after
    yield Evidence(Seen.NO_WRITE)
    if step.kind == "read":
        yield from (wall_evidence(effects), Evidence(Seen.ONLY_READ))
    elif step.kind == "nav" and after:
        is_at_anchor = "#" in step.url and step.url.rstrip("/") == after.url.rstrip("/")
        if before is None or step.has_new_document or before.url != after.url or is_at_anchor:
            yield from (wall_evidence(effects), _arrival(step, after))
    elif any(dialog.accepted is None for dialog in step.dialogs):
        yield Evidence(Seen.PAGE_UNREADABLE, "a browser dialog is open, and waits for an answer")
    elif before is None or after is None:
        yield Evidence(Seen.PAGE_UNREADABLE, "its tab closed" if step.is_closed else "it did not answer")
    elif (step.has_new_document or step.popups) and (over := cover(step)):
        yield _intercepted(over)
    elif value := value_evidence(effects):
        yield from (target_evidence(effects), wall_evidence(effects), value)
    else:
        yield from (target_evidence(effects), form_refusal(effects))
        yield from (Evidence(Seen.OTHER_REQUEST_FAILED, each) for each in _failed_requests(effects))
        shown = [each for each in shown_evidence(effects) if each]
        yield from shown or (_lesser_change(effects, before, after),)
        if (effects.own_changes() or effects.own_requests()) and (press := effects.unanswered_press()):
            yield Evidence(Seen.LAST_PRESS_IGNORED, f"nothing followed its last press, on {press.label}")


def shown_evidence(effects: Effects) -> Found:
    """What the step's own changes show: a wall, another page, a message, a question, or new content."""
    step, errors, successes = effects.step, effects.errors(), effects.successes()
    yield wall_evidence(effects)
    opened = next((popup for popup in step.popups if popup.url != "about:blank"), None)
    if step.has_new_document and step.before and step.after:
        has_news = any(not each.difference.only_digits for each in effects.own_changes())
        arrival = _arrival(step, step.after)
        is_reload = not has_news and path_of(step.before.url) == path_of(step.after.url)
        yield None if is_reload and arrival.seen is Seen.NAVIGATED else arrival
        # A new page has text of its own, so only what stands out there may be an error.
        stand_out = {e.text for e in effects.added() if e.tone == "error" or e.role in ("alert", "heading")}
        yield from (said(each, Seen.PAGE_ERROR_MARK) for each in errors if each.notice.text in stand_out)
    elif opened and not effects.own_changes():
        yield _arrival(step, opened)
    elif errors:
        yield said(errors[0], Seen.PAGE_ERROR_MARK)
    else:
        yield from (Evidence(Seen.PAGE_WAITING, each) for each in _waits(effects))
        yield said(successes[0], Seen.PAGE_SAYS_SUCCEEDED) if successes else _changed_lines(effects)


def said(message: Meaning, seen: Seen) -> Evidence:
    """A step's record holds the page's text anyway, so its reason can quote it."""
    return replace(message.as_evidence(seen, f"it shows {quoted(message.notice.text)}"), message=None)


def _intercepted(over: str) -> Evidence:
    return Evidence(Seen.CLICK_INTERCEPTED, f"{over} lay over the target, and took the click")


def _arrival(step: ObservedStep, page: TabReading) -> Evidence:
    if page.url.startswith("chrome-error:"):
        last = next((each for each in reversed(step.requests) if each.navigates == page.tab), None)
        return Evidence(Seen.NAVIGATION_FAILED, (last.error or f"HTTP {last.status}") if last else "")
    if page.top.status >= 400:
        return Evidence(Seen.NAVIGATION_FAILED, f"HTTP {page.top.status}")
    return Evidence(Seen.NAVIGATED, path_of(page.url) if page.url.startswith("http") else "")


def _failed_requests(effects: Effects) -> Iterator[str]:
    """Those that have no verdict of their own in this step."""
    step, own = effects.step, effects.own_requests()
    for write in step.writes:
        causes = (effects.cause_of(attempt.sent) for attempt in write.attempts)
        if write.judgement.verdict is not Verdict.LANDED and Cause.DOUBTFUL in causes:
            yield f"{write.sent.method} {path_of(write.sent.url)} failed meanwhile, and may be the step's"
    for sent in (each.sent for each in step.unjudged if isinstance(each, OutOfScope)):
        request, host = request_of(sent, step.requests), host_of(sent.url)
        if request and request in own and (request.failed or not request.ended):
            yield f"a write to {host} did not succeed; add --api-origins {host}"
    for request in own:
        is_direct = request.is_read and not request.navigates and step.is_direct(request.began)
        if is_direct and request.failed and step.before and host_of(request.url) == host_of(step.before.url):
            yield f"its {request.method} {path_of(request.url)} failed ({request.status or request.error})"


def _waits(effects: Effects) -> Iterator[str]:
    step, added = effects.step, effects.added()
    roles = {line.role for line in added}
    questions = [line for line in added if line.text.endswith(("?", "？", "؟")) and not is_content(line)]
    if effects.is_busy():
        yield "it is still busy"
    if roles & {"dialog", "alertdialog"}:
        was_meant = any(each.opens for each in step.inputs) and "alertdialog" not in roles
        # A cart's drawer opens as its count goes up.
        if questions or not (effects.successes() or was_meant or _counts(effects)):
            yield "a dialog opened, and may be waiting for an answer"
    if questions and "button" in roles and not (effects.successes() or effects.form_was_taken()):
        yield f"it asks {quoted(questions[0].text)}"
    for dialog in step.dialogs:
        if dialog.type != "alert" and not dialog.accepted and not effects.own_changes():
            yield f"its {dialog.type} dialog {quoted(dialog.message)} was dismissed"


def _changed_lines(effects: Effects) -> Evidence | None:
    """With no message to go by, a change of structure or state is an answer. A lone sentence may be a no."""
    added, removed, counts = effects.added(), effects.removed(), _counts(effects)
    news = [line for line in added if not _turned_disabled(line, removed)]
    has_lost_more = len(removed) > len(added) - len(news)
    if not news and has_lost_more:
        return Evidence(Seen.PAGE_CHANGED, f"{quoted(str(removed[0]))} is gone")
    if not news:
        return Evidence(Seen.PAGE_WAITING, "a control was disabled, and nothing followed") if added else None
    sentences = [line for line in news if line.role in _PROSE and not is_content(line) and line not in counts]
    is_marked = any(line.tone or line.has_role("alert") for line in news)
    replaces_text = has_lost_more and not is_marked and not effects.step.submits
    was_kept = effects.form_was_taken() or effects.changed_storage()
    if len(sentences) == len(news) <= _FEW_LINES and not (replaces_text or was_kept):
        return Evidence(Seen.CHANGE_UNCLEAR, f"it shows {quoted(news[0].text)}")
    return Evidence(Seen.PAGE_CHANGED, f"{quoted(str(news[0]))} appeared")


def _counts(effects: Effects) -> set[TreeLine]:
    """The lines in which only a number changed."""
    return {each.difference.line for each in effects.own_changes() if each.difference.only_digits}


def _turned_disabled(line: TreeLine, removed: list[TreeLine]) -> bool:
    """Its new label may be any language's "sending"."""
    return "disabled" in line.state and any(line.id == each.id or line.text == each.text for each in removed)


def _lesser_change(effects: Effects, before: TabReading, after: TabReading) -> Evidence | None:
    """For a step after which the page reads as it did."""
    step = effects.step
    if step.has_new_document:
        return None
    if effects.changed_a_field() and step.submits:
        return Evidence(Seen.CHANGE_UNCLEAR, "the form was emptied, and nothing shows where its values went")
    if effects.changed_a_field() or (effects.reacted and len([*after.fields()]) > len([*before.fields()])):
        return Evidence(Seen.PAGE_CHANGED, "its fields changed")
    if effects.own_requests():
        return Evidence(Seen.CHANGE_UNCLEAR, "it sent no write, and the page shows nothing new")
    if before.url.rstrip("#") != after.url.rstrip("#"):
        return Evidence(Seen.CHANGE_UNCLEAR, "only the address changed")
    return Evidence(Seen.AMBIENT_CHANGE) if effects.changes or effects.requests else None
