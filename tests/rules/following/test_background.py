import pytest
from msgspec.structs import replace

from tests.support.traffic import PAGE, Traffic
from truefact_rules.traffic import events
from truefact_rules.traffic.events import Trigger, Witness

NOTE = {"title": "Quarterly plan"}
ROW = {"row": 4}


def opened(witness=Witness.INPUTS, url="/app", **options):
    traffic = Traffic(witness=witness)
    traffic.visit(url, click=False, **options)
    return traffic


def in_use():
    """A page that has long finished starting."""
    traffic = opened()
    traffic.wait(30)
    return traffic


@pytest.mark.parametrize(
    ("witness", "after", "url", "options", "kind"),
    [
        (Witness.INPUTS, 0.1, "/api/seats", {"body": ROW}, "start-up"),
        (Witness.INPUTS, 0.1, "/api/notes", {"body": NOTE}, "start-up"),
        (Witness.INPUTS, 0.1, "/api/seats", {"body": ROW, "click": True}, "start-up"),
        (Witness.INPUTS, 0.1, "/api/notes", {"body": NOTE, "click": True}, "write"),
        (Witness.INPUTS, 0.1, "/api/seats", {"body": ROW, "trigger": Trigger.DRIVER}, "write"),
        (Witness.INPUTS, 0.1, "/api/seats", {"body": ROW, "source": replace(PAGE, is_worker=True)}, "write"),
        (Witness.INPUTS, 8, "/api/seats", {"body": {"since": 4}}, "poll"),
        (Witness.INPUTS, 2, "/api/seats", {"body": {}}, "write"),
        (Witness.INPUTS, 8, "/api/seats", {"body": ROW}, "write"),
        (Witness.INPUTS, 8, "/api/notes", {"body": NOTE}, "write"),
        (Witness.GESTURES, 0.1, "/api/seats", {"body": ROW}, "start-up"),
        (Witness.GESTURES, 3, "/api/seats", {"body": ROW}, "write"),
        (Witness.GESTURES, 0.1, "/api/seats", {"body": ROW, "click": True}, "write"),
        (Witness.ROBOT, 0.1, "/api/seats", {"body": ROW}, "write"),
        (Witness.ROBOT, 0.1, "/api/seats", {"body": ROW, "trigger": Trigger.LOADING}, "start-up"),
        (Witness.ROBOT, 0.1, "/api/session", {"body": {"user": "ann", "password": "p"}}, "write"),
    ],
)
def test_a_call_on_a_page_that_nobody_has_touched(witness, after, url, options, kind):
    traffic = opened(witness)
    traffic.wait(after)
    traffic.post(url, **{"click": False, **options})
    assert traffic.kinds() == [kind]


@pytest.mark.parametrize(
    ("body", "after", "kind"), [(ROW, 1, "start-up"), (ROW, 4, "write"), (NOTE, 1, "write")]
)
def test_in_a_persons_capture_start_up_lasts_while_scripts_arrive(body, after, kind):
    traffic = opened(Witness.PERSON)
    for number in range(3):
        traffic.wait(2)
        traffic.feed(events.Fetched("s", traffic.now, f"https://shop.test/{number}.js", PAGE, is_script=True))
    traffic.wait(after)
    traffic.post("/api/seats", body=body, click=False)
    assert traffic.kinds() == [kind]


@pytest.mark.parametrize("told_late", [False, True])
def test_a_scripts_click_is_a_users_action_even_as_the_page_starts(told_late):
    traffic = opened()
    clicked_at = traffic.now
    if not told_late:
        traffic.act()
    traffic.post("/api/seats", 500, ROW, click=False)
    traffic.feed(events.UserActed("tab", clicked_at, 0.05))
    assert traffic.last_words() == [("write", "/api/seats", "did-not-land")]


