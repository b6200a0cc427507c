"""Choosing what to do next: a new page, a new form, or more with a form that is known to store."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from urllib.parse import urldefrag, urlsplit

from playwright.sync_api import Error

from bench.corpus.explorer import records, words
from bench.corpus.explorer.records import Record
from bench.corpus.explorer.screen import Form, Link, Screen, screens, shape, without_ids
from bench.corpus.explorer.storage import columns_with, refusals, triggers
from bench.corpus.explorer.tokens import tokens_in
from bench.corpus.explorer.truth import BAD_VALUES, Action
from bench.corpus.explorer.user import NO_FAULT, Fault, Place, User
from bench.corpus.explorer.values import FILLINGS, good_value, good_values, lengthened, spoiled, takes_token

_MOST_CLICKS = 2
_MOST_READING = {"search": 3, "sort": 2, "cancel": 3, "idle": 1}
_FRUITLESS_VISITS = 12


@dataclass
class Storing:
    """A form that is known to store, and the records that it made."""

    key: str
    place: Place
    listed_at: Place
    """The page that led to it."""
    fields: set[str]
    """The names of those that were filled when it first stored."""
    records: list[Record] = field(default_factory=list)
    adds: bool = False
    """It came up empty again. Other forms change what was there, such as the explorer's own account."""
    out_of_reach: set[str] = field(default_factory=set)
    """What could not be done to its records: "edit" or "delete"."""


