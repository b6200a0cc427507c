import base64
import io
import json
import zipfile

import pytest

from tests.observer.watch.replay.captures import REFUSAL, SITE, START, entry, har
from truefact.log.records import timestamp

FORM = '<form method="post" action="/notes"><input name="title"></form>'
TYPED = {"mimeType": "application/x-www-form-urlencoded", "text": "title=Milk"}
NAVIGATES = {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9"}


def with_content(**content):
    return har(entry("POST", "/api/orders", reply={"content": {"mimeType": "application/json", **content}}))


def test_a_base64_body_is_decoded_even_when_wrapped_and_unpadded(replay):
    text = base64.encodebytes(REFUSAL.encode() + b" " * 60).decode().replace("=", "")
    assert replay(with_content(text=text, encoding="base64")).writes[0]["verdict"] == "did-not-land"


def test_a_lone_surrogate_in_a_body_costs_nothing(replay):
    assert (
        replay(with_content(text='{"ok": false, "error": "\ud83d"}')).writes[0]["verdict"] == "did-not-land"
    )


@pytest.mark.parametrize("content", [{"size": 80}, {"size": 80, "text": ""}, {"_file": "gone.json"}])
def test_a_missing_body_that_should_tell_is_inconclusive(replay, content):
    sent = {"mimeType": "application/json", "text": '{"query": "mutation { addBook { id } }"}'}
    replayed = replay(har(entry("POST", "/graphql", sent=sent, reply={"content": content})))
    assert replayed.reasons == ["unreadable-reply"]
    assert "lacks 1 of the 1 reply bodies" in replayed.err


def test_a_body_over_the_limit_is_judged_by_its_head(replay):
    assert replay(with_content(text=REFUSAL + " " * (1 << 20))).reasons == ["error-reply"]


def test_an_attachment_is_read_from_the_captures_folder_and_nowhere_else(replay, tmp_path):
    folder = tmp_path / "captures"
    folder.mkdir()
    for place in folder, tmp_path:
        (place / "body.json").write_text(REFUSAL)
    (folder / "link.json").symlink_to(tmp_path / "body.json")

    def verdict(name):
        (folder / "a.har").write_text(json.dumps(with_content(_file=name)))
        return replay(folder / "a.har").writes[0]["verdict"]

    assert verdict("body.json") == "did-not-land"
    assert {
        verdict(name) for name in ("../body.json", str(tmp_path / "body.json"), "link.json", ".", "\0")
    } == {"inconclusive"}


def test_a_har_zipped_by_hand_is_found_in_its_archive(replay):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("run/Shop.HAR", json.dumps(with_content(text=REFUSAL)))
        files.writestr("__MACOSX/run/._Shop.HAR", "")
    assert replay(archive.getvalue()).status == 1


def test_form_fields_given_only_as_params_still_tell_a_retry_from_a_new_write(replay):
    def post(title, status, at):
        sent = {"mimeType": TYPED["mimeType"], "params": [{"name": "title", "value": title}]}
        return entry("POST", "/api/notes", status, sent=sent, at=at)

    assert replay(har(post("a", 503, 0), post("a", 200, 0.5))).reasons == ["accepted"]
    assert replay(har(post("a", 503, 0), post("b", 200, 0.5))).reasons == ["unavailable", "accepted"]


def test_writes_whose_bodies_were_left_out_are_never_taken_for_retries(replay):
    posts = [entry("POST", "/api/notes", status, at=at) for status, at in ((503, 0), (200, 0.5))]
    for post in posts:
        del post["request"]["postData"]
        post["request"]["bodySize"] = 30
    assert replay(har(*posts)).reasons == ["unavailable", "accepted"]


@pytest.mark.parametrize("asks", [NAVIGATES, None], ids=["plain HTTP", "no headers at all"])
def test_a_redirect_chain_is_joined_up_in_whatever_order_it_is_listed(replay, asks):
    entries = [
        entry("GET", "/notes/new", text=FORM, asks=asks),
        entry(
            "POST", "/notes", 303, at=1, sent=TYPED, text=None, asks=asks, tells={"Location": "notes/new#top"}
        ),
        entry("GET", "/notes/new", at=1.02, text=f'<p class="error">Could not save.</p>{FORM}', asks=asks),
    ]
    [write] = replay(har(*reversed(entries))).writes
    assert write["verdict"] == "did-not-land"
    assert write["evidence"]["network"]["attempts"][0]["redirects"] == [
        {"status": 200, "url": SITE + "/notes/new"}
    ]


def test_a_later_visit_to_a_redirects_target_is_not_its_landing(replay):
    post = entry("POST", "/api/notes", 303, tells={"Location": "/notes/1"})
    assert replay(har(post, entry("GET", "/notes/1", 403, at=60))).reasons == ["redirected"]
    assert replay(har(post, entry("GET", "/notes/1", 403, at=0.02))).reasons == ["denied"]


def test_without_its_page_a_request_is_scoped_by_its_referer(replay):
    asks = {"Referer": SITE + "/cart"}
    capture = har(
        entry("POST", "/api/orders", asks=asks), entry("POST", "https://pay.test/charge", 402, asks=asks)
    )
    assert replay(capture).records[-1]["outOfScope"] == {"pay.test": 1}
    assert replay(capture, "--api-origins", "pay.test").reasons == ["accepted", "rejected"]


def test_playwrights_tabs_keep_their_own_pages(replay):
    def tab(name, site, at):
        refs = {"pageref": f"page@{name}", "_frameref": f"frame@{name}"}
        return [
            entry("GET", site + "/", text="<p>", at=at, _resourceType="document", **refs),
            entry("POST", SITE + "/api/orders", at=at + 5, _resourceType="fetch", **refs),
        ]

    replayed = replay(har(*tab("a", SITE, 0), *tab("b", "https://news.test", 1)))
    assert (replayed.reasons, replayed.records[-1]["outOfScope"]) == (["accepted"], {"shop.test": 1})


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ({"status": 0, "_error": "net::ERR_NAME_NOT_RESOLVED"}, "never-sent"),
        ({"status": -1, "_failureText": "NS_ERROR_CONNECTION_REFUSED"}, "never-sent"),
        ({"status": -1, "_failureText": "net::ERR_EMPTY_RESPONSE"}, "connection-lost"),
        ({"status": 0, "_error": "net::ERR_ABORTED"}, "aborted"),
        ({"status": 204, "_error": "net::ERR_ABORTED"}, "accepted"),
        ({"status": 0}, "cut-short"),
        ({"status": 422.0}, "rejected"),
        (
            {"_fetchedViaServiceWorker": True, "_serviceWorkerResponseSource": "fallback-code"},
            "service-worker-only",
        ),
    ],
)
def test_each_way_of_ending_has_the_reason_that_watch_gives(replay, reply, reason):
    assert replay(har(entry("POST", "/api/orders", reply=reply))).reasons == [reason]


