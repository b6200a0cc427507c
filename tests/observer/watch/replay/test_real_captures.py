"""Captures written by the real tools, all from the same tour of writes."""

import json
import shutil
from urllib.parse import urlsplit

import pytest

from tests.observer.watch.replay import tour
from tests.observer.watch.replay.captures import toured
from tests.support.commands import last_words

EXPECTED = dict(tour.VERDICTS)


@pytest.fixture(autouse=True)
def _toured_calls_are_writes(tmp_path):
    """The tour sends them as it loads, with no user."""
    paths = [path for path in [*EXPECTED, "/api/alone"] if not path.startswith("/form/")]
    (tmp_path / "truefact.toml").write_text(
        "".join(f'[[rule]]\nurl = "{path}"\njudge = true\n' for path in paths)
    )


def verdicts(writes):
    return {urlsplit(write["evidence"]["network"]["url"]).path: write["verdict"] for write in writes}


def test_a_devtools_har_gives_every_verdict(replay):
    replayed = replay(toured("devtools.har"))
    assert list(verdicts(replayed.writes).items()) == tour.VERDICTS
    assert len(replayed.writes) == len(EXPECTED)
    assert replayed.records[-1]["excluded"] == {"beacon": 1}


def test_a_firefox_har_is_open_about_the_errors_and_socket_messages_that_it_lacks(replay):
    replayed = replay(toured("firefox.har"))
    expected = EXPECTED | {"/api/refused": "inconclusive"}
    del expected["/socket"]
    assert verdicts(replayed.writes) == expected
    assert replayed.gaps == ["socket-not-judged"]


def test_chromedrivers_log_is_judged_without_bodies_and_says_so(replay):
    replayed = replay(toured("chromedriver.json"))
    assert verdicts(replayed.writes) == EXPECTED | dict.fromkeys(
        ("/api/envelope", "/api/flaky", "/api/upload", "/form/invalid"), "inconclusive"
    )
    assert "lacks 13 of the 13 reply bodies" in replayed.err


@pytest.mark.parametrize(
    "saved",
    [
        lambda log: {"value": log},
        lambda log: [json.loads(each["message"]) for each in log],
        lambda log: [json.loads(each["message"])["message"] for each in log],
        lambda log: "\n".join(each["message"] for each in log).encode(),
    ],
    ids=["as WebDriver's reply", "unwrapped once", "unwrapped twice", "as lines"],
)
def test_chromedrivers_log_reads_the_same_however_it_was_saved(replay, saved):
    log = json.loads(toured("chromedriver.json"))
    assert replay(saved(log)).reasons == replay(log).reasons != []


@pytest.mark.parametrize("name", ["devtools.har", "firefox.har", "chromedriver.json"])
def test_an_iframe_does_not_take_over_its_page(replay, name):
    pages = {write["evidence"]["network"].get("page") or "" for write in replay(toured(name)).writes}
    assert pages and not any(page.endswith("/frame") for page in pages)


@pytest.mark.parametrize("name", ["devtools-worker.har", "playwright-worker.har"])
def test_behind_a_service_worker_each_write_is_judged_once_by_what_the_server_said(replay, name):
    assert [(write["action"], write["verdict"]) for write in replay(toured(name)).writes] == [
        ("POST /api/created", "landed"),  # relayed
        ("POST /api/broken", "did-not-land"),  # the worker turned a 500 into a 200
        ("POST /api/alone", "inconclusive"),  # the worker never asked the server
        ("POST /api/envelope", "did-not-land"),  # relayed, with its body on one side only
    ]


def test_playwrights_hars_agree_with_watch_on_the_same_traffic(replay, browser, start_watch, tmp_path):
    watch = start_watch()
    with tour.serving() as url, browser.new_context(record_har_path=tmp_path / "inline.har") as context:
        with context.tracing.start_har(tmp_path / "zipped.zip", mode="minimal"):
            take_tour(context.new_page(), url)
        watch.stop()
    shutil.unpack_archive(tmp_path / "zipped.zip", tmp_path / "beside")
    assert verdicts(last_words(watch.records())) == EXPECTED
    for name in "inline.har", "zipped.zip", "beside/har.har":
        replayed = replay(tmp_path / name)
        # Playwright leaves preflights out.
        assert verdicts(replayed.writes) == EXPECTED | {"/api/denied": "inconclusive"}, name


def take_tour(page, url):
    page.set_default_timeout(60_000)
    responses = []
    page.on("response", lambda response: responses.append(response))
    page.goto(url)
    for _ in range(4):
        page.wait_for_function("!!window.go")
        while responses:  # Playwright loses the bodies that it has not fetched when the page leaves.
            if (response := responses.pop()).status == 200:
                response.body()
        with page.expect_navigation():
            page.evaluate("setTimeout(window.go)")
    responses[-1].body()
