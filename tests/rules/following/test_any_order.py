"""Chrome's processes interleave their events, and several sessions repeat them."""

import json
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from truefact.chrome.translate import Translator
from truefact_rules.following.engine import Engine
from truefact_rules.traffic import events, outputs
from truefact_rules.traffic.settings import Settings

SITE = "https://shop.test"
KINDS = {
    "ok": "accepted",
    "refused": "rejected",
    "envelope": "error-reply",
    "no-content": "accepted",
    "redirect": "redirected",
    "resent": "server-error",
    "cors": "rejected",
    "keepalive": "server-error",
    "aborted": "aborted",
    "dropped": "connection-lost",
    "unanswered": "cut-short",
}


def script(name, kind):
    """One write's events: those that its renderer sends in order, and those from the network process."""
    url = f"{SITE}/{name}"

    def event(method, **params):
        return f"Network.{method}", {"requestId": name, "timestamp": 5.0, **params}

    def sent(method="POST", to=url, **more):
        request = {"url": to, "method": method, "postData": name}
        return event(
            "requestWillBeSent", request=request, wallTime=1.8e9, type="Fetch", documentURL=SITE, **more
        )

    def answered(status, body=b"{}"):
        response = {"url": url, "status": status, "mimeType": "application/json"}
        return [
            event("responseReceived", response=response),
            event("loadingFinished"),
            ("body", (name, body)),
        ]

    def failed(error, **more):
        return event("loadingFailed", errorText=f"net::{error}", **more)

    def hop(status, method):
        return sent(method, f"{url}/next", redirectResponse={"url": url, "status": status})

    rest, statuses = {
        "ok": (answered(200), [200]),
        "refused": (answered(422), [422]),
        "envelope": (answered(200, b'{"ok":false}'), [200]),
        "no-content": ([answered(204)[0], failed("ERR_ABORTED")], [204]),
        "redirect": ([hop(303, "GET"), *answered(200)], [303, 200]),
        "resent": ([hop(307, "POST"), *answered(500)], [307, 500]),
        "cors": ([failed("ERR_FAILED", corsErrorStatus={"corsError": "MissingAllowOriginHeader"})], [422]),
        "keepalive": ([], [500]),
        "aborted": ([failed("ERR_ABORTED")], []),
        "dropped": ([failed("ERR_EMPTY_RESPONSE")], []),
        "unanswered": ([], []),
    }[kind]
    on_wire = [[event("responseReceivedExtraInfo", statusCode=status)] for status in statuses]
    return [[sent(), *rest], [event("requestWillBeSentExtraInfo")], *on_wire]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(sorted(KINDS)), min_size=1, max_size=6), st.randoms(use_true_random=False))
def test_any_legal_ordering_or_duplication_gives_each_write_one_right_last_word(kinds, random):
    lanes = [lane for number, kind in enumerate(kinds) for lane in script(f"w{number}", kind)]
    engine = Engine(Settings())
    translator = Translator(engine)
    found, delivered = [], []
    while lanes:
        repeats = delivered and random.random() < 0.3
        method, params = random.choice(delivered) if repeats else random.choice(lanes).pop(0)
        lanes = [lane for lane in lanes if lane]
        delivered.append((method, params))
        told = (
            [events.ReplyBody(*params)]
            if method == "body"
            else translator.translate(method, "s", json.dumps(params))
        )
        for each in told:
            found += engine.feed(each)
    found += engine.feed(events.End(translator.now, "watch ended"))

    assert not [each for each in found if isinstance(each, outputs.RuleFailed | outputs.Gap)]
    last_words = {each.number: each for each in found if isinstance(each, outputs.Write)}.values()
    assert Counter(
        (write.sent.url, write.judgement.reason.code, write.attempt_count) for write in last_words
    ) == Counter((f"{SITE}/w{number}", KINDS[kind], 1) for number, kind in enumerate(kinds))
