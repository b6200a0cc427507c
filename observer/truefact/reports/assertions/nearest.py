"""The write that a rule was most likely meant for, when it matches none."""

from difflib import get_close_matches

from truefact.log.records import ObservedRecord, UnjudgedRecord
from truefact.log.requests import requests_of
from truefact.log.wording import request_name
from truefact_rules.base.ids import fold_ids
from truefact_rules.base.urls import path_of
from truefact_rules.checks.assertions import Selector

_MAX_PLACES = 2000
_MAX_COMPARED = 200


class Nearest:
    def __init__(self) -> None:
        self._places: dict[str, str] = {}
        """Each with its sentence."""

    def note(self, record: ObservedRecord) -> None:
        for request in requests_of(record) if len(self._places) < _MAX_PLACES else ():
            name = request_name(request, fold_ids(path_of(request.url), "*"))[:_MAX_COMPARED]
            if isinstance(record, UnjudgedRecord):
                unjudged = f"The nearest request is {name}, which was not judged ({record.rule})"
                self._places.setdefault(name, unjudged)
            else:
                self._places[name] = f"The nearest write is {name}"
                self._places.setdefault(
                    record.action[:_MAX_COMPARED], f"The nearest write is {record.action}"
                )

    def to(self, rule: Selector) -> str | None:
        wanted = " ".join(filter(None, (rule.method.upper(), rule.url, rule.operation, rule.action)))
        names = get_close_matches(wanted[:_MAX_COMPARED], self._places, n=1, cutoff=0)
        return self._places[names[0]] if names else None
