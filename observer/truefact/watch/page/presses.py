"""Finding what was pressed. Chrome tells that there was a click, but not on what; the pointer is still there,
so a selector can."""

from truefact.chrome.commands import ping_target, raw
from truefact.chrome.connection import CdpError
from truefact.watch.page.looks import Looks
from truefact_rules.traffic.events import PressFound
from truefact_rules.traffic.outputs import WantPress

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


async def find_press(page: Looks, want: WantPress) -> PressFound:
    if want.is_release:
        await page.ask(ping_target()).answer()  # Its click would be told before this.
        is_refused = any(await _match(page, _JUST_REFUSED))
        return PressFound(want.tab, want.began, submits=is_refused, is_invalid=is_refused)
    return PressFound(want.tab, want.began, *await _match(page, *_SELECTORS))


async def _match(page: Looks, *selectors: str) -> list[bool]:
    """Whether each finds a node. Empty if the page does not answer."""
    document = await page.ask(raw("DOM.getDocument", depth=0)).answer()
    if isinstance(document, CdpError):
        return []
    root = document["root"]["nodeId"]
    asked = [page.ask(raw("DOM.querySelector", nodeId=root, selector=each)) for each in selectors]
    page.ask(raw("DOM.disable"))
    answers = [await each.answer() for each in asked]
    return [not isinstance(each, CdpError) and bool(each["nodeId"]) for each in answers]