class Walk:
    def __init__(self, user: User, data: Path, starts: list[Place], may_refuse: bool = True) -> None:
        self.user, self.data, self._may_refuse = user, data, may_refuse
        self.storing: list[Storing] = []
        self._ahead = {place: (9 - number / 100, place) for number, place in enumerate(starts)}
        self._known = {shape(place.url) for place in starts}
        self._visits = Counter[str]()
        self._tried: set[str] = set()
        self._plans: list[list[Callable[[], object]]] = []
        self._fruitless = 0

    def run(self, seconds: float, most_saves: int) -> None:
        deadline, random = time.monotonic() + seconds, self.user.random
        # A small app is soon exhausted, so its forms get a second round.
        for _ in range(2):
            while time.monotonic() < deadline and self._count("save", "edit", "delete") < most_saves:
                self._plans = [plan for plan in self._plans if plan]
                if not (self.can_visit() or self._plans):
                    break
                with suppress(Error):  # A page that changes under the explorer costs it one step.
                    if self._plans and not (self.can_visit() and random.random() < 0.35):
                        random.choice(self._plans).pop(0)()
                    else:
                        self.visit()
            self._plans = [self._plan(storing) for storing in self.storing]

    def can_visit(self) -> bool:
        return bool(self._ahead) and self._fruitless < _FRUITLESS_VISITS

    def visit(self) -> None:
        """Open the most promising new place, and try a form there."""
        place = max(self._ahead, key=lambda one: self._ahead[one][0] - 2 * self._visits[_family(one)])
        _, came_from = self._ahead.pop(place)
        self._visits[_family(place)] += 1
        self._fruitless += 1
        if not self.user.open(place):
            return
        self._look_around(place)
        for _ in self._untried()[:3]:
            if self.user.open(place) and (untried := self._untried()):
                self._try(*untried[0], place, came_from)
        self._read()

    def create(
        self, storing: Storing, bad: str = "", fault: Fault = NO_FAULT, long: bool = False
    ) -> Action | None:
        if not (found := self.open_form(storing.place, storing.key, even_filled=storing.adds)):
            return None
        storing.adds = storing.adds or not _holds_token(found[1])
        fields = [one for one in found[1].fields if one.name in storing.fields]
        if not any(map(takes_token, fields)):
            return None
        values = {one: good_value(one, self.user.random, self.user.url) for one in fields}
        if long:
            values = lengthened(values, self.user.random)
        if values and bad:
            values = spoiled(values, bad, self._still_stored(storing), self.user.random)
        if not values:
            return None
        action = self.user.save(*found, values, bad=bad, fault=fault)
        if action.worked and not bad:
            self._remember(storing, action)
        return action

    def open_form(self, place: Place, key: str, even_filled: bool = False) -> tuple[Screen, Form] | None:
        """Without loading the page again, where a user would not either."""

        def shown() -> tuple[Screen, Form] | None:
            return next((one for one in self.user.forms() if one[1].key == key), None)

        if self.user.is_on_sound_page() and self.user.page.url == place.url:
            found = shown() or (place.clicks and self.user.click_through(place.clicks) and shown())
            if found and (even_filled or not _holds_token(found[1])):
                return found
        return shown() if self.user.open(place) else None

    def edit(self, storing: Storing, bad: str = "", fault: Fault = NO_FAULT) -> Action | None:
        if "edit" in storing.out_of_reach or not storing.records:
            return None
        record = storing.records[-1]
        if not (found := records.open_editor(self.user, record)):
            storing.out_of_reach.add("edit")
            return None
        named = next(one for one in found[1].fields if record.token in one.value.lower())
        if not takes_token(named):
            return None
        value = "" if bad else good_value(named, self.user.random, self.user.url)
        action = self.user.save(*found, {named: value}, "edit", bad, fault)
        if action.worked:
            record.token = tokens_in(value)[0]
            record.places.append(Place(self.user.page.url))
        return action

    def delete(self, storing: Storing, fault: Fault = NO_FAULT) -> Action | None:
        if "delete" in storing.out_of_reach or not (storing.adds and storing.records):
            return None
        action = records.delete(self.user, storing.records[-1], fault)
        if action and action.worked:
            storing.records.pop()
        elif fault is NO_FAULT:
            storing.out_of_reach.add("delete")
        return action

    def record_of(self, storing: Storing, text: str) -> Record:
        """The record that was saved just now, by the first token in `text`."""
        places = Place(self.user.page.url), storing.listed_at, Place(storing.place.url)
        return Record(tokens_in(text)[0], list(dict.fromkeys(places)))

    def _untried(self) -> list[tuple[Screen, Form]]:
        """Where fields have a submit button, their other buttons are mostly toolbars or do the same."""
        user, untried, submitted = self.user, [], set()
        for screen, form in user.forms():
            fillable = form.fields not in submitted and good_values(form, "least", user.random, user.url)
            if fillable and form.key not in self._tried:
                untried.append((screen, form))
            if form.button.submits:
                submitted.add(form.fields)
        return untried

    def _try(self, screen: Screen, form: Form, place: Place, came_from: Place) -> None:
        user, found, filled = self.user, (screen, form), []
        self._tried.add(form.key)
        for filling in FILLINGS:
            fields = set(good_values(form, filling, user.random, user.url))
            if fields in filled:
                continue
            if filled and not (found := self.open_form(place, form.key)):
                return
            filled.append(fields)
            action = user.save(*found, good_values(found[1], filling, user.random, user.url))
            if action.worked:
                storing = Storing(form.key, place, came_from, set(action.entered))
                self._remember(storing, action)
                self.storing.append(storing)
                self._ahead.pop(
                    Place(place.url, (*place.clicks, form.button.name)), None
                )  # It opens nothing.
                self._plans.append(self._plan(storing))
                self._fruitless = 0
                self._look_around(Place(user.page.url))
                return
            if not (action.browser_refused or any(sent.may_write for sent in action.window.sent)):
                return

    def _plan(self, storing: Storing) -> list[Callable[[], object]]:
        random = self.user.random
        create, edit, delete, cancel = (
            partial(step, storing) for step in (self.create, self.edit, self.delete, self._cancel)
        )
        bad = [partial(create, how) for how in random.sample(BAD_VALUES, 2)]
        faulty = partial(partial, self._with_fault, storing)
        # The steps of one run follow each other at once, as they need few page loads between them.
        runs = [
            (create, edit, bad[0], faulty(create)),
            (create, create, delete, faulty(edit)),
            (create, edit, delete, cancel, faulty(create)),
            (bad[1], create, edit, faulty(delete), delete),
        ]
        return [partial(_in_turn, steps) for steps in runs]

    def _still_stored(self, storing: Storing) -> dict[str, str]:
        now = self.user.actions[-1].after.tokens
        saves = [one for one in self.user.actions if one.form == storing.key and one.worked]
        return {name: one.entered[name] for one in saves for name in one.fields_with(now)}

    def _remember(self, storing: Storing, action: Action) -> None:
        token = next(t for t in tokens_in(" ".join(action.entered.values())) if action.after.tokens[t])
        storing.records.append(self.record_of(storing, token))

    def _with_fault(self, storing: Storing, step: Callable[..., Action | None]) -> None:
        faults = [Fault("signed-out", self.user.signed_out)] if self.user.page.context.cookies() else []
        token = storing.records[-1].token if storing.records else ""
        if self._may_refuse and token and (columns := columns_with(self.data, token)):
            faults.append(Fault("store-refuses", lambda: triggers(refusals(columns))))
        if faults and step(fault=self.user.random.choice(faults)):
            self.user.leave()

    def _cancel(self, storing: Storing) -> None:
        if self._count("cancel") >= _MOST_READING["cancel"]:
            return
        if found := self.open_form(storing.place, storing.key):
            screen, form = found
            cancels = [
                one for one in screen.controls if words.CANCEL.search(one.label) and self.user.may_use(one)
            ]
            if cancels:
                self.user.fill(screen, good_values(form, "least", self.user.random, self.user.url))
                self.user.click(
                    screen, min(cancels, key=lambda one: abs(one.index - form.button.index)), "cancel"
                )

    def _read(self) -> None:
        """Search, sort or idle here, unless that has been done enough."""
        steps = [("idle", self.user.idle)] if self.storing else []
        for screen in screens(self.user.page):
            steps += [
                ("search", partial(self.user.search, screen, f.index)) for f in screen.fields if f.searches
            ]
            sorters = [one for one in screen.controls if one.sorts and one.label and self.user.may_use(one)]
            steps += [("sort", partial(self.user.click, screen, one, "sort")) for one in sorters[:1]]
        steps = [step for kind, step in steps if self._count(kind) < _MOST_READING[kind]]
        if steps and self.user.random.random() < 0.5:
            self.user.random.choice(steps)()

    def _look_around(self, here: Place) -> None:
        for screen in screens(self.user.page):
            for link in screen.links:
                url = link.href if "#/" in link.href or "#!" in link.href else urldefrag(link.href).url
                self._note(Place(url), shape(url), link, here)
            for control in screen.controls:
                opens = control.unfolds or control.says(words.NEW) or control.says(words.EDIT)
                saves = control.submits and control.fields
                if (
                    opens
                    and control.enabled
                    and not (control.href or saves)
                    and len(here.clicks) < _MOST_CLICKS
                ):
                    place = Place(here.url, (*here.clicks, control.name))
                    self._note(place, f"{shape(here.url)} {control.name}", control, Place(here.url))

    def _note(self, place: Place, name: str, link: Link, came_from: Place) -> None:
        if name in self._known or not self.user.may_use(link) or link.says(words.DELETE):
            return
        self._known.add(name)
        promise = 4 * link.says(words.NEW) or 2 * link.says(words.EDIT) or link.says(words.SETTINGS)
        detours = len(place.clicks) + name.count("&") + name.count("?")
        self._ahead[place] = promise - detours / 2 + 2 * self.user.random.random(), came_from

    def _count(self, *kinds: str) -> int:
        return sum(action.kind in kinds for action in self.user.actions)


def _in_turn(steps: tuple[Callable[[], object], ...]) -> None:
    for step in steps:
        with suppress(Error):
            step()


def _holds_token(form: Form) -> bool:
    return any(tokens_in(one.value) for one in form.fields if not one.is_choice)


def _family(place: Place) -> str:
    """Places that are probably alike: one button on many pages, or one page with many queries."""
    if place.clicks:
        return place.clicks[-1]
    address = urlsplit(place.url)
    return without_ids(address.path + address.fragment)
