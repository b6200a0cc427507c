"""Playing a recorded case through the engine."""

from collections.abc import Iterator
from itertools import count

from bench.dialects.recordings import HOST, Case, Exchange
from truefact_rules.base.verdict import Verdict
from truefact_rules.following.engine import Engine
from truefact_rules.traffic import events
from truefact_rules.traffic.outputs import Gap, RuleFailed, Write
from truefact_rules.traffic.settings import Settings
from truefact_rules.web.http import Reply, Request

_SOURCE = events.Source(tab="tab", frame="frame", page_url=f"http://{HOST}/", frame_url=f"http://{HOST}/")


def writes_of(case: Case) -> list[Write]:
    """The last word on each write."""
    engine, writes = Engine(Settings()), {}
    for event in _events(case):
        for output in engine.feed(event):
            if isinstance(output, RuleFailed):
                raise output.error
            if isinstance(output, Gap):
                raise AssertionError(f"{case.name}: {output.why}")
            if isinstance(output, Write):
                writes[output.number] = output
    return list(writes.values())


def verdict_of(case: Case) -> str:
    """The worst verdict among the case's writes, or "no-write"."""
    verdicts = {write.judgement.verdict for write in writes_of(case)}
    order = (Verdict.DID_NOT_LAND, Verdict.INCONCLUSIVE, Verdict.LANDED)
    return next((verdict.value for verdict in order if verdict in verdicts), "no-write")


def status_verdict_of(case: Case) -> str:
    """What the status alone would say."""
    statuses = [
        each.reply.status for each in case.exchanges if each.request.method not in events.READ_METHODS
    ]
    if not statuses:
        return "no-write"
    return "did-not-land" if statuses[-1] >= 400 else "landed"


def _events(case: Case) -> Iterator[events.Event]:
    clock = (1_700_000_000 + tick / 100 for tick in count())
    pending = list(case.exchanges)
    while pending:
        each, request_id = pending.pop(0), str(len(pending))
        sent = each.request
        request = Request(method=sent.method, url=sent.url, headers=sent.headers, body=sent.content)
        yield events.RequestSent(request_id, next(clock), request, _SOURCE, user_action=True)
        while pending and 300 < each.reply.status < 309 and "location" in each.reply.headers:
            redirect, each = _reply(each), pending.pop(0)
            yield events.Redirected(request_id, next(clock), redirect, each.request.method, each.request.url)
        yield events.Answered(request_id, next(clock), _reply(each))
        yield events.ReplyBody(request_id, each.reply.content)
        yield events.Finished(request_id, next(clock))
    for frame in case.frames:
        yield events.SocketFrame("socket", next(clock), f"ws://{HOST}/", _SOURCE, frame.sent, frame.text)
    yield events.End(next(clock), "the case ended")


def _reply(each: Exchange) -> Reply:
    return Reply(url=each.request.url, status=each.reply.status, headers=each.reply.headers, body=None)
