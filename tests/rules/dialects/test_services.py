"""The dialects of published APIs, where fixtures/dialects has no recording of the case."""

import pytest

from tests.rules.dialects.wire import intent, judgement, reading, reply, request, verdict
from truefact_rules.base.evidence import Seen
from truefact_rules.base.verdict import Reason


@pytest.mark.parametrize(
    ("status", "headers"),
    [
        (403, {"cf-mitigated": "challenge"}),
        (202, {"x-amzn-waf-action": "challenge"}),
        (405, {"x-amzn-waf-action": "captcha"}),
    ],
)
def test_a_challenge_comes_before_any_dialect(status, headers):
    assert judgement(request("/notes.data"), reply(None, status, headers)).reason is Reason.BOT_CHALLENGE


def test_a_challenge_on_the_page_after_a_redirect_did_not_stop_the_write():
    assert judgement(request(), reply(status=303), reply(None, 403, {"cf-mitigated": "challenge"})) is None


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        ({"2": 201, "1": 404, "3": 204}, "landed"),
        ({"2": 201, "3": 409}, "inconclusive"),
        ({"1": 200, "2": 400, "3": 424}, "did-not-land"),
        ({"2": 201}, "inconclusive"),
    ],
)
def test_a_json_batch_is_matched_by_id_and_its_reads_do_not_count(statuses, expected):
    inner = [{"id": str(at), "method": method} for at, method in enumerate(("GET", "POST", "DELETE"), 1)]
    answer = reply({"responses": [{"id": key, "status": status} for key, status in statuses.items()]})
    assert verdict(request("/v1.0/$batch", {"requests": inner}), answer) == expected


def multipart(boundary, *parts):
    body = "".join(f"--{boundary}\r\nContent-Type: application/http\r\n\r\n{part}\r\n" for part in parts)
    return f"{body}--{boundary}--\r\n"


MIXED = {"content-type": "multipart/mixed; boundary=batch"}


@pytest.mark.parametrize(
    ("changeset", "expected"),
    [
        (multipart("set", "HTTP/1.1 201 Created", "HTTP/1.1 204 No Content"), "landed"),
        ("HTTP/1.1 400 Bad Request", "did-not-land"),
    ],
)
def test_a_changeset_is_one_item(changeset, expected):
    body = multipart(
        "batch", "GET Notes HTTP/1.1", multipart("set", "POST Notes HTTP/1.1", "MERGE Notes(1) HTTP/1.1")
    )
    answer = reply(multipart("batch", "HTTP/1.1 404 Not Found", changeset), 202, MIXED)
    assert verdict(request("/odata/$batch", body, headers=MIXED), answer) == expected


def test_a_batch_of_gets_is_a_read():
    assert (
        intent(request("/$batch", multipart("batch", "GET Notes HTTP/1.1"), headers=MIXED)).excluded == "read"
    )


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [((201, 200), "landed"), ((201, 409), "inconclusive"), ((400, 429), "did-not-land")],
)
def test_elasticsearch_bulk_has_a_status_for_each_item(statuses, expected):
    answer = {"errors": max(statuses) > 299, "items": [{"index": {"status": status}} for status in statuses]}
    assert verdict(request("/notes/_bulk"), reply(answer)) == expected


def test_an_elasticsearch_search_is_a_read():
    assert intent(request("/notes/_search")).excluded == "read"


@pytest.mark.parametrize(
    ("method", "body", "content_range", "expected"),
    [
        ("PATCH", b"", "0-0/*", "landed"),
        ("PATCH", [{"success": False}], "0-0/*", "landed"),
        ("PATCH", b"", "*/*", "did-not-land"),
        ("PATCH", [], "", "did-not-land"),
        ("DELETE", b"", "*/0", "did-not-land"),
        ("DELETE", b"", "*/1", "landed"),
        ("DELETE", b"", "*/*", "inconclusive"),
        ("DELETE", [{"id": 1}], "*/*", "landed"),
        ("POST", b"", "*/*", "landed"),
    ],
)
def test_postgrest_tells_of_zero_rows(method, body, content_range, expected):
    sent = request("/rest/v1/notes?id=eq.1", method=method)
    assert verdict(sent, reply(body, headers={"content-range": content_range})) == expected


def test_an_empty_list_from_another_api_is_no_failure():
    assert verdict(request("/cart/items?id=1", method="DELETE"), reply([])) == "landed"


@pytest.mark.parametrize(
    ("path", "status", "expected"),
    [
        ("/v1/payment_intents", "requires_payment_method", "landed"),
        ("/v1/payment_intents/pi_1/confirm", "succeeded", "landed"),
        ("/v1/payment_intents/pi_1/confirm", "requires_capture", "landed"),
        ("/v1/payment_intents/pi_1/confirm", "requires_action", "inconclusive"),
        ("/v1/payment_intents/pi_1/confirm", "requires_payment_method", "did-not-land"),
        ("/v1/payment_intents/pi_1/confirm", "canceled", "did-not-land"),
        ("/v1/payment_intents/pi_1/cancel", "canceled", "landed"),
        ("/api/pay", "processing", "inconclusive"),
    ],
)
def test_a_stripe_intent_goes_by_its_status(path, status, expected):
    assert (
        verdict(request(path), reply({"id": "pi_1", "object": "payment_intent", "status": status}))
        == expected
    )


def test_an_s3_upload_can_fail_after_its_200():
    sent = request("/a?uploadId=1", "<CompleteMultipartUpload/>")
    said = judgement(sent, reply('  \n<?xml version="1.0"?><Error><Message>Try again</Message></Error>'))
    assert (said.reason, said.message) == (Reason.ERROR_REPLY, "Try again")


def test_an_apps_own_upload_id_is_not_s3():
    assert intent(request("/api/finish?uploadId=1", {"name": "a"})) is None


def test_a_resumed_tus_upload_of_unknown_length_is_not_called_landed():
    sent = request("/files/1", headers={"tus-resumable": "1.0.0", "x-http-method-override": "PATCH"})
    assert intent(sent).part_of == "tus /files/1"
    assert (
        reading(sent, reply(status=204, headers={"upload-offset": "20"})).items[0].seen
        is Seen.UPLOAD_UNFINISHED
    )


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        (request("/socket.io/?EIO=4&transport=polling", "3"), "heartbeat"),
        (request("/socket.io/?EIO=3&transport=polling", "1:2"), "heartbeat"),
        (request("/socket.io/?EIO=4&transport=polling", '3\x1e42["add"]'), "inconclusive"),
        (request("/sockjs/123/abc/xhr"), "read"),
        (request("/sockjs/123/abc/xhr_send", ['{"msg":"ping"}']), "heartbeat"),
        (request("/hub?id=1", '{"type":1,"target":"Add","invocationId":"0"}\x1e'), "inconclusive"),
        (request("/google.firestore.v1.Firestore/Listen/channel"), "read"),
        (
            request(
                "/google.firestore.v1.Firestore/Write/channel", form={"req0___data__": '{"writes":[{}]}'}
            ),
            "inconclusive",
        ),
    ],
)
def test_a_long_polling_post_proves_only_delivery(sent, expected):
    assert verdict(sent, reply("ok")) == expected
