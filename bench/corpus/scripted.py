"""The sources `scripted/APP`: the cases that each app's own `drive` goes through."""

from bench.apps import SCRIPTED_APPS, load
from bench.apps.browser import chromium
from bench.apps.harness import running
from bench.corpus.store import Source

NAMES = SCRIPTED_APPS


def record(name: str, source: Source) -> None:
    with chromium() as port, source.recording(port), running(name, port) as app:
        load(name).drive(app, app.page)
    source.cases += app.cases
