"""Real Streamlit and NiceGUI. What each app stored is the truth."""

import subprocess
from contextlib import contextmanager

import pytest

from fixtures.adapters.environments import ROOT, offline, python_of
from tests.support.commands import free_port, wait_until
from truefact.chrome.endpoint import is_listening

pytestmark = pytest.mark.framework

APPS = ROOT / "fixtures" / "adapters"


@contextmanager
def serving(name, truth):
    port = free_port()
    streamlit = ["-m", "streamlit", "run", APPS / "streamlit_app.py", f"--server.port={port}"]
    streamlit += [
        "--server.address=127.0.0.1",
        "--server.headless=true",
        "--server.fileWatcherType=none",
        "--",
    ]
    start = streamlit if name == "streamlit" else [APPS / "nicegui_app.py", str(port)]
    # NiceGUI takes pytest's variable to mean that its own test plugin is running.
    env = {key: value for key, value in offline(truth.parent).items() if not key.startswith("PYTEST")}
    with subprocess.Popen([python_of("socket-apps"), *start, truth], cwd=truth.parent, env=env) as server:
        try:
            wait_until(lambda: is_listening(port) or server.poll() is not None, name, timeout=300)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.mark.parametrize("name", ["streamlit", "nicegui"])
def test_a_press_that_sent_a_frame_is_judged_by_what_the_page_then_shows(
    name, start_watch, context, tmp_path
):
    def press(button):
        count = len(watch.records("write"))
        page.get_by_role("button", name=button).click()
        return watch.until(lambda: watch.records("write")[count:])[0]

    truth = tmp_path / "truth"
    with serving(name, truth) as url:
        watch = start_watch("--page")
        page = context.new_page()
        page.goto(url)
        page.get_by_role("button", name="Crash").wait_for(timeout=180_000)
        empty = press("Save")
        page.get_by_label("Note").fill("milk")
        saved, silent, slow, counted, crashed = map(press, ["Save", "Silent", "Slow", "Count", "Crash"])
        watch.stop()

    assert truth.read_text().split() == ["milk", "silent", "slow", "count"]
    verdicts = [each["verdict"] for each in (empty, saved, silent, slow, counted)]
    assert verdicts == ["did-not-land", "landed", "inconclusive", "landed", "landed"], watch.out
    assert crashed["verdict"] != "landed"
    assert saved["corrects"] == empty["seq"] and "Slow note saved" in slow["why"]
    assert saved["evidence"]["network"]["method"] == "WS"
    assert len(watch.records("write")) == 6 and watch.records("gap") == []
