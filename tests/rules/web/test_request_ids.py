from truefact_rules.web.request_ids import MAX_IDS, request_ids


def test_the_replys_id_and_the_requests_trace_are_kept_and_no_other_header():
    sent = {"traceparent": "00-aa-bb-01", "x-request-id": "mine", "x-session-id": "no", "cookie": "no"}
    received = {
        "cf-ray": "8a-AMS",
        "x-request-id": "r1\nr1",
        "traceparent": "00-aa-cc-01",
        "x-ms-request-id": "m",
    }
    assert request_ids(sent, received) == (
        ("x-request-id", "r1"),
        ("traceparent", "00-aa-bb-01"),
        ("cf-ray", "8a-AMS"),
        ("x-ms-request-id", "m"),
    )


def test_ids_are_bounded_and_plain():
    assert request_ids({}, {"x-request-id": "a" * 129, "cf-ray": "\x1b[31m", "b3": "two words"}) == ()
    assert len(request_ids({}, {f"x{number}-request-id": "a" for number in range(50)})) == MAX_IDS
