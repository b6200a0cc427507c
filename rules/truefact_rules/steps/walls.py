"""Captchas and sign-in walls, told from structure first."""

import re
from collections.abc import Iterable

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.urls import path_of
from truefact_rules.base.vocabulary import phrases
from truefact_rules.steps.effects import Effects
from truefact_rules.steps.reading import Field, TabReading
from truefact_rules.web.signin import is_sign_in_form, is_sign_in_page, is_sign_in_url

_WIDGET, _PASSIVE, ASKS_IF_HUMAN, _ACCOUNT = (
    re.compile(phrases("walls", entry), re.IGNORECASE)
    for entry in ("captcha-widget", "invisible-captcha", "asks-if-human", "account")
)
_SHORT_PAGE_LINES = 40
_TYPED = ("text", "email", "tel", "number", "textarea")


def is_captcha(marker: str) -> bool:
    """`marker` is the address, title, class or id of a frame or a widget."""
    return bool(_WIDGET.search(marker)) and not _PASSIVE.search(marker)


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
            and (len(frame.lines) <= _SHORT_PAGE_LINES or line.role != "text" or line.mutation is not None)
            and line.role != "link"
            and ASKS_IF_HUMAN.search(line.text)
            for frame in asking
            for line in frame.lines
        )
    )


def _is_bare(page: TabReading) -> bool:
    """Too little is on it for a challenge or a sign-in form to be a mere part of it."""
    return len(page.top.lines) <= _SHORT_PAGE_LINES


def _captcha_appeared(before: TabReading | None, after: TabReading) -> bool:
    if not _shows_captcha(after) or (before and _shows_captcha(before)):
        return False
    in_a_form = sum(field.type in _TYPED for field in after.top.fields) > 1
    return _same_document(before, after) or (_is_bare(after) and not in_a_form)


def _login_wall_appeared(before: TabReading | None, after: TabReading) -> bool:
    if before and (is_sign_in_page(before.url) or any(field.type == "password" for field in before.fields())):
        return False
    if is_sign_in_page(after.url):
        return True
    return asks_to_sign_in(after.fields()) and (
        _is_bare(after) or _same_document(before, after) or any(field.modal for field in after.fields())
    )


def _same_document(before: TabReading | None, after: TabReading) -> bool:
    return before is not None and before.top.document == after.top.document


def wall_evidence(effects: Effects) -> Evidence | None:
    step = effects.step
    for before, after in [(step.before, step.after), *((None, popup) for popup in step.popups)]:
        if after and _captcha_appeared(before, after) and not effects.successes():
            return Evidence(Seen.CAPTCHA)
        if after and _login_wall_appeared(before, after) and not _leads_to_sign_in(effects, after.url):
            return Evidence(Seen.LOGIN_WALL)
    return None


def _leads_to_sign_in(effects: Effects, url: str) -> bool:
    """Signing in, signing out and changing a password are meant to reach a password field."""
    step = effects.step
    if step.url and (is_sign_in_url(step.url) or step.url.rstrip("/") == url.rstrip("/")):
        return True
    pressed = [each for each in step.inputs if each.type in ("click", "submit")]
    names = [*(each.label for each in pressed), *(path_of(each.sent.url) for each in effects.own_writes())]
    linked = any(is_sign_in_url(e.href) or (step.has_new_document and e.href == url) for e in pressed)
    # The first of two sign-in steps asks for a name alone.
    fields = list(step.before.fields()) if step.before else []
    return (
        any(map(_ACCOUNT.search, names))
        or linked
        or (len(fields) == 1 and "username" in fields[0].autocomplete)
    )
