"""Finding what was pressed. Chrome tells that there was a click, but not on what; the pointer is still there,
so a selector can."""

from truefact.chrome.connection import CdpError
from truefact.watch.page.tab import Tab
from truefact_rules.traffic.events import PressFound
from truefact_rules.traffic.outputs import WantPress

_SUBMIT = ":is(button:not([type=button],[type=reset]),input[type=submit]):hover:not([aria-haspopup])"
# A search box with no name sends nothing: it only filters a list in the form.
_FORM = "form:not(search *,[role=search],[role=search] *,[method=dialog],:has([type=search][name]))"
# Each finds the body or a form. To name a button in a row, Chrome would list all the other rows.
_SELECTORS = (
    "body:has(input,textarea,select):has(:hover:is(button,[role=button],[type=button]):not([aria-expanded]))",
    f"{_FORM}:has({_SUBMIT})",
    f"{_FORM}:not([novalidate]):has({_SUBMIT}:not([formnovalidate])):has(:user-invalid)",
    f"{_FORM}:focus-within",
)
# As it refuses a form, the browser moves the focus from the button to the field at fault.
_JUST_REFUSED = f"{_FORM}:not([novalidate]):has({_SUBMIT}:enabled:not([formnovalidate])) :user-invalid:focus"


async def find_press(page: Tab, want: WantPress) -> PressFound:
    if want.is_release:
        await page.ask("Runtime.getIsolateId").answer()  # Its click would be told before this.
        is_refused = any(await _match(page, _JUST_REFUSED))
        return PressFound(want.tab, want.began, submits=is_refused, is_invalid=is_refused)
    return PressFound(want.tab, want.began, *await _match(page, *_SELECTORS))


async def _match(page: Tab, *selectors: str) -> list[bool]:
    """Whether each finds a node. Empty if the page does not answer."""
    try:
        async with page.document() as root:
            asked = [
                page.ask("DOM.querySelector", nodeId=root["nodeId"], selector=each) for each in selectors
            ]
            return [bool(each.get("nodeId")) for each in await page.answers(asked)]
    except CdpError:
        return []
