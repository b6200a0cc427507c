"""Pages in the manner of LiveView: each event goes out as a frame, and HTML comes back."""

import pytest

from fixtures.adapters.socket_server import echo_socket

PAGE = """<!doctype html><h1>Notes</h1><div id=view>{view}</div>
<script>
const socket = new WebSocket("{url}"), say = (text) => socket.send(text);
socket.onmessage = (message) => view.innerHTML = message.data;
</script>"""


@pytest.fixture(scope="module")
def port():
    with echo_socket() as listening:
        yield listening


@pytest.fixture
def show(context, site, port, request):
    def show(view):
        page = context.new_page()
        url = f"ws://127.0.0.1:{port}/{request.node.originalname[-12:]}"
        page.goto(site.page("/live", PAGE.format(view=view, url=url)))
        page.wait_for_function("socket.readyState === 1")
        return page

    return show


def test_a_link_that_leads_nowhere_is_a_press_and_a_row_that_goes_is_its_answer(show, sensed):
    page = show("""<ul><li>Milk <a href=# onclick="say('echo <ul></ul>'); return false">Delete</a></ul>""")
    page.click("a")
    page.wait_for_selector("li", state="detached")
    page.click("h1")

    assert sensed.told(1) == [('click link "Delete"', "page-changed")]


def test_enter_is_a_press(show, sensed):
    answer = "echo <p role=alert class=error>Could not save"
    page = show(f"""<input aria-label=Note onkeydown="event.key === 'Enter' && say('{answer}')">""")
    page.press("input", "Enter")

    assert sensed.told(1) == [('press Enter in field "Note"', "page-error")]


def test_the_shortcut_that_saves_and_a_checkbox_are_presses(show, sensed):
    page = show(
        """<input aria-label=Note onkeydown="event.key === 's' && say('echo ' + next.innerHTML)">
        <template id=next><p role=status>Saved</p><input type=checkbox aria-label=Done
        onchange="say('echo <p role=alert class=error>Could not save')"></template>"""
    )
    page.press("input", "Control+s")
    page.click("[type=checkbox]")

    assert sensed.told(2) == [
        ('press Ctrl+S in field "Note"', "page-confirmed"),
        ('click field "Done"', "page-error"),
    ]


def test_a_banner_that_did_not_wait_for_the_server_confirms_nothing(show, sensed):
    page = show(
        """<button onclick="say('save'); said.textContent = 'Saved'">Save</button><p id=said role=status>"""
    )
    page.click("button")
    page.click("h1")

    (record,) = sensed.records(1)
    assert record["verdict"] == "inconclusive" and record["evidence"]["page"]["treeAdded"] == [
        "status: Saved"
    ]


def test_a_frame_from_something_that_is_no_button_leaves_a_gap(show, sensed):
    show("""<input type=checkbox onchange="say('tick')">""").click("input")

    assert sensed.told(1) == [(None, "socket-not-judged")]


def test_typing_that_no_press_follows_leaves_a_gap_at_the_end(show, start_watch):
    watch = start_watch("--page")
    page = show(
        """<button onclick="say('echo <p role=status>Saved</p><textarea oninput=say(value)>')">New</button>"""
    )
    page.click("button")
    watch.write('"New"')
    page.fill("textarea", "milk")
    watch.stop()

    assert [each["reason"] for each in watch.records()[1:-1]] == ["page-confirmed", "socket-not-judged"]
