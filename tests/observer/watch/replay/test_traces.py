"""Playwright's traces, against what `watch` said of the same traffic."""

import io
import json
import zipfile
from pathlib import Path

import pytest

from tests.observer.watch.replay import tour
from tests.observer.watch.replay.test_real_captures import take_tour
from tests.support.commands import last_words
from tests.support.pages import api
from truefact.watch.replay import file

PAGE = """<!doctype html><link rel=icon href="data:,"><link rel=stylesheet href=/app.css><body>%s
<button id=go>Go</button><script>
const pause = ms => new Promise(resume => setTimeout(resume, ms));
const send = () => fetch(%s, {method: 'POST', body: '{"title":"Build failed again"}'}).then(r => r.text());
const add = markup => document.body.insertAdjacentHTML('beforeend', markup);
go.onclick = async () => { await pause(60); %s; add('<i id=done>.</i>') };
</script>"""
SHEET = ".toast { position: fixed; top: 9px } .bad { color: #d00 } .shut { display: none }"
ERROR = "<p class='toast bad'>Could not save the note</p>"
FAILED, LANDED = ("did-not-land", "page-error"), ("landed", "accepted")
SCRIPTS = {
    "toast": ("", f'await send(); add("{ERROR}")', 204, FAILED),
    "revealed": (
        "<p id=said class='shut bad'>The name is too long</p>",
        "await send(); said.classList.remove('shut')",
        204,
        ("inconclusive", "unclear-change"),
    ),
    "shadow": (
        "<div id=host></div>",
        "await send(); host.attachShadow({mode: 'open'}).innerHTML = '<p role=alert>Could not save</p>'",
        204,
        FAILED,
    ),
    "unseen": ("", f'await send(); add("<div class=shut>{ERROR}</div>")', 204, LANDED),
    "banner": ("<p role=alert class=error>Your last payment failed</p>", "await send()", 204, LANDED),
    "echo": ("", "await send(); add('<p role=status>Build failed again</p>')", 204, LANDED),
    "denied": ("", "await send()", 403, ("did-not-land", "denied")),
}


def said(records):
    return sorted((each["action"], each["verdict"], each["reason"]) for each in last_words(records))


def test_a_trace_gives_the_verdicts_that_watch_gave(replay, context, site, start_watch, tmp_path):
    watch = start_watch()
    context.tracing.start(snapshots=True, title="notes.py › saves")
    site.page("/app.css", SHEET, "text/css")
    for name, (markup, script, status, wanted) in SCRIPTS.items():
        page = context.new_page()
        trap = json.dumps(api(name, status=status, hold=1))
        page.goto(site.page(f"/{name}", PAGE % (markup, trap, script)))
        page.get_by_role("button", name="Go").click()
        site.wait_for(name)
        page.evaluate("pause(150)")
        site.release(name)
        page.wait_for_selector("#done")
        watch.until(lambda row=(f"POST /api/{name}", *wanted): row in said(watch.records()))

    page = context.new_page()
    site.page("/after", "<p role=alert class=alert-danger>Could not delete it</p>")
    page.goto(site.page("/list", f"<a href='{api('delete', status=302, to='/after')}'>Do</a>"))
    page.click("a")
    page.wait_for_selector("p")
    watch.write("delete")

    page = context.new_page()
    form = f"<form method=post action={api('note', status=204)}><input required><input type=password>"
    page.goto(site.page("/form", form + "<button>Go</button>"))
    page.click("button")
    watch.write("SUBMIT /form")
    page.fill("[required]", "milk")
    page.fill("[type=password]", "hunter-two")
    page.click("button", no_wait_after=True)
    watch.write("note")
    context.request.post(site.url + api("seed", status=500))
    context.tracing.stop(path=tmp_path / "trace.zip")
    watch.stop()

    replayed = replay(tmp_path / "trace.zip")
    assert said(replayed.records) == said(watch.records()) and len(said(replayed.records)) == len(SCRIPTS) + 3
    writes = {each["action"]: each for each in last_words(replayed.records)}
    assert {each["test"] for each in writes.values()} == {"notes.py › saves"}
    assert writes["POST /api/toast"]["step"].startswith(
        'click get_by_role("button", name="Go") (test_traces.py:'
    )
    assert writes["POST /api/note"]["corrects"] == writes["SUBMIT /form"]["seq"]
    assert "from notes.py › saves  click" in replayed.out
    assert "hunter" not in replayed.out + replayed.log.read_text()


