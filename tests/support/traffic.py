"""Scripted traffic for the rules: events with their own times, so that no test waits."""

import json
from itertools import count
from urllib.parse import urlencode

from truefact_rules.base.urls import path_of
from truefact_rules.following.engine import Engine
from truefact_rules.traffic import events, outputs
from truefact_rules.traffic.settings import Settings
from truefact_rules.web.http import Reply, Request

SITE = "https://shop.test"
PAGE = events.Source(tab="tab", frame="tab", target="tab", page_url=f"{SITE}/cart", frame_url=f"{SITE}/cart")
WORKER = events.Source(tab="sw", frame="sw", target="sw", page_url=f"{SITE}/sw.js", is_service_worker=True)
START = 1_800_000_000.0


def absolute(url):
    return SITE + url if url.startswith("/") else url


def reply(url, status=200, media_type="application/json", headers=None):
    return Reply(
        url=absolute(url), status=status, headers={"content-type": media_type, **(headers or {})}, body=None
    )


def encoded(body):
    return (
        json.dumps(body).encode()
        if isinstance(body, dict | list)
        else body.encode()
        if isinstance(body, str)
        else body
    )


class Traffic:
    def __init__(self, settings=None, *, witness=events.Witness.GESTURES, **choices):
        self.engine = Engine(settings or Settings(**choices))
        self.now = START
        self.outputs = []
        self.urls = {}
        self.witness = witness
        self._ids = count()
        self._bodies = {}

    def feed(self, *happenings):
        for event in happenings:
            told = self.engine.feed(event)
            self.outputs += told
            for want in told:  # As Chrome does, it keeps a body that is asked for late.
                if isinstance(want, outputs.WantReplyBody) and want.id in self._bodies:
                    self.feed(events.ReplyBody(want.id, self._bodies[want.id]))

    def act(self, *, typing=False, source=PAGE):
        self.feed(events.UserActed(source.tab, self.now, 0.002, typing))

    def wait(self, seconds):
        self.now += seconds
        self.feed(events.Tick(self.now))

    def begin(
        self,
        url,
        body=b'{"n":1}',
        *,
        method="POST",
        headers=None,
        kind="Fetch",
        source=PAGE,
        click=True,
        trigger=events.Trigger.UNKNOWN,
    ):
        request_id = str(next(self._ids))
        self.now += 0.001
        self.urls[request_id] = absolute(url)
        request = Request(
            method=method,
            url=absolute(url),
            headers={"content-type": "application/json", **(headers or {})},
            body=encoded(body),
            resource_type=kind,
        )
        self.feed(events.RequestSent(request_id, self.now, request, source, click, self.witness, trigger))
        if body is None:
            self.feed(events.RequestBody(request_id, None))
        return request_id

    def head(self, request_id, status=200, *, by=events.Responder.SERVER, **options):
        self.now += 0.01
        self.feed(events.Answered(request_id, self.now, reply(self.urls[request_id], status, **options), by))

    def body(self, request_id, body=b"{}"):
        self._bodies[request_id] = encoded(body)
        self.feed(events.Finished(request_id, self.now), events.ReplyBody(request_id, encoded(body)))

    def answer(self, request_id, status=200, body=b"{}", **options):
        self.head(request_id, status, **options)
        self.body(request_id, body)

    def redirect(self, request_id, status, to, method="GET"):
        self.now += 0.01
        hop = reply(self.urls[request_id], status, "text/html", {"location": to})
        self.urls[request_id] = absolute(to)
        self.feed(events.Redirected(request_id, self.now, hop, method, absolute(to)))

    def fail(self, request_id, error, **causes):
        self.now += 0.01
        self.feed(events.Failed(request_id, self.now, error, **causes))

    def post(self, url, status=200, body=b'{"n":1}', *, says=b"{}", reply_headers=None, **options):
        self.answer(self.begin(url, body, **options), status, says, headers=reply_headers)

    def visit(self, url, html="<p>", **options):
        request_id = self.begin(url, b"", method="GET", kind="Document", **options)
        self.answer(request_id, 200, html, media_type="text/html")

    def submit(self, url, fields, html, *, status=200, to=None, landing=200, kind="Document"):
        headers = {"content-type": "application/x-www-form-urlencoded"}
        request_id = self.begin(url, urlencode(fields), headers=headers, kind=kind)
        if to:
            self.redirect(request_id, status if status >= 300 else 303, to)
        self.answer(request_id, landing if to else status, html, media_type="text/html")

    def frame(self, text, *, sent=True, url="wss://shop.test/live"):
        self.now += 0.01
        self.feed(
            events.SocketFrame(
                url,
                self.now,
                url,
                PAGE,
                sent,
                json.dumps(text) if isinstance(text, dict) else text,
                self.witness,
            )
        )

    def of(self, kind):
        return [output for output in self.outputs if isinstance(output, kind)]

    @property
    def writes(self):
        return self.of(outputs.Write)

    @property
    def excluded(self):
        return [each.rule.value for each in self.of(outputs.Excluded)]

    def end(self):
        """Each write's last word."""
        self.feed(events.End(self.now, "watch ended"))
        assert [each.error for each in self.of(outputs.RuleFailed)] == []
        calls = self.of(outputs.Write | outputs.Background)
        last = {getattr(each, "call", each).number: each for each in calls}
        return [each for each in last.values() if isinstance(each, outputs.Write)]

    def last_words(self):
        """Of every call: "write" or its routine, its path, and its verdict."""
        self.end()
        last = {}
        for each in self.of(outputs.Write | outputs.Background):
            kind, call = (
                (each.routine.value, each.call) if isinstance(each, outputs.Background) else ("write", each)
            )
            last[call.number] = (kind, path_of(call.sent.url), call.judgement.verdict.value)
        return list(last.values())

    def kinds(self):
        return [kind for kind, _, _ in self.last_words()]

    def reasons(self):
        return [write.judgement.reason.code for write in self.end()]