def test_a_known_poll_stays_the_pages_when_a_click_comes_just_before_it():
    traffic = opened()
    for number in range(4):
        if number == 2:
            traffic.act()
        traffic.post("/api/inbox", 501, {"since": number}, click=number >= 2)
        traffic.wait(2)
    assert traffic.kinds() == ["start-up", "poll", "poll", "poll"]


@pytest.mark.parametrize(
    ("body", "status", "kinds"),
    [
        (lambda n: {"since": n}, 200, ["poll"] * 4),
        (lambda n: {"box": 1}, 200, ["poll"] * 4),
        (lambda n: {}, 501, ["poll"] * 3),
        (lambda n: {"sku": n}, 200, ["write"] * 4),
        (lambda n: NOTE, 503, ["write"]),
    ],
    ids=["cursor", "copies", "failing", "new-content", "retried-save"],
)
def test_calls_that_begin_after_a_click_and_go_on_by_themselves(body, status, kinds):
    traffic = in_use()
    traffic.act()
    for number in range(4):
        traffic.wait(2)
        traffic.post("/api/inbox", status, body(number), click=number < 2)
    assert traffic.kinds() == kinds


@pytest.mark.parametrize(("rests", "kind"), [((1, 1, 1, 1), "poll"), ((1, 1.3, 1, 1.3), "write")])
def test_a_poll_that_rests_after_each_reply_keeps_its_beat_on_a_slow_server(rests, kind):
    traffic = opened(Witness.ROBOT)
    traffic.wait(30)
    for number, rest in enumerate(rests):
        traffic.wait(rest)
        request_id = traffic.begin("/api/inbox", {"since": number}, click=False)
        traffic.wait(0.05 if number % 2 else 1)
        traffic.answer(request_id, 200, b"{}")
    assert set(traffic.kinds()) == {kind}


def test_a_button_pressed_in_step_is_no_poll():
    traffic = in_use()
    for _ in range(5):
        traffic.act()
        traffic.post("/api/counter", body={})
        traffic.wait(1)
    assert traffic.kinds() == ["write"] * 5


@pytest.mark.parametrize(
    ("url", "options", "typing", "kind"),
    [
        ("/api/heartbeat", {}, False, "presence"),
        ("/api/rooms/4/typing", {"body": {"typing": True}}, True, "presence"),
        ("/api/prefs", {"method": "PUT", "body": {"sidebarCollapsed": True}}, False, "view-state"),
        ("/api/ui-state", {"body": {"anything": 1}}, False, "view-state"),
        ("/api/prefs", {"method": "PUT", "body": {"newsletter": True}}, False, "write"),
        ("/api/boards/4/layout", {"method": "PUT", "body": {"cards": [2, 1]}}, False, "write"),
        ("/api/check-username", {"body": {"username": "an"}, "status": 422}, True, "write"),
        ("/api/todos/4/check", {"body": {}, "says": {"ok": True}}, False, "write"),
        ("/api/search", {"body": {"q": "te"}, "says": []}, True, "look-up"),
        ("/api/search", {"body": {"q": "te"}, "status": 500}, False, "write"),
        ("/api/todos", {"body": {"text": "tea"}, "says": [{"text": "tea"}]}, True, "write"),
        ("/api/drafts", {"body": {"text": "te"}}, True, "write"),
        ("/api/suggestions", {"body": {"text": "te"}, "says": ["tea"]}, True, "look-up"),
        ("/api/suggestions", {"body": {"text": "Add a dark mode"}, "status": 201}, False, "write"),
    ],
)
def test_a_call_that_an_input_sends(url, options, typing, kind):
    traffic = in_use()
    traffic.act(typing=typing)
    traffic.post(url, **options)
    assert traffic.kinds() == [kind]