def test_each_chunk_of_a_trace_has_its_own_writes_and_no_others(replay, context, tmp_path):
    paths = [path for path, _ in tour.VERDICTS if not path.startswith("/form/")]
    (tmp_path / "truefact.toml").write_text(
        "".join(f'[[rule]]\nurl = "{each}"\njudge = true\n' for each in paths)
    )
    context.tracing.start(snapshots=True)
    with tour.serving() as url:
        take_tour(page := context.new_page(), url)
        context.tracing.stop_chunk(path=tmp_path / "results" / "tour" / "trace.zip")
        context.tracing.start_chunk()
        page.evaluate("fetch('/api/deleted', {method: 'DELETE'}).then(() => {})")
        context.tracing.stop_chunk(path=tmp_path / "results" / "later.zip")
    (tmp_path / "results" / "download.zip").write_bytes(packed({"report.csv": "1"}))
    verdicts = {"tour": {}, "later": {}}
    for each in last_words(replay(tmp_path / "results").records):
        verdicts[each["test"]][each["action"].split()[1]] = each["verdict"]
    # Playwright leaves preflights out.
    assert verdicts["tour"] == dict(tour.VERDICTS) | {"/api/denied": "inconclusive"}
    assert verdicts["later"] == {"/api/deleted": "landed"}


def test_a_trace_without_snapshots_has_no_requests_and_says_so(replay, page, tmp_path):
    page.context.tracing.start()
    page.reload()
    page.context.tracing.stop(path=tmp_path / "trace.zip")
    replayed = replay(tmp_path / "trace.zip", "--strict")
    assert (replayed.status, replayed.gaps) == (1, ["trace-without-network"])


def packed(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return data.getvalue()


OPTIONS = json.dumps({"type": "context-options", "browserName": "chromium", "wallTime": 1.8e12}) + "\n"


@pytest.mark.parametrize(
    ("members", "problem"),
    [
        ({"trace.trace": OPTIONS + "{"}, "damaged at trace.trace, line 2"),
        ({"trace.trace": '{"type":"before"}'}, "does not open with the context's options"),
        ({"trace.trace": OPTIONS + '{"type":"before","startTime":1e99}'}, "out of range"),
        ({"trace.trace": OPTIONS, "trace.network": '{"type":"resource-snapshot","snapshot":1}'}, "line 1"),
        ({"trace.trace": OPTIONS, "trace.network": " " * (1 << 20)}, "holds over 1 MiB"),
        ({"trace.trace": OPTIONS, **dict.fromkeys(map(str, range(9)), "")}, "holds over 9 files"),
    ],
)
def test_a_trace_that_is_damaged_or_past_a_limit_is_refused(replay, monkeypatch, members, problem):
    monkeypatch.setattr(file, "MAX_BYTES", 1 << 20)
    monkeypatch.setattr(file, "MAX_MEMBERS", 9)
    replayed = replay(packed(members))
    assert (replayed.status, replayed.records) == (2, []) and problem in replayed.err


def test_a_snapshot_that_unfolds_without_end_is_passed_over(replay):
    def snapshot(number):
        html = ["P", {}, "x"] if not number else ["P", {}, *[[[1, int(number == 1)]]] * 9]
        frame = {"pageId": "page@1", "frameId": "f", "callId": str(number), "timestamp": number, "html": html}
        return json.dumps({"type": "frame-snapshot", "snapshot": frame}) + "\n"

    request = {"method": "PUT", "url": "https://shop.test/a"}
    entry = {"startedDateTime": "2027-01-15T08:00:01Z", "pageref": "page@1", "request": request}
    network = json.dumps({"type": "resource-snapshot", "snapshot": {**entry, "response": {"status": 204}}})
    replayed = replay(packed({"t.trace": OPTIONS + "".join(map(snapshot, range(30))), "t.network": network}))
    assert len(replayed.writes) == 1 and "has more than 50,000 nodes" in replayed.err


def test_a_trace_from_before_playwright_gave_its_clock_blames_the_click(replay):
    """@playwright/test 1.44.1 recorded it: a page that posts as it loads, then a click that gets a 500."""
    replayed = replay(Path(__file__).parents[4] / "fixtures/recordings/playwright-1.44-trace.zip")
    assert [(each["action"], each["verdict"], each["step"]) for each in replayed.writes] == [
        ("POST /api/notes", "did-not-land", "click locator('#save') (notes.spec.js:11)")
    ]
