"""Scope, the page's own calls, reads, retries and tickets: one tour in real Chromium, watched with no flags.

Each scene has a tab of its own, and its calls go to /api/SCENE/NAME.
"""

import json
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import pytest

from fixtures.log_builder import cli
from fixtures.traps.site import TrapSite
from tests.support.commands import Watch
from tests.support.pages import api
from truefact.chrome.launch import launch_chrome

YES, NO, UNSURE = "landed", "did-not-land", "inconclusive"
NOTE = {"title": "Quarterly plan"}
REFUSAL = '{"success":false}'
PRELUDE = """<!doctype html><link rel=icon href="data:,"><button id=go>Go</button><input id=box><script>
const post = (url, body, more) => fetch(url, {method: 'POST', body: JSON.stringify(body ?? {}), ...more})
  .then(reply => reply.text()).catch(() => '');
const pause = ms => new Promise(resolve => setTimeout(resolve, ms));
const end = () => { document.title = 'over' };
</script>"""


@dataclass
class Scene:
    """`script` calls `end()` when it is over. `{{NAME}}` in it stands for the URL of `calls[NAME]`."""

    script: str
    calls: dict[str, dict[str, Any]]
    expected: list[tuple[str, str, str]]
    """The last word on each call: "write" or a routine, its name, and its verdict."""
    act: str = "click"
    page: str = "shop.example.test/"
    gaps: list[str] = field(default_factory=list)
    in_har: bool = True
    """A HAR holds no inputs, and Playwright's holds no worker's calls or unfinished streams."""


def clicked(body, calls, expected, **options):
    return Scene(f"go.onclick = async () => {{ {body}; end() }}", calls, expected, **options)


def far(host, **trap):
    return {"host": host, "cors": 1, **trap}


