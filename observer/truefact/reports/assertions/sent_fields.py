"""The fields that rules name: taking them from a request, storing them redacted, and reading them back."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import UNSET
from msgspec.structs import replace

from truefact.log.records import CallEvidence, FieldEvidence, LogRecord, NetworkEvidence, ObservedRecord
from truefact.log.requests import targets_of
from truefact_rules.base.blanks import REDACTED
from truefact_rules.base.masking import Mask
from truefact_rules.base.values import ABSENT, as_data, as_text
from truefact_rules.base.verdict import Verdict
from truefact_rules.checks.assertions import Assertions, Attempted, Doubt, SentCall

if TYPE_CHECKING:
    from truefact.log.redact import Redactor
    from truefact_rules.traffic.content import Content

Record = TypeVar("Record", bound=LogRecord)

MAX_STORED = 1000
_DOUBTS = {doubt.value: doubt for doubt in Doubt}


def with_sent_fields(assertions: Assertions, redactor: "Redactor", record: Record) -> Record:
    """Each request keeps only the fields of the rules that select it."""
    if not isinstance(record, ObservedRecord) or not assertions.paths:
        return record

    def kept(request: NetworkEvidence) -> NetworkEvidence:
        write = Attempted(
            record.action, Verdict.LANDED, ("", 0, 0), tuple(targets_of(request)), request.operation or ""
        )
        paths = {path: None for rule in assertions.expect if rule.matches(write) for path, _ in rule.sent}
        if not paths or request.content is None:
            return request
        return replace(request, sent=_stored(request.content, paths, redactor))

    evidence = record.evidence
    network = evidence.network and kept(evidence.network)
    transactions = evidence.transactions and list(map(kept, evidence.transactions))
    return replace(record, evidence=replace(evidence, network=network, transactions=transactions))


def sent_calls(request: NetworkEvidence, paths: Iterable[str], times: int) -> tuple[SentCall, ...]:
    """From its content while that is at hand, and otherwise from what the log kept."""
    if times > 1:
        return (SentCall(dict.fromkeys(paths, Doubt.REPEATED)),)
    if (content := content_in(request)) is not None:
        return _taken(content, paths)
    return tuple(
        SentCall({each.path: _read(each) for each in call.fields}, call.operation or "")
        for call in request.sent or [CallEvidence([])]
    )


def content_in(request: NetworkEvidence) -> "Content | None":
    """A log could put anything under that name, but never this type."""
    content: Content | None = request.content
    return content if hasattr(content, "calls") else None


def is_secret(redactor: "Redactor", name: str) -> bool:
    from truefact_rules.base.sensitive import is_sensitive_name

    return redactor.masks(name) or is_sensitive_name(name)


def shown(value: Any, path: str, redactor: "Redactor", content: "Content | None" = None) -> Any:
    """As it may be stored or printed, or the Doubt that stands for it."""
    from truefact.log.storable import stored_text

    if value is ABSENT or isinstance(value, Doubt):
        return value
    try:
        text = as_text(as_data(value))
        # A password may be repeated in a field of any name.
        mask = Mask(
            partial(is_secret, redactor), [list(call.roots) for call in content.calls] if content else []
        )
        is_masked = mask.data(value, (path, *path.split("."))) != value
    except (ValueError, RecursionError):
        return Doubt.TOO_LONG
    if len(text) > MAX_STORED:
        return Doubt.TOO_LONG
    is_changed = any(stored_text(each, redactor) != each for each in _texts(value))
    return Doubt.REDACTED if is_masked or is_changed else value


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [*value, *_texts(list(value.values()))]
    return [text for item in value for text in _texts(item)] if isinstance(value, list) else [as_text(value)]


def _taken(content: "Content", paths: Iterable[str]) -> tuple[SentCall, ...]:
    missing = ABSENT if content.is_whole else Doubt.UNREAD
    return tuple(
        SentCall(
            {path: missing if (got := call.at(path)) is ABSENT else got for path in paths}, call.operation
        )
        for call in content.calls
    )


def _stored(content: "Content", paths: Iterable[str], redactor: "Redactor") -> list[CallEvidence]:
    def field(path: str, value: Any) -> FieldEvidence:
        value = shown(value, path, redactor, content)
        if isinstance(value, Doubt):
            return FieldEvidence(path, doubt=value.value)
        return FieldEvidence(path, UNSET if value is ABSENT else value)

    return [
        CallEvidence([field(*each) for each in call.values.items()], call.operation or None)
        for call in _taken(content, paths)
    ]


def _read(field: FieldEvidence) -> Any:
    if field.doubt is not None:
        return _DOUBTS.get(field.doubt, Doubt.UNREAD)
    if field.value is UNSET:
        return ABSENT
    return Doubt.REDACTED if REDACTED in as_text(field.value) else field.value
