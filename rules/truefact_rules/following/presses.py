"""Following a press that has sent nothing, in case the browser or the page refused a form.

Chrome tells that there was a click, but not on what, so the observer is asked. Chrome does not report a click
whose handlers take under a microsecond, so a quick release of the pointer is looked into as well.
"""

import math

from truefact_rules.base.evidence import Evidence
from truefact_rules.base.timers import Timers
from truefact_rules.base.urls import origin_of
from truefact_rules.following.answers import BURST_S, Answers
from truefact_rules.following.calls import Calls
from truefact_rules.page.refusals import SEND_S, Unsent, read_unsent
from truefact_rules.traffic import events
from truefact_rules.traffic.outputs import Emit, Sent, WantLook, WantPress

_SAME_PRESS_S = 0.05
_QUICK_RELEASE_S = 0.25
_AFTERMATH = ("blur", "focusout", "change", "keyup")


class Presses:
    """The latest in each tab."""

    def __init__(self, timers: Timers, calls: Calls, answers: Answers, emit: Emit) -> None:
        self.is_on = True
        self._timers, self._calls, self._answers, self._emit = timers, calls, answers, emit
        self._open: dict[str, Unsent] = {}
        self._parted = self._went_down = self._pressed = -math.inf

    def part(self) -> None:
        """A press after this is no second click on what was sent before it."""
        self._parted = self._timers.now

    def hear(self, event: events.Event) -> None:
        match event:
            case events.UserActed() if self.is_on and event.source:
                self._on_input(event)
            case _ if not self._open:
                pass
            case events.PressFound():
                self._on_found(event)
            case events.RequestSent(request=request) if request.method in events.READ_METHODS:
                self._on_read(event.source, navigates=request.resource_type == "Document")
            case events.Fetched():
                self._on_read(event.source, navigates=False)
            case events.RequestSent() | events.SocketFrame(sent=True):
                # A form may be sent to a new tab.
                for tab in list(self._open) if event.source.is_popup else [event.source.tab]:
                    self._open.pop(tab, None)
            case events.DialogOpened(kind="alert") if press := self._open.get(event.target):
                press.alert = event.text
            case events.DialogOpened():
                self._open.pop(event.target, None)  # The user was asked, and may have said no.
            case events.TargetGone():
                self._judge(event.target)
            case events.End():
                self.judge_all()

    def driver_clicked(self, source: events.Source, since: float, time: float) -> None:
        """Chrome reports no click at all on a page that listens for none."""
        if self.is_on and self._pressed < since:
            self._begin(events.UserActed(source.tab, time), source, is_release=True)

    def seem_refused(self) -> list[Sent]:
        return [press.sent for tab, press in self._open.items() if self._read(tab, press)]

    def judge_all(self) -> None:
        for tab in list(self._open):
            self._judge(tab)

    def _on_input(self, heard: events.UserActed) -> None:
        press, is_press = self._open.get(heard.tab), heard.event in ("click", "submit")
        self._pressed = heard.time if is_press else self._pressed
        if heard.event in ("pointerdown", "mousedown"):
            self._went_down = heard.time + heard.lasted
        within = SEND_S if heard.event == "submit" else _SAME_PRESS_S
        if press and heard.time - press.sent.began < within and not (is_press and press.is_release):
            press.was_handled |= heard.event == "submit"
            return
        if press and heard.event not in _AFTERMATH and not (is_press and press.is_release):
            press.is_over = True
            if press.is_found:
                self._judge(heard.tab)
        is_release = (
            heard.event in ("pointerup", "mouseup") and heard.time - self._went_down < _QUICK_RELEASE_S
        )
        if (is_press or is_release) and heard.source and origin_of(heard.source.page_url):
            self._begin(heard, heard.source, is_release=is_release)

    def _begin(self, heard: events.UserActed, source: events.Source, *, is_release: bool) -> None:
        self._open.pop(heard.tab, None)
        self._pressed = heard.time
        page, now = self._answers.page_of(heard.tab), self._timers.now
        # A second click on a form that is being sent meets the page's own guard against one.
        sending = (each for each in page.awaited if each.began.time > self._parted)
        if any(
            now < each.began.time + BURST_S or now < min(each.answered.time, each.until) for each in sending
        ):
            return
        sent = Sent(method="SUBMIT", url=source.page_url, began=heard.time, source=source, user_action=True)
        before = page.sightings.look if page.sightings.has_seen_document else None
        self._open[heard.tab] = Unsent(sent, before, is_release, was_handled=heard.event == "submit")
        self._emit(WantPress(heard.tab, heard.time, is_release))

    def _on_found(self, found: events.PressFound) -> None:
        if not (press := self._open.get(found.tab)) or press.sent.began != found.began:
            return
        press.is_button, press.is_invalid = found.is_button, found.is_invalid
        press.submits = found.submits or (press.was_handled and found.is_in_form)
        if not (press.is_button or press.submits):
            del self._open[found.tab]
        elif press.is_over:
            self._judge(found.tab)
        else:  # The wait starts only now, since a busy page may be slow to say what was pressed.
            press.is_found = True
            self._emit(WantLook(found.tab, SEND_S * press.submits))
            self._timers.after(SEND_S, self._on_due, (found.tab, found.began))

    def _on_read(self, source: events.Source, *, navigates: bool) -> None:
        if navigates:
            self._open.pop(source.tab, None)
        elif press := self._open.get(source.tab):
            press.has_read = True

    def _on_due(self, key: tuple[str, float]) -> None:
        tab, began = key
        if tab in self._open and self._open[tab].sent.began == began:
            self._judge(tab)

    def _judge(self, tab: str) -> None:
        if (press := self._open.pop(tab, None)) and (evidence := self._read(tab, press)):
            sent = press.sent
            self._calls.adopt(sent, f"press/{sent.began}", (), [evidence], sent.began, None)

    def _read(self, tab: str, press: Unsent) -> Evidence | None:
        sightings = self._answers.page_of(tab).sightings
        is_fresh = press.is_found and (
            sightings.look is not press.before or sightings.looked.time > press.sent.began + _SAME_PRESS_S
        )
        return read_unsent(press, sightings.look if is_fresh else None)
