"""A record in the few words that a model needs. Nothing that a page or server wrote can start a new line."""

from truefact.base.printable import printable
from truefact.log.fields import is_not_judged, mapping_at, text_at
from truefact.log.records import Record
from truefact_rules.base.urls import host_of, path_of


def subject(record: Record) -> str:
    network = mapping_at(record, "evidence", "network")
    if not network or "transactions" in record["evidence"]:
        return printable(text_at(record, "action"), 100)
    return request_subject(network)


def request_subject(network: Record) -> str:
    url = text_at(network, "url")
    words = (text_at(network, "method"), host_of(url) + path_of(url), text_at(network, "operation"))
    return printable(" ".join(filter(None, words)), 140)


def brief(record: Record) -> str:
    if is_not_judged(record):  # Its sentence names the write.
        return printable(text_at(record, "why"), 400)
    why = printable(text_at(record, "why") or text_at(record, "reason"), 240)
    status = mapping_at(record, "evidence", "network").get("status")
    answered = f" ({status})" if type(status) is int and status and str(status) not in why else ""
    return f"{subject(record)}{answered}: {why}"
