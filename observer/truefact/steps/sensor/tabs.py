"""Each tab's latest episodes, and the one that a request or an input belongs to."""

from collections import deque

from truefact.log.records import Record
from truefact.steps.page.reader import Reader
from truefact.steps.page.screenshots import Screenshots
from truefact.steps.page.traffic import Traffic
from truefact.steps.sensor.episode import Episode
from truefact.watch.observer import Observer
from truefact_rules.network.outputs import Sent
from truefact_rules.page.presses import Press
from truefact_rules.page.reading import TabReading

_KEPT = 32
_LONGEST_EPISODE_S = 30.0
_CLOCK_GRAIN_S = 0.002
_TRAILS_S = 0.05


class Tabs:
    def __init__(self, observer: Observer, screenshots: Screenshots | None) -> None:
        self.reader = Reader(observer)
        self.episodes: deque[Episode] = deque(maxlen=_KEPT)
        self._engine, self._screenshots = observer.engine, screenshots
        self._traffic = Traffic(observer)
        self._input_times: deque[float] = deque(maxlen=200)
        self.reader.on_input.append(lambda heard: self._input_times.append(heard.began))

    def latest(self, tab: str) -> Episode | None:
        return next((each for each in reversed(self.episodes) if each.tab == tab), None)

    def at(self, tab: str, time: float) -> Episode | None:
        """The last to begin before then, unless that was long before."""
        for episode in reversed(self.episodes):
            if episode.tab == tab and episode.moment.began <= time + _CLOCK_GRAIN_S:
                last = episode.inputs[-1].ended if episode.inputs else episode.moment.began
                return episode if time - last < _LONGEST_EPISODE_S else None
        return None

    def tab_of(self, sent: Sent) -> str:
        """A service worker's write is taken to come from the tab last used."""
        is_a_workers = sent.source.is_service_worker and self.episodes
        return self.episodes[-1].tab if is_a_workers else sent.source.tab

    def behind(self, sent: Sent) -> Episode | None:
        return self.at(self.tab_of(sent), sent.began)

    def press(self, episode: Episode) -> Press:
        unjudged = (*self._engine.in_flight(), *self._engine.awaiting_retry())
        return episode.press(
            self.reader,
            self._traffic.around(episode.tab, episode.moment.began - 0.005, episode.cut_at + _TRAILS_S),
            list(self._input_times),
            [sent for sent in unjudged if self.behind(sent) is episode],
        )

    async def look(self, tab: str) -> TabReading | None:
        episode = self.latest(tab)
        if episode and not episode.is_cut:
            return await episode.look(self.reader)
        return await self.reader.read(tab)

    async def photograph(self, tab: str) -> Record | None:
        return await self._screenshots.take(self.reader, tab) if self._screenshots else None
