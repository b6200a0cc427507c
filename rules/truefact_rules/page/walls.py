"""Captchas and sign-in walls, told from structure first."""

import re
from collections.abc import Iterable

from truefact_rules.page.reading import Field, Page
from truefact_rules.page.words import CHALLENGE
from truefact_rules.web.signin import is_sign_in_url

CAPTCHA_MARKER = re.compile(
    r"captcha|turnstile|challenges\.cloudflare\.com|cf-chl|challenge-(?:form|stage|platform)|arkoselabs"
    r"|geetest|altcha",
    re.IGNORECASE,
)
"""Found in the address, title, class or id of a challenge's frame or widget."""
_PASSIVE = re.compile(r"size=invisible|grecaptcha-(?:badge|logo)", re.IGNORECASE)
_SHORT_PAGE_LINES = 40
_TYPED = ("text", "email", "tel", "number", "textarea")


def is_captcha(marker: str) -> bool:
    """An invisible captcha's badge asks nothing of anyone."""
    return bool(CAPTCHA_MARKER.search(marker)) and not _PASSIVE.search(marker)


def asks_to_sign_in(fields: Iterable[Field]) -> bool:
    """One password and little else. Choosing a password takes two, or says `new-password`."""
    listed = list(fields)
    for password in (field for field in listed if field.type == "password"):
        form = [field for field in listed if field.form == password.form and field.modal == password.modal]
        alone = sum(field.type == "password" for field in form) == 1
        is_current = password.autocomplete not in ("new-password", "cc-csc")
        if alone and is_current and (not password.form or sum(field.type in _TYPED for field in form) <= 2):
            return True
    return False


def shows_captcha(page: Page) -> bool:
    asking = [frame for frame in page.frames if frame is page.top or not _PASSIVE.search(frame.url)]
    return (
        any(is_captcha(marker) for marker in page.top.embeds)
        or any(is_captcha(" ".join((field.label, *field.names))) for field in page.fields())
        or any(
            len(line.text) < 160
            and (len(frame.lines) <= _SHORT_PAGE_LINES or line.role != "text" or line.touch is not None)
            and line.role != "link"
            and CHALLENGE.search(line.text)
            for frame in asking
            for line in frame.lines
        )
    )


def is_bare(page: Page) -> bool:
    """Too little is on it for a challenge or a sign-in form to be a mere part of it."""
    return len(page.top.lines) <= _SHORT_PAGE_LINES


def captcha_appeared(before: Page | None, after: Page) -> bool:
    if not shows_captcha(after) or (before and shows_captcha(before)):
        return False
    in_a_form = sum(field.type in _TYPED for field in after.top.fields) > 1
    return _same_document(before, after) or (is_bare(after) and not in_a_form)


def login_wall_appeared(before: Page | None, after: Page) -> bool:
    if before and (_is_at_sign_in(before) or any(field.type == "password" for field in before.fields())):
        return False
    if _is_at_sign_in(after):
        return True
    return asks_to_sign_in(after.fields()) and (
        is_bare(after) or _same_document(before, after) or any(field.modal for field in after.fields())
    )


def _is_at_sign_in(page: Page) -> bool:
    """A single-page app may keep its route after the `#`."""
    route = page.url.partition("#")[2].removeprefix("!")
    return is_sign_in_url(page.url) or (route.startswith("/") and is_sign_in_url(route))


def _same_document(before: Page | None, after: Page) -> bool:
    return before is not None and before.top.document == after.top.document
