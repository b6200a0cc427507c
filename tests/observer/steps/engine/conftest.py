import pytest

from tests.support.commands import Watch


class Sensed:
    """The records that one test adds to the module's running watch."""

    def __init__(self, watch):
        self.watch = watch
        self._first = len(self._judged())

    def _judged(self):
        return [each for each in self.watch.records() if each["kind"] not in ("unjudged", "background")]

    def records(self, count=0):
        """Waits until there are that many."""
        self.watch.until(lambda: len(self._judged()) >= self._first + count)
        return self._judged()[self._first :]

    def told(self, count):
        return [(each.get("action"), each["reason"]) for each in self.records(count)]


@pytest.fixture(scope="module")
def sensor_options():
    return ()


@pytest.fixture(scope="module")
def running(chrome, tmp_path_factory, sensor_options):
    folder = tmp_path_factory.mktemp("watch")
    watch = Watch(folder / "run.jsonl", "--port", chrome.port, "--page", *sensor_options, cwd=folder)
    try:
        yield watch.attached()
        watch.stop()
    finally:
        watch.process.kill()


@pytest.fixture
def sensed(running):
    return Sensed(running)
