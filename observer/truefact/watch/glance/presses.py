"""Following a press that has sent nothing, in case the page refused a form.

Chrome tells that there was a click, but not on what. The pointer is still there, so a selector can.
A click whose handlers take under a microsecond is not told at all, so a quick release stands in for it.
"""

import math

import trio

from truefact.chrome.commands import raw
from truefact.chrome.connection import CdpError
from truefact.watch.glance.deeds import Deeds
from truefact.watch.glance.looks import Looks
from truefact_rules.base.urls import origin_of
from truefact_rules.base.verdict import Judgement
from truefact_rules.network import events
from truefact_rules.network.outputs import Attempt, Sent
from truefact_rules.page.refusals import SEND_S, Unsent, judge_unsent
from truefact_rules.page.snapshot import Look

BURST_S = 0.3
_SAME_PRESS_S = 0.05
_QUICK_RELEASE_S = 0.25
_AFTERMATH = ("blur", "focusout", "change", "keyup")
_SUBMIT = ":is(button:not([type=button],[type=reset]),input[type=submit]):hover:not([aria-haspopup])"
_FORM = "form:not(search *,[role=search],[role=search] *,[method=dialog],:has([type=search]))"
_SELECTORS = (
    "body:has(input,textarea,select) :is(button,[role=button],[type=button]):hover:not([aria-expanded])",
    f"{_FORM} {_SUBMIT}",
    f"{_FORM}:not([novalidate]):has({_SUBMIT}:not([formnovalidate])) :user-invalid",
    f"{_FORM}:focus-within",
)
# As it refuses a form, the browser moves the focus from the button to the field at fault.
_JUST_REFUSED = f"{_FORM}:not([novalidate]):has({_SUBMIT}:enabled:not([formnovalidate])) :user-invalid:focus"


class UnsentPress:
    def __init__(self, press: Unsent, page: Looks) -> None:
        self.press, self._page = press, page
        self.is_judged = trio.Event()
        self._after: Look | None = None
        self._is_void = self._is_identified = False
        self._is_over = trio.Event()

    def void(self) -> None:
        """Something was sent after all, or the pointer has moved on before it was asked for."""
        self._is_void |= not (self._is_over.is_set() and self._is_identified)
        self._is_over.set()

    def cut(self) -> None:
        """What the page shows from now on is no answer to it."""
        if not self._is_over.is_set() and self._page.answers.looked > self.press.began:
            self._after = self._page.answers.look
        self._is_over.set()

    async def identify(self) -> bool:
        """Whether what was pressed could send a form."""
        press = self.press
        if found := await self._match(*_SELECTORS):
            press.is_button, is_submit, press.is_invalid, is_in_form = found
            press.submits = is_submit or (press.was_handled and is_in_form)
        return not self._is_void and (press.is_button or press.submits)

    async def _match(self, *selectors: str) -> list[bool]:
        """Whether each finds a node. Empty if the page does not answer."""
        document = await self._page.ask("DOM.getDocument", depth=0).answer()
        if isinstance(document, CdpError):
            return []
        root = document["root"]["nodeId"]
        asked = [self._page.ask("DOM.querySelector", nodeId=root, selector=each) for each in selectors]
        self._page.connection.send(raw("DOM.disable"), self._page.session)
        answers = [await each.answer() for each in asked]
        self._is_identified = True
        return [not isinstance(each, CdpError) and bool(each["nodeId"]) for each in answers]

    async def wait(self) -> None:
        with trio.move_on_at(self.press.began + SEND_S):
            await self._is_over.wait()
        self.cut()

    def judgement(self) -> Judgement | None:
        return None if self._is_void else judge_unsent(self.press, self._after)


class _Release(UnsentPress):
    """No click was heard, so it counts only if the browser shows that it refused a form."""

    async def identify(self) -> bool:
        if not self._is_void:
            await self._page.ping().answer()  # Its click would be told before this.
        if not self._is_void:
            self.press.submits = self.press.is_invalid = any(await self._match(_JUST_REFUSED))
        return not self._is_void and self.press.submits


class UnsentPresses:
    """The latest on each page."""

    def __init__(self, deeds: Deeds) -> None:
        self._deeds = deeds
        self.open: dict[str, UnsentPress] = {}
        self.parted = -math.inf
        """A press after this time is no second click on what was sent before it."""
        self._went_down = -math.inf

    def hear(self, heard: events.UserActed, page: Looks) -> None:
        unsent = self.open.get(page.session)
        within = SEND_S if heard.event == "submit" else _SAME_PRESS_S
        is_press = heard.event in ("click", "submit")
        if heard.event in ("pointerdown", "mousedown"):
            self._went_down = heard.time + heard.lasted
        replaces_release = is_press and isinstance(unsent, _Release)
        if unsent and heard.time - unsent.press.sent.began < within and not replaces_release:
            unsent.press.was_handled |= heard.event == "submit"
            return
        if unsent and heard.event not in _AFTERMATH:
            unsent.cut()
        if is_press:
            self._on_press(heard, page, UnsentPress)
        elif heard.event in ("pointerup", "mouseup") and heard.time - self._went_down < _QUICK_RELEASE_S:
            self._on_press(heard, page, _Release)

    def void(self, page: Looks) -> None:
        if unsent := self.open.get(page.session):
            unsent.void()

    def _on_press(self, heard: events.UserActed, page: Looks, kind: type[UnsentPress]) -> None:
        now, answers, source = trio.current_time(), page.answers, self._deeds.places.source(page.session)
        self.void(page)
        # A second click on a form that is being sent meets the page's own guard against one.
        is_sending = any(
            now < each.began + BURST_S or now < min(each.answered, each.until)
            for each in answers.deeds
            if each.began > self.parted
        )
        if not is_sending and origin_of(source.page_url):
            sent = Sent(
                method="SUBMIT", url=source.page_url, began=heard.time, source=source, user_action=True
            )
            before = answers.look if answers.has_seen_document else None
            press = Unsent(sent, now, before, was_handled=heard.event == "submit")
            self.open[page.session] = unsent = kind(press, page)
            self._deeds.spawn(self._follow_unsent, unsent, page)

    async def _follow_unsent(self, unsent: UnsentPress, page: Looks) -> None:
        try:
            if await unsent.identify():
                page.expect(unsent.press.began + SEND_S * unsent.press.submits)
                page.stir()
                self._deeds.run(page)
                await unsent.wait()
        finally:  # The watch may be ending.
            if self.open.get(page.session) is unsent:
                del self.open[page.session]
            unsent.is_judged.set()
            if judgement := unsent.judgement():
                sent = unsent.press.sent
                attempt = Attempt(id=f"press/{sent.began}", sent=sent, ended=sent.began, judgement=judgement)
                self._deeds.adopt(attempt)
