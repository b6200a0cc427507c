"""What watch asks of a page that is too large for a snapshot."""

from tests.support.commands import last_words, wait_until
from tests.support.pages import api
from tests.support.relay import Relay
from truefact.watch.page.looks import LARGE_ELEMENTS

PAGE = f"""<!doctype html><link rel=stylesheet href="{api("sheet")}">
<style>.x1 {{position: fixed; top: 0}} .x2 {{display: none}}</style>
<div><button id=go>Go</button><input type=password name=word value=PLANTED placeholder=Word>
<div id=slot></div><ul>{"<li>Row" * LARGE_ELEMENTS}</ul></div>
<script>go.onclick = async () => {{
  await fetch("{api("large", hold=1, status=204)}", {{method: "POST", body: '{{"title":"Milk"}}'}});
  slot.innerHTML = "<p class=x1>Could not save PLANTED<b class=x2>!</b>";
}}</script>"""


def test_an_unnamed_toast_is_read_with_no_snapshot_and_no_second_fetch_of_a_sheet(
    spawn_watch, chrome, page, site
):
    page.goto(site.page("/large", PAGE))
    with Relay(chrome.port) as relay:
        watch = spawn_watch("--port", relay.port, "--keep-messages").attached()
        page.click("#go")
        site.wait_for("large")
        wait_until(lambda: "DOM.getNodesForSubtreeByStyle" in relay.commands())
        site.release("large")
        watch.until(lambda: any(each.get("reason") == "page-error" for each in watch.records()))
        watch.stop()
    message = last_words(watch.records())[-1]["evidence"]["network"]["message"]
    assert message.startswith("Could not save") and "PLANTED" not in message and "!" not in message
    assert not {"DOMSnapshot.captureSnapshot", "CSS.enable"} & relay.commands()
