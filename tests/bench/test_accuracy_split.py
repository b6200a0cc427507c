import http.client
import json
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import pytest
from bench.corpus.runs import Run
from bench.corpus.split.compare import compare

from bench.corpus import recordings
from bench.corpus.case import Case
from bench.corpus.score import Aside, Write
from bench.corpus.split import proxy
from bench.corpus.split.layouts import PAGE_HOST, SPLIT, TRACKER_HOST, TRACKER_ONLY, layouts_for
from bench.corpus.split.rewrite import rewritten

OWN_DOMAIN = SPLIT[2]


def sent(lines):
    return [line["params"] for line in lines if line["method"] == "Network.requestWillBeSent"]


@pytest.mark.parametrize("layout", SPLIT, ids=lambda layout: layout.name)
def test_a_rewritten_recording_moves_every_call_and_no_page_and_adds_the_tracker(layout):
    lines = recordings.read_lines("strawberry")
    moved = [(one["type"], urlsplit(one["request"]["url"]).netloc) for one in sent(rewritten(lines, layout))]
    assert {host for kind, host in moved if kind == "Document"} == {PAGE_HOST}
    assert {host for kind, host in moved if kind == "Fetch"} == {layout.api_host, TRACKER_HOST}
    assert moved.count(("Fetch", layout.api_host)) == sum(one["type"] == "Fetch" for one in sent(lines))


def test_only_an_app_that_calls_from_a_script_has_an_api_to_move():
    def layouts(app):
        return layouts_for(recordings.read_cases(app), recordings.read_lines(app))

    assert (layouts("strawberry"), layouts("django-admin")) == (SPLIT, (TRACKER_ONLY,))


def test_a_comparison_names_changed_verdicts_and_an_accused_tracker_even_during_a_failure():
    cases = [
        Case("app", "good", "POST", "/a", 10, 12, "landed"),
        Case("app", "bad", "POST", "/b", 20, 22, "did-not-land"),
    ]
    good, bad = Write(11, "POST", "/a", "landed"), Write(21, "POST", "/b", "did-not-land")
    tracker = Write(21, "POST", f"http://{TRACKER_HOST}/e", "did-not-land")
    found = compare(
        Run(cases, [], [good, bad], []), Run(cases, [], [bad, tracker], [Aside("gap", 11, 11, "")])
    )
    assert [(old.verdict, new.verdict) for old, new in found.changed] == [("landed", "unseen")]
    assert (found.false_alarms, found.tracker_writes, found.added_gaps) == ([tracker], [tracker], 1)


def test_on_its_own_domain_the_app_gets_the_token_as_its_cookie_and_the_tracker_takes_turns_to_fail():
    class Echo(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_response_only(201)
            self.end_headers()
            self.wfile.write(json.dumps([self.headers["Cookie"], self.headers["Authorization"]]).encode())

    with HTTPServer(("127.0.0.1", 0), Echo) as app, proxy.front(OWN_DOMAIN) as front:

        def post(host, **headers):
            with closing(http.client.HTTPConnection("127.0.0.1", front.port)) as connection:
                connection.request("POST", "/", headers={"Host": host, **headers})
                reply = connection.getresponse()
                return reply.status, reply.read()

        threading.Thread(target=app.handle_request, daemon=True).start()
        front.stand_before(app.server_port)
        assert post(OWN_DOMAIN.api_host, Authorization="Bearer jar.aWQ9Nw==") == (201, b'["id=7", null]')
        assert [post(TRACKER_HOST)[0] for _ in range(4)] == [200, 500, 204, 403]