def test_a_preflight_that_allowed_the_write_does_not_make_it_never_sent(replay):
    asks, tells = (
        {"Access-Control-Request-Method": "PUT", "Origin": SITE},
        {"Access-Control-Allow-Origin": SITE},
    )
    write = entry("PUT", "https://api.test/a", 0, reply={"_error": "net::ERR_FAILED"})
    for told, verdict in (tells, "inconclusive"), ({}, "did-not-land"):
        preflight = entry("OPTIONS", "https://api.test/a", 204, at=0.001, asks=asks, tells=told)
        assert replay(har(write, preflight)).writes[0]["verdict"] == verdict


def test_a_write_is_stamped_with_the_captures_time_in_utc(replay):
    post = entry("POST", "/api/orders") | {"startedDateTime": "2026-03-01T14:30:00.250+02:00"}
    assert replay(har(post)).writes[0]["timestamp"] == "2026-03-01T12:30:00.250Z"


def test_a_socket_that_nothing_understands_is_named(replay):
    messages = [{"type": "send", "time": START + 1, "opcode": 2, "data": "AAEC"}]
    assert replay(har(entry("GET", "wss://shop.test/live", 101, _webSocketMessages=messages))).gaps == [
        "socket-not-judged"
    ]


@pytest.mark.parametrize(
    "messages", [None, [{"type": "send", "time": START + 1, "opcode": 2, "data": "AA=="}]]
)
def test_a_gap_is_stamped_with_the_captures_time(replay, messages):
    socket = entry("GET", "wss://shop.test/live", 101, _webSocketMessages=messages)
    (gap,) = (each for each in replay(har(socket)).records if each["kind"] == "gap")
    assert gap["timestamp"] == timestamp(START + 1 if messages else START)


def test_only_user_actions_warns_that_a_har_shows_few(replay):
    replayed = replay(har(entry("POST", "/api/orders")), "--only-user-actions")
    assert replayed.writes == []
    assert "excludes every fetch" in replayed.err


@pytest.mark.parametrize("mark", [{"_wasFulfilled": True}, {"_fetchType": "Inspector Override"}])
def test_a_mocks_answer_is_inconclusive(replay, mark):
    capture = with_content(text='{"ok": true}')
    capture["log"]["entries"][0] |= mark
    assert replay(capture).reasons == ["mocked"]


def test_an_entry_with_no_time_as_safari_writes_is_judged_with_the_rest(replay):
    capture = with_content(text=REFUSAL)
    (timed,) = capture["log"]["entries"]
    untimed = timed | {"startedDateTime": "", "request": timed["request"] | {"url": SITE + "/api/other"}}
    capture["log"]["entries"].insert(0, untimed)
    assert replay(capture).reasons == ["error-reply"] * 2


def test_a_base64_reply_is_read_in_its_own_charset_and_a_text_one_as_it_stands(replay):
    said, kind = "<p class=field-error>Имя занято</p>", "text/html; charset=windows-1251"
    packed = {"text": base64.b64encode(said.encode("cp1251")).decode(), "encoding": "base64"}
    for content in packed, {"text": said}:
        capture = har(entry("POST", "/api/save", reply={"content": {"mimeType": kind, **content}}))
        (write,) = replay(capture, "--keep-messages").writes
        assert write["evidence"]["network"]["message"] == "Имя занято"
