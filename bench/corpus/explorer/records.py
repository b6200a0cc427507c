"""Getting back to a record that the explorer made, as a user would: by its row in a list, or its own page."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from playwright.sync_api import Error

from bench.corpus.explorer import words
from bench.corpus.explorer.screen import Control, Form, Screen, screens, without_ids
from bench.corpus.explorer.tokens import tokens_in
from bench.corpus.explorer.truth import Action
from bench.corpus.explorer.user import NO_FAULT, Fault, Place, User

_MOST_CLICKS = 3


@dataclass
class Record:
    token: str
    """The one that names it."""
    places: list[Place]
    """Where it may be listed or shown, the likeliest first."""


def open_editor(user: User, record: Record) -> tuple[Screen, Form] | None:
    """The form that has the record's token in a field."""
    for _ in _approach(user, record, words.EDIT):
        for screen, form in user.forms():
            if any(record.token in field.value.lower() for field in form.fields):
                return screen, form
    return None


def reopen(user: User, record: Record) -> None:
    """Have the server give the record again: in its list, and in its own page or form if it has one."""
    if not user.has_just_loaded():
        user.open(record.places[0])
    open_editor(user, record)


def delete(user: User, record: Record, fault: Fault = NO_FAULT) -> Action | None:
    """The last press. A `fault` waits for a button that has deleted before, since the first may only ask."""
    for near in _approach(user, record, words.DELETE):
        buttons = [(s, c) for s, c in near if c.says(words.DELETE)]
        if not buttons:
            continue
        found = min(
            buttons,
            key=lambda one: (not one[1].in_row, not words.DELETE.search(one[1].label), len(one[1].label)),
        )
        for step in range(2):
            screen, button = found
            key = f"{without_ids(urlsplit(user.page.url).path)} [{button.name}] {step}"
            deletes = any(one.form == key and one.worked for one in user.actions)
            action = user.press(
                screen, button, "delete", key, frozenset([record.token]), fault if deletes else NO_FAULT
            )
            if deletes or action.worked or not (found := _confirmation(user, action)):
                break
        return action
    return None


def _confirmation(user: User, asked: Action) -> tuple[Screen, Control] | None:
    moved = any(sent.navigates for sent in asked.window.sent)
    buttons = [
        (screen, control)
        for screen in screens(user.page)
        for control in screen.controls
        if (control.in_popup or (moved and control.submits))
        and (words.DELETE.search(control.label) or words.CONFIRM.search(control.label))
        and not words.CANCEL.search(control.label)
    ]
    return buttons[-1] if buttons and not asked.changed else None


def _approach(user: User, record: Record, goal: re.Pattern[str]) -> Iterator[list[tuple[Screen, Control]]]:
    """Click towards the record. Yields the controls that concern it, at each step."""
    here = [None] if user.is_on_sound_page() else []
    for place in [*here, *record.places]:
        if place and not user.open(place):
            continue
        clicked: set[str] = set()
        for _ in range(_MOST_CLICKS + 1):
            near = _controls_of(user, record.token, opened=bool(clicked))
            if near and place:
                record.places.remove(place)
                record.places.insert(0, place)
            yield near
            ways = [(s, c) for s, c in near if c.name not in clicked and _promise(c, record.token, goal)]
            if not ways:
                break
            screen, control = max(ways, key=lambda way: _promise(way[1], record.token, goal))
            clicked.add(control.name)
            try:
                user.click(screen, control)
            except Error:  # A message may cover it, until the page is loaded again.
                break


def _controls_of(user: User, token: str, opened: bool) -> list[tuple[Screen, Control]]:
    found = screens(user.page, token)
    for screen in found if not opened else ():
        if screen.rows and not any(one.in_row and one.says(words.DELETE) for one in screen.controls):
            with suppress(Error):  # Some rows show their buttons only under the pointer.
                screen.element(screen.rows[-1]).hover(timeout=2000)
                found = screens(user.page, token)
    near = []
    for screen in found:
        own_page = token in screen.headings or any(token in field.value.lower() for field in screen.fields)
        near += [
            (screen, control)
            for control in screen.controls
            if (control.in_row or own_page or (opened and control.in_popup))
            and control.enabled
            and user.may_use(control)
            and set(tokens_in(control.label)[:1]) <= {token}
        ]
    return near


def _promise(control: Control, token: str, goal: re.Pattern[str]) -> int:
    if (control.submits and control.fields) or (goal is not words.DELETE and control.says(words.DELETE)):
        return 0
    if control.says(words.EDIT):
        return 3 + control.in_row
    if control.in_row and not control.href and (control.unfolds or control.says(words.MENU)):
        return 2
    return int(control.in_row and token in control.label.lower())