@pytest.mark.parametrize(
    ("page", "url", "body", "status", "said"),
    [
        ("/signin?token=a81f0c", "/api/session", {"token": "a81f0c"}, 401, ("write", "did-not-land")),
        ("/pay/return?ref=7", "/api/payments/confirm", {}, 500, ("write", "inconclusive")),
        ("/verify?token=a81f0c", "/api/verify", {"token": "a81f0c"}, 200, ("write", "landed")),
        ("/orders?page=2", "/api/seats", ROW, 500, ("start-up", "did-not-land")),
        ("/pay/return?ref=7", "/api/bootstrap", {}, 500, ("start-up", "did-not-land")),
    ],
)
def test_a_page_may_finish_as_it_loads_what_the_user_began(page, url, body, status, said):
    traffic = opened(url=page)
    traffic.post(url, status, body, click=False)
    assert [(kind, verdict) for kind, _, verdict in traffic.last_words()] == [said]


@pytest.mark.parametrize(
    ("url", "status", "said"),
    [
        ("/api/seats", 500, ("start-up", "did-not-land")),
        ("/api/orders/create", 500, ("write", "inconclusive")),
        ("/api/seats", 200, ("start-up", "landed")),
        ("/api/seats", 501, ("start-up", "did-not-land")),
        ("/api/init", 500, ("start-up", "did-not-land")),
    ],
)
def test_a_failure_as_the_page_that_a_click_led_to_loads(url, status, said):
    traffic = in_use()
    traffic.act()
    traffic.visit("/thanks")
    traffic.post(url, status, ROW, click=False)
    assert [(kind, verdict) for kind, _, verdict in traffic.last_words()] == [said]


@pytest.mark.parametrize(
    ("url", "body", "status", "outcome"),
    [
        ("/api/drafts", {"text": "Dear Ann"}, 403, "denied"),
        ("/api/drafts", {"text": "Dear Ann"}, 204, "accepted"),
        ("/api/seats", ROW, 500, "beacon"),
        ("/api/seats", ROW, 204, "beacon"),
        ("/api/events", {"name": "", "a": 1}, 500, "beacon"),
        ("/b", {"event": "leave", "href": "/"}, 404, "beacon"),
    ],
)
def test_a_beacon_is_a_write_only_when_it_saves_something(url, body, status, outcome):
    traffic = Traffic()
    traffic.post(url, status, body, kind="Ping")
    assert traffic.reasons() + traffic.excluded == [outcome]


def test_nobody_waits_for_a_long_poll():
    traffic = opened()
    traffic.begin("/api/inbox", {"since": 1}, click=False)
    traffic.wait(1)
    traffic.act()
    traffic.begin("/api/notes", NOTE)
    assert [sent.url for sent in traffic.engine.in_flight()] == ["https://shop.test/api/notes"]


@pytest.mark.parametrize(
    ("url", "body", "verdict"),
    [
        ("/api/setReviewState", {"state": 2}, "did-not-land"),
        ("/api/presence", {"pupil": 4, "present": True}, "inconclusive"),
        ("/api/logs", {"message": "Watered the plants"}, "did-not-land"),
        ("/api/ui-state", {"anything": 1}, "inconclusive"),
        ("/api/search", {"q": "te"}, "inconclusive"),
        ("/api/events", {"event": "click", "referrer": "/"}, "inconclusive"),
    ],
)
def test_no_name_hides_a_failed_call_that_a_press_sent(url, body, verdict):
    traffic = in_use()
    traffic.act()
    traffic.post(url, 500, body)
    assert traffic.last_words() == [("write", url, verdict)]


def test_a_put_that_fails_while_the_page_loads_is_inconclusive():
    traffic = opened()
    traffic.post("/api/notes/4", 500, ROW, method="PUT", click=False)
    assert traffic.reasons() == ["failed-on-arrival"]


@pytest.mark.parametrize("is_loading", [True, False])
def test_a_long_poll_that_answers_501_from_the_start_is_the_pages_own(is_loading):
    traffic = opened() if is_loading else in_use()
    for pause in (0.1, 1, 2, 4, 8):
        traffic.wait(pause)
        traffic.post("/bus/listen", 501, {"/latest": 0, "/new": 12}, click=False)
    assert "write" not in traffic.kinds()
