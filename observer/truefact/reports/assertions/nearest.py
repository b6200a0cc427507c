"""The write that a rule was most likely meant for, when it matches none."""

from difflib import SequenceMatcher

from truefact.log.records import NetworkEvidence, ObservedRecord, UnjudgedRecord
from truefact.log.requests import requests_of
from truefact.log.wording import request_name
from truefact_rules.base.urls import origin_of, path_of
from truefact_rules.checks.assertions import Selector

_MAX_PLACES = 2000
_MAX_COMPARED = 200
_NO_DIGITS = str.maketrans("", "", "0123456789")


class Nearest:
    def __init__(self) -> None:
        self._places: dict[object, tuple[NetworkEvidence, ObservedRecord]] = {}

    def note(self, record: ObservedRecord) -> None:
        for request in requests_of(record) if len(self._places) < _MAX_PLACES else ():
            route = request.url.partition("?")[0].translate(_NO_DIGITS)
            self._places.setdefault((request.method, route, request.operation), (request, record))

    def to(self, rule: Selector) -> str | None:
        """In words."""
        if not self._places:
            return None
        request, record = max(self._places.values(), key=lambda place: _likeness(rule, *place))
        if rule.action:
            return f"The nearest write is {record.action}"
        place = (origin_of(request.url) if "://" in rule.url else "") + path_of(request.url)
        if "?" in rule.url:
            place += "".join(request.url.partition("?")[1:])
        name = request_name(request, place[:_MAX_COMPARED])
        if isinstance(record, UnjudgedRecord):
            return f"The nearest request is {name}, which was not judged ({record.rule})"
        return f"The nearest write is {name}"


def _likeness(rule: Selector, request: NetworkEvidence, record: ObservedRecord) -> float:
    def ratio(pattern: str, *texts: str) -> float:
        plain = pattern.replace("*", "")[:_MAX_COMPARED]
        return (
            max(SequenceMatcher(None, plain, text[:_MAX_COMPARED]).ratio() for text in texts) if plain else 0
        )

    return (
        ratio(rule.url, request.url, path_of(request.url))
        + ratio(rule.operation, request.operation or "")
        + ratio(rule.action, record.action)
        + 0.05 * (rule.method.upper() == request.method)
        + 0.01 * (not isinstance(record, UnjudgedRecord))
    )