SAVE = "await post({{save}}, " + json.dumps(NOTE) + ")"
SCENES = {
    "sibling": clicked(SAVE, {"save": far("api.example.test", status=500)}, [("write", "save", NO)]),
    "loopback": clicked(
        SAVE, {"save": far("127.0.0.1", status=422)}, [("write", "save", NO)], page="localhost/"
    ),
    "form-service": clicked(SAVE, {"save": far("forms.test")}, [("write", "save", YES)]),
    "credentials": clicked(
        "await post({{seats}}, {row: 4}, {headers: {apikey: 'k'}})",
        {"seats": far("gateway.test", status=409)},
        [("write", "seats", NO)],
    ),
    "tracker": clicked(
        SAVE + "; await post({{collect}}, {event: 'click', referrer: ''})",
        {"save": {}, "collect": far("thirdparty.test", status=500)},
        [("write", "save", YES)],
    ),
    "widget": clicked(
        "await post({{messages}}, {text: 'Hello there'})",
        {"messages": far("widget.helpco.test", status=500)},
        [("write", "messages", NO)],
    ),
    "dead-button": Scene(
        "const started = post({{hello}}, {screen: 'home'}); go.onclick = () => started.then(end)",
        {"hello": {}},
        [("start-up", "hello", YES)],
    ),
    "failing-poll": Scene(
        # A poll that went out in the very moment of the click would be the click's.
        "const first = post({{jobs}}); go.onclick = async () => { await first;"
        "for (let n = 0; n < 3; n++) { await pause(1000); await post({{jobs}}) } end() }",
        {"jobs": {"status": 501}},
        [("start-up", "jobs", NO), ("poll", "jobs", NO)],
        in_har=False,
    ),
    "poll-after-click": clicked(
        "for (let n = 0; n < 4; n++) { await pause(1000); await post({{inbox}}, {since: n}) }",
        {"inbox": {}},
        [("poll", "inbox", YES)],
    ),
    "presence": clicked(
        "await post({{presence}}); await post({{prefs}}, {sidebarCollapsed: true}, {method: 'PUT'})",
        {"presence": {"status": 503}, "prefs": {}},
        [("write", "presence", UNSURE), ("view-state", "prefs", YES)],
        in_har=False,
    ),
    "look-up": Scene(
        "box.oninput = () => post({{cities}}, {q: box.value}).then(end)",
        {"cities": {"body": '["Bergen"]'}},
        [("look-up", "cities", YES)],
        act="type",
        in_har=False,
    ),
    "reads": clicked(
        "await post({{products}}, {q: 'tea', page: 1}); await post({{report}}, {month: 3})",
        {"products": {"body": '{"results":[]}'}, "report": {"body": '{"rows":[[1]]}'}},
        [],
    ),
    "script-click": Scene(
        "go.onclick = () => post({{seats}}).then(end); setTimeout(() => go.click(), 2000)",
        {"seats": {"status": 500}},
        [("write", "seats", NO)],
        act="",
    ),
    "autosave": Scene(
        "box.oninput = () => pause(1800).then(() => post({{drafts}}, {text: box.value})).then(end)",
        {"drafts": {"status": 500}},
        [("write", "drafts", NO)],
        act="type",
    ),
    "worker": Scene(
        "const url = JSON.stringify(new URL({{notes}}, location).href);"
        "const code = `fetch(${url}, {method: 'POST', body: '{\"row\":1}'}).then(() => postMessage(1))`;"
        "new Worker(URL.createObjectURL(new Blob([code]))).onmessage = end",
        {"notes": {"status": 500}},
        [("write", "notes", NO)],
        act="",
        in_har=False,
    ),
    "magic-link": Scene(
        "post({{sessions}}, {token: new URLSearchParams(location.search).get('token')}).then(end)",
        {"sessions": {"status": 410}},
        [("write", "sessions", NO)],
        act="",
        page="shop.example.test/?token=a81f0c2d",
    ),
    "names": clicked(
        "await post({{findOrCreateUser}}, {name: 'Ann'}); await post({{getTotals}}, {cart: 1})",
        {"findOrCreateUser": {"status": 500}, "getTotals": {"status": 500}},
        [("write", "findOrCreateUser", NO), ("write", "getTotals", UNSURE)],
    ),
    "beacons": clicked(
        "navigator.sendBeacon({{collect}}, 'e=click'); navigator.sendBeacon({{drafts}}, '{\"text\":\"a\"}');"
        "await post({{search}}, {q: 'a'}); await pause(300)",
        {"collect": {"status": 500}, "drafts": {"status": 422}, "search": {"body": "[]"}},
        [("write", "drafts", NO)],
    ),
    "overlap": clicked(
        "const both = [post({{save}}, {row: 1}), post({{save}}, {row: 1})]; await Promise.all(both)",
        {"save": {"status": "500,201", "hold": 1}},
        [("write", "save", NO), ("write", "save", YES)],
        act="release-two",
    ),
    "context-a": clicked("await post({{save}})", {"save": {"status": "500,201", "as": "shared"}}, []),
    "context-b": clicked("await post({{save}})", {"save": {"status": "500,201", "as": "shared"}}, []),
    "mended": clicked(
        "await post({{contacts}}, {name: 'Ann', email: 'ann'});"
        "await post({{contacts}}, {name: 'Ann', email: 'ann@example.test'})",
        {"contacts": {"status": "422,201"}},
        [("write", "contacts", NO), ("write", "contacts", YES)],
    ),
    "mock": clicked(SAVE, {"save": {}}, [("write", "save", UNSURE)], act="mock"),
    # Chrome keeps replies of this size whole, so reading them is no race.
    "large": clicked(
        "await post({{save}}, {row: 1}); await post({{refused}}, {row: 2})",
        {"save": {"size": 1100 << 10}, "refused": {"body": REFUSAL[:-1] + ',"log":"', "pad": 1100 << 10}},
        [("write", "save", UNSURE), ("write", "refused", NO)],
    ),
    "ticket-on-stream": clicked(
        "await post({{rows}}, {row: 1}); await post({{outcomes}}, null, {method: 'GET', body: null})",
        {
            "rows": {"body": '{"event_id":"e51c9a07"}'},
            "outcomes": {
                "type": "text/event-stream",
                "body": 'data: {"event_id":"e51c9a07","success":false}\n\n',
            },
        },
        [("write", "rows", NO)],
    ),
    "ticket-on-event-source": clicked(
        "await post({{rows}}, {row: 1}); const source = new EventSource({{outcomes}});"
        "await new Promise(heard => source.addEventListener('done', heard)); source.close()",
        {
            "rows": {"body": '{"ticket":"t-4471"}'},
            "outcomes": {"type": "text/event-stream", "body": 'event: done\ndata: {"ticket":"t-4471"}\n\n'},
        },
        [("write", "rows", YES)],
        in_har=False,
    ),
}


