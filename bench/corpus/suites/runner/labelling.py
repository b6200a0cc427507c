"""From a suite's results and requests to cases. No verdict of TrueFact's is consulted.

In a test that passed, each write is good, except those that the suite's file lists as meant to be refused. A
passing test that writes nothing, apart from signing in, is a no-write case. Everything else is unclear.
"""

import re
from collections import Counter
from collections.abc import Iterable
from urllib.parse import urlsplit

from msgspec import Struct, field

from bench.corpus.case import ANY_METHOD, Case
from bench.corpus.endpoint import endpoint_of, fold_ids
from bench.corpus.suites.runner.suite import NeverSent, Refused, Suite
from bench.corpus.suites.runner.traffic import Request, Result

_LOOPBACK = "127.0.0.1", "localhost"
_BEACONS = "Ping", "CSPViolationReport"
_MARGIN_S = 0.02


class Labels(Struct):
    cases: list[Case] = []
    left_out: Counter[str] = field(default_factory=Counter)
    to_read: list[str] = []
    """Tests in which a write looks refused, though the suite's file does not say so."""


def label(suite: Suite, results: list[Result], requests: list[Request]) -> Labels:
    labels = Labels()
    writes = [request for request in requests if _may_write(suite, request)]
    for test in results:
        if test.outcome != "skipped":
            pages = [one for one in requests if one.type == "Document" and _is_local(one) and test.holds(one)]
            _label_test(labels, suite, test, list(filter(test.holds, writes)), pages)
    between = [write for write in writes if not any(test.holds(write) for test in results)]
    for number, write in enumerate(between, 1):
        labels.left_out["write outside any test"] += 1
        labels.cases.append(_write_case(suite, f"outside any test #{number}", write, "unclear"))
    return labels


def _label_test(
    labels: Labels, suite: Suite, test: Result, writes: list[Request], pages: list[Request]
) -> None:
    refusal = next((one for name, one in suite.negative.items() if re.search(name, test.name)), None)
    scored = [write for write in writes if _is_local(write) and not _any(suite.unscored, write.text)]
    refused = _refused(refusal, scored) if isinstance(refusal, Refused) else []
    good = [write for write in scored if write.status and write not in refused]
    why = ""
    if test.outcome != "passed":
        why = "test failed here"
    elif _any(suite.unclear, test.name):
        why = "test with no clear truth"
    elif isinstance(refusal, Refused) and not refused:
        why = "negative test whose request was not seen"
    elif any(_looks_refused(write, _any(suite.healthy, test.name)) for write in good):
        why = "test that needs reading"
        labels.to_read.append(test.name)
    if why:
        labels.left_out[why] += 1
        labels.cases.append(Case(suite.app, test.name, ANY_METHOD, "", test.t0, test.t1, "unclear"))
        return

    for number, write in enumerate(writes, 1):
        truth = "did-not-land" if write in refused else "landed" if write in good else "unclear"
        if truth == "unclear":
            labels.left_out["write with no reply" if write in scored else "write that is not the user's"] += 1
        labels.cases.append(_write_case(suite, f"{test.name} #{number}", write, truth))

    never_sent = isinstance(refusal, NeverSent)
    if pages and (never_sent or all(_any(suite.sign_ins, write.text) for write in scored)):
        # It starts well clear of the last write, which the scorer would otherwise count for it.
        t0 = writes[-1].began + 2 * _MARGIN_S if writes else test.t0
        truth = "did-not-land" if never_sent else "no-write"
        page = fold_ids(pages[-1].path)
        labels.cases.append(Case(suite.app, test.name, ANY_METHOD, "", t0, test.t1, truth, endpoint=page))


def _may_write(suite: Suite, request: Request) -> bool:
    return request.method != "GET" and request.type not in _BEACONS and not _any(suite.reads, request.text)


def _is_local(request: Request) -> bool:
    return urlsplit(request.url).hostname in _LOOPBACK


def _refused(refusal: Refused, writes: list[Request]) -> list[Request]:
    matching = [write for write in writes if re.search(refusal.request, write.text)]
    if not refusal.nth:
        return matching
    try:
        return [matching[index] for index in refusal.nth]
    except IndexError:
        return []


def _looks_refused(write: Request, may_show_a_form: bool) -> bool:
    shows_a_form = write.status == 200 and write.type == "Document" and "<form" in write.reply
    return write.status >= 400 or (shows_a_form and not may_show_a_form)


def _write_case(suite: Suite, name: str, write: Request, truth: str) -> Case:
    return Case(
        suite.app,
        name,
        write.method,
        write.path,
        write.began - _MARGIN_S,
        write.began + _MARGIN_S,
        truth,
        endpoint=endpoint_of(write.method, write.url, write.body),
        signs_in=_any(suite.sign_ins, write.text),
    )


def _any(patterns: Iterable[str], text: str) -> bool:
    return any(re.search(pattern, text) for pattern in patterns)
