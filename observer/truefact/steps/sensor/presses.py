"""Following each press until its ruling stands, and recording those that earn a record."""

from collections.abc import Awaitable, Callable

import trio

from truefact.log.records import Record
from truefact.steps.sensor.episode import Episode
from truefact.steps.sensor.records import Records
from truefact.steps.sensor.sockets import UnjudgedSockets
from truefact.steps.sensor.tabs import Tabs
from truefact_rules.base.verdict import Verdict
from truefact_rules.page.account import account_for
from truefact_rules.page.presses import (
    ControlKind,
    LastSend,
    Press,
    PressRuling,
    judge_press,
    prompted_frames,
)

Spawn = Callable[[Callable[[], Awaitable[None]]], None]

_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S = 0.05, 0.4
_NEVER_WRITES = (ControlKind.FIELD, ControlKind.OPENER, ControlKind.OTHER)


class Presses:
    def __init__(self, tabs: Tabs, records: Records, sockets: UnjudgedSockets, spawn: Spawn) -> None:
        self._tabs, self._records, self._sockets, self._spawn = tabs, records, sockets, spawn
        self.followed: list[Episode] = []

    def stir(self, episode: Episode) -> None:
        """There is news of it."""
        may_matter = episode.frames or episode.moment.control not in (
            *_NEVER_WRITES,
            ControlKind.LINK,
            ControlKind.TOGGLE,
        )
        submits = any(each.submits for each in episode.inputs)
        if (may_matter or submits) and not episode.is_recorded and episode not in self.followed:
            self.followed.append(episode)
            self._spawn(lambda: self._follow(episode))

    def cut(self, episode: Episode) -> None:
        """What is known already is recorded at once, ahead of whatever corrects it."""
        episode.is_cut = True
        press = self._tabs.press(episode)
        account = account_for(press.scene)
        if account.own_writes() or account.open_writes():
            episode.legacy = LastSend(episode.moment.form, episode.moment.began)
        if episode in self.followed:
            ruling = judge_press(press)
            if ruling.frame or (ruling.judgement and ruling.judgement.verdict is Verdict.DID_NOT_LAND):
                self._conclude(episode, press, ruling, None)
            elif ruling.judgement is None:
                self._account_for_frames(press)

    async def look_once_more(self, episode: Episode) -> None:
        await episode.look(self._tabs.reader)
        await self._finish(episode)

    def conclude_all(self) -> None:
        for episode in list(self.followed):
            press = self._tabs.press(episode)
            self._conclude(episode, press, judge_press(press), None)

    async def _follow(self, episode: Episode) -> None:
        pause = _SHORTEST_PAUSE_S
        while episode in self.followed:
            looked = episode.now()
            if episode.moment.control not in _NEVER_WRITES or any(each.submits for each in episode.inputs):
                await episode.look(self._tabs.reader)
            if looked >= judge_press(self._tabs.press(episode)).due:
                await self._finish(episode)
                return
            await trio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_S)

    async def _finish(self, episode: Episode) -> None:
        press = self._tabs.press(episode)
        ruling = judge_press(press)
        is_shown = self._earns_a_record(press, ruling) and not episode.is_cut
        self._conclude(episode, press, ruling, await self._tabs.photograph(episode.tab) if is_shown else None)

    def _earns_a_record(self, press: Press, ruling: PressRuling) -> bool:
        return bool(ruling.judgement) and (
            not ruling.only_to_correct or self._records.has_refusal(press.moment.form)
        )

    def _conclude(self, episode: Episode, press: Press, ruling: PressRuling, picture: Record | None) -> None:
        if episode not in self.followed:
            return
        self.followed.remove(episode)
        if ruling.frame and ruling.judgement:
            self._sockets.account_for(ruling.frame, by_a_press=True)
            is_open = episode.is_cut and ruling.judgement.verdict is Verdict.INCONCLUSIVE
            episode.legacy = LastSend(episode.moment.form, ruling.frame.began, is_open)
        else:
            self._account_for_frames(press)
        if self._earns_a_record(press, ruling):
            episode.is_recorded = True
            self._records.press(press, ruling, picture)

    def _account_for_frames(self, press: Press) -> None:
        for frame in prompted_frames(press, account_for(press.scene)):
            if press.moment.control in (ControlKind.OTHER, ControlKind.TOGGLE):
                self._sockets.miss(frame)
            elif press.moment.control is ControlKind.FIELD:
                self._sockets.account_for(frame, by_a_press=False)
