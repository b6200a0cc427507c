"""Captchas and sign-in walls, told from structure first."""

import re
from collections.abc import Iterable

from truefact_rules.base.verdict import Judgement, Reason
from truefact_rules.steps import words
from truefact_rules.steps.account import Account
from truefact_rules.steps.reading import Field, TabReading
from truefact_rules.steps.scene import Scene
from truefact_rules.steps.tones import LIVE, Tenor
from truefact_rules.web.signin import is_sign_in_form, is_sign_in_page, is_sign_in_url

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
    listed = list(fields)
    for password in (field for field in listed if field.type == "password"):
        form = [field for field in listed if field.form == password.form and field.modal == password.modal]
        passwords = sum(field.type == "password" for field in form)
        others = sum(field.type in _TYPED for field in form) if password.form else 0
        is_current = password.autocomplete not in ("new-password", "cc-csc")
        if is_current and is_sign_in_form(passwords=passwords, others=others):
            return True
    return False


def _shows_captcha(page: TabReading) -> bool:
    asking = [frame for frame in page.frames if frame is page.top or not _PASSIVE.search(frame.url)]
    return (
        any(is_captcha(marker) for marker in page.top.embeds)
        or any(is_captcha(" ".join((field.label, *field.names))) for field in page.fields())
        or any(
            len(line.text) < 160
            and (len(frame.lines) <= _SHORT_PAGE_LINES or line.role != "text" or line.touch is not None)
            and line.role != "link"
            and words.CHALLENGE.search(line.text)
            for frame in asking
            for line in frame.lines
        )
    )


def is_bare(page: TabReading) -> bool:
    """Too little is on it for a challenge or a sign-in form to be a mere part of it."""
    return len(page.top.lines) <= _SHORT_PAGE_LINES


def _captcha_appeared(before: TabReading | None, after: TabReading) -> bool:
    if not _shows_captcha(after) or (before and _shows_captcha(before)):
        return False
    in_a_form = sum(field.type in _TYPED for field in after.top.fields) > 1
    return _same_document(before, after) or (is_bare(after) and not in_a_form)


def _login_wall_appeared(before: TabReading | None, after: TabReading) -> bool:
    if before and (is_sign_in_page(before.url) or any(field.type == "password" for field in before.fields())):
        return False
    if is_sign_in_page(after.url):
        return True
    return asks_to_sign_in(after.fields()) and (
        is_bare(after) or _same_document(before, after) or any(field.modal for field in after.fields())
    )


def _same_document(before: TabReading | None, after: TabReading) -> bool:
    return before is not None and before.top.document == after.top.document


def wall(account: Account) -> Judgement | None:
    scene = account.scene
    shown = [(scene.before, scene.after), *((None, popup) for popup in scene.popups)]
    for before, after in shown:
        if after and _captcha_appeared(before, after) and not account.added(Tenor.SUCCESS):
            return Judgement(Reason.CAPTCHA)
        if after and _login_wall_appeared(before, after) and not _leads_to_sign_in(scene, after.url):
            return Judgement(Reason.LOGIN_WALL)
    offers = (line for line in account.added() if line.role in ("link", "button"))
    if account.added(Tenor.ERROR) and not account.added(Tenor.SUCCESS) and not _leads_to_sign_in(scene, ""):
        asks = any(line.has_role("dialog", *LIVE) and words.SIGN_IN.search(line.text) for line in offers)
        return Judgement(Reason.LOGIN_WALL) if asks else None
    return None


def _leads_to_sign_in(scene: Scene, url: str) -> bool:
    """Signing in, signing out and changing a password are meant to reach a password field."""
    if scene.url and (is_sign_in_url(scene.url) or scene.url.rstrip("/") == url.rstrip("/")):
        return True
    pressed = [each for each in scene.inputs if each.type in ("click", "submit")]
    named = any(words.ACCOUNT.search(each.label) or is_sign_in_url(each.href) for each in pressed)
    linked = scene.has_new_document and any(each.href == url for each in pressed)
    # The first of two sign-in steps asks for a name alone.
    fields = list(scene.before.fields()) if scene.before else []
    return named or linked or (len(fields) == 1 and "username" in fields[0].autocomplete)