def open_scene(name, scene, context, site):
    script = scene.script
    for call, trap in scene.calls.items():
        trap = dict(trap)
        host, owner = trap.pop("host", ""), trap.pop("as", name)
        origin = f"http://{host}:{site.server_port}" if host else ""
        script = script.replace("{{" + call + "}}", json.dumps(origin + api(f"{owner}/{call}", **trap)))
    host, _, query = scene.page.partition("/")
    site.page(f"/{name}", f"{PRELUDE}<script>{script}</script>")
    page = context.new_page()
    if scene.act == "mock":
        page.route("**/api/**", lambda route: route.fulfill(json={"ok": True}))
    page.goto(f"http://{host}:{site.server_port}/{name}{query}")
    if scene.act == "type":
        page.fill("#box", "ber")
    elif scene.act:
        page.click("#go")
    if scene.act == "release-two":
        site.wait_for(f"{name}/save", 2)
        site.release(f"{name}/save")
    return page


def records_in(log):
    records = [json.loads(line) for line in log.read_bytes().splitlines()]
    superseded = {record.get("supersedes") for record in records}
    return [record for record in records if record["seq"] not in superseded]


def calls_of(name, records):
    calls = (each for each in records if each["kind"] in ("write", "background"))
    paths = ((each, urlsplit(each["evidence"]["network"]["url"]).path) for each in calls)
    said = [
        (each.get("routine", "write"), path.rpartition("/")[2], each["verdict"])
        for each, path in paths
        if path.startswith(f"/api/{name}/")
    ]
    return sorted(
        [*(each for each in said if each[0] == "write"), *{each for each in said if each[0] != "write"}]
    )


def gaps_of(name, records):
    return [each["reason"] for each in records if each["kind"] == "gap" and f"/{name}/" in json.dumps(each)]


@pytest.fixture(scope="module")
def tour(driver, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tour")
    with ExitStack() as stack:
        site = stack.enter_context(TrapSite())
        to_loopback = ["--host-resolver-rules=MAP *.test 127.0.0.1", "--no-proxy-server"]
        chrome = stack.enter_context(launch_chrome(arguments=to_loopback))
        browser = driver.connect_over_cdp(f"http://127.0.0.1:{chrome.port}")
        watch = Watch(folder / "run.jsonl", "--port", chrome.port).attached()
        stack.callback(watch.process.kill)
        first, second = browser.new_context(record_har_path=folder / "tour.har"), browser.new_context()
        pages = [
            open_scene(name, scene, second if name == "context-b" else first, site)
            for name, scene in SCENES.items()
        ]
        for page in pages:
            page.wait_for_function("document.title === 'over'", timeout=60_000)
        watch.stop()
        first.close()
    cli("replay", folder / "tour.har", "--jsonl", folder / "replayed.jsonl")
    return folder


@pytest.mark.parametrize("name", SCENES)
def test_watch_gives_each_call_to_whoever_made_it(tour, name):
    records, scene = records_in(tour / "run.jsonl"), SCENES[name]
    assert (calls_of(name, records), gaps_of(name, records)) == (sorted(scene.expected), scene.gaps)


@pytest.mark.parametrize("name", [name for name, scene in SCENES.items() if scene.in_har])
def test_replay_of_its_har_agrees(tour, name):
    records, scene = records_in(tour / "replayed.jsonl"), SCENES[name]
    assert (calls_of(name, records), gaps_of(name, records)) == (sorted(scene.expected), scene.gaps)


def test_one_contexts_success_does_not_hide_anothers_failure(tour):
    records = records_in(tour / "run.jsonl")
    assert calls_of("shared", records) == [("write", "save", NO), ("write", "save", YES)]
    assert not any(each.get("possibleDuplicate") for each in records if "/shared/" in each.get("action", ""))


def test_a_mended_form_corrects_its_failure(tour):
    failed, landed = (each for each in records_in(tour / "run.jsonl") if "/mended/" in each.get("action", ""))
    assert landed["corrects"] == failed["seq"]
