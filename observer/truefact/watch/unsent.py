"""Following a press that has sent nothing, in case the page refused a form.

Chrome tells that there was a click, but not on what. The pointer is still there, so a selector can.
"""

import trio

from truefact.chrome.commands import raw
from truefact.chrome.connection import CdpError
from truefact.watch.looks import Looks
from truefact_rules.base.verdict import Judgement
from truefact_rules.page.refusals import SEND_S, Unsent, judge_unsent
from truefact_rules.page.snapshot import Look

_SUBMIT = ":is(button:not([type=button],[type=reset]),input[type=submit]):hover:not([aria-haspopup])"
_FORM = "form:not(search *,[role=search],[role=search] *,[method=dialog],:has([type=search]))"
_SELECTORS = (
    "body:has(input,textarea,select) :is(button,[role=button],[type=button]):hover:not([aria-expanded])",
    f"{_FORM} {_SUBMIT}",
    f"{_FORM}:not([novalidate]):has({_SUBMIT}:not([formnovalidate])) :user-invalid",
    f"{_FORM}:focus-within",
)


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
        connection, session, press = self._page.connection, self._page.session, self.press
        document = await self._page.ask("DOM.getDocument", depth=0).answer()
        if isinstance(document, CdpError):
            return False
        root = document["root"]["nodeId"]
        asked = [self._page.ask("DOM.querySelector", nodeId=root, selector=each) for each in _SELECTORS]
        connection.send(raw("DOM.disable"), session)
        answers = [await each.answer() for each in asked]
        press.is_button, is_submit, press.is_invalid, is_in_form = (
            not isinstance(each, CdpError) and bool(each["nodeId"]) for each in answers
        )
        self._is_identified = True
        press.submits = is_submit or (press.was_handled and is_in_form)
        return not self._is_void and (press.is_button or press.submits)

    async def wait(self) -> None:
        with trio.move_on_at(self.press.began + SEND_S):
            await self._is_over.wait()
        self.cut()

    def judgement(self) -> Judgement | None:
        return None if self._is_void else judge_unsent(self.press, self._after)
