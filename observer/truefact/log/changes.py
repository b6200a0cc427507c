"""The lines of truefact.toml that would change a record's verdict.

A switch is offered only for a sign, and only if the logged evidence gives another verdict without it.
"""

from collections.abc import Collection, Iterator

from msgspec import Struct

from truefact.log.records import BackgroundRecord, GapRecord, NetworkEvidence, ObservedRecord, UnjudgedRecord
from truefact.log.rule_text import quoted, text_pattern, url_pattern
from truefact_rules.base.evidence import SEEN_BY_ID, Evidence, Grade, Seen
from truefact_rules.base.urls import host_of
from truefact_rules.base.verdict import Reason, Verdict
from truefact_rules.outcome.table import decide_outcome

_SHOWN_BY_PAGE = frozenset(seen for seen in Seen if seen.id.startswith("page-"))
_NOT_UNDERSTOOD = (Seen.REPLY_UNREADABLE, Seen.BODY_MISSING, Seen.PENDING)
_NOTHING_SENT = (Reason.VALIDATION_ERROR.code, Reason.NO_CHANGE.code)


class Change(Struct, frozen=True):
    """Each stands by itself. `toml` may be empty, where the change is to something that is there already."""

    when: str
    toml: str = ""


def changes_for(record: ObservedRecord) -> list[Change]:
    return [*_switches(record), *_rules(record)]


def _switches(record: ObservedRecord) -> Iterator[Change]:
    decision = record.evidence.outcome
    if not decision or not all(each.id in SEEN_BY_ID for each in decision.found):
        return
    found = [Evidence(SEEN_BY_ID[each.id], element=each.element) for each in decision.found]
    if not found or decide_outcome(found).reason.code != record.reason:  # Another release's table decided.
        return

    def offer(when: str, toml: str, off: Collection[Seen]) -> Iterator[Change]:
        if (verdict := decide_outcome(found, off).verdict) is not record.verdict:
            yield Change(f"{when} The rest of this evidence gives {verdict.value}.", toml)

    element = found[0].element
    # A bare tag would silence most of every page, and a masked name matches nothing.
    if any(mark in element for mark in ".#[") and text_pattern(element) == element and "*" not in element:
        within = [each.seen for each in found if each.element == element]
        when = "If no such element ever tells of a write, on any page."
        yield from offer(when, f"ignore-element = [{quoted(element)}]", within)
    if signs := _deciding_signs(found, record.verdict):
        ids = ", ".join(quoted(seen.id) for seen in signs)
        yield from offer("If this sign misleads all over your app.", f"ignore-evidence = [{ids}]", signs)
    has_no_reply = record.reason in _NOTHING_SENT or record.evidence.transactions == []
    if found[0].seen in _SHOWN_BY_PAGE and not has_no_reply:
        yield from offer("To judge by replies alone.", "page-messages = false", _SHOWN_BY_PAGE)


def _deciding_signs(found: list[Evidence], verdict: Verdict) -> list[Seen]:
    """The one that decided, and each that would take its place. None if a proof would."""
    signs: list[Seen] = []
    while (judgement := decide_outcome(found, signs)).verdict is verdict:
        if not judgement.decision or (seen := judgement.decision.evidence[0].seen).grade is Grade.PROOF:
            return []
        signs.append(seen)
    return signs


def _rules(record: ObservedRecord) -> Iterator[Change]:
    request, whose = record.evidence.network, record.evidence.whose
    if not request or request.method == "GET" or record.reason in _NOTHING_SENT:
        return  # A rule applies only to a write that was sent.
    if whose and whose.row == "your-rule" and whose.found:
        yield Change(
            f"Your [[rule]] for {quoted(whose.found[0].detail)} is the first to match, so edit that."
        )
    elif isinstance(record, GapRecord) or (
        isinstance(record, UnjudgedRecord) and record.rule == "out-of-scope"
    ):
        yield Change("If this host is your app's.", f"api-origins = [{quoted(host_of(request.url))}]")
    elif isinstance(record, UnjudgedRecord | BackgroundRecord):
        yield _rule("If this call is a write.", request, "judge = true")
    else:
        yield from _rules_for_write(record, request)


def _rules_for_write(record: ObservedRecord, request: NetworkEvidence) -> Iterator[Change]:
    status, outcome = request.http_status, record.evidence.outcome
    deciding = SEEN_BY_ID.get(outcome.found[0].id) if outcome and outcome.found else None
    if outcome and outcome.row == "maybe-not-a-write":
        yield _rule("If this call is a write, so that its failure counts.", request, "judge = true")
    elif status and status < 400 and request.method != "WS":
        if record.verdict is Verdict.LANDED:
            when = 'If its reply has a field that tells of failure. Put its path in place of "error".'
            yield _rule(when, request, 'failure = { json = "error" }')
        elif deciding and (deciding.grade is Grade.SIGN or deciding in _NOT_UNDERSTOOD):
            when = f"If {status} always means that it was saved. Any other status then fails it."
            yield _rule(when, request, f"success = {{ status = {status} }}")
    yield _rule("If this call should never be judged.", request, "ignore = true")


def _rule(when: str, request: NetworkEvidence, last_line: str) -> Change:
    selecting = {"url": url_pattern(request.url), "method": request.method, "operation": request.operation}
    lines = (f"{key} = {quoted(value)}" for key, value in selecting.items() if value)
    return Change(when, "\n".join(["[[rule]]", *lines, last_line]))
