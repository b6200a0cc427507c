"""The things that a user does in the tab. Each is kept with what the store held before and after it."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from random import Random

from msgspec import Struct
from playwright.sync_api import Error, Page

from bench.corpus.explorer import words
from bench.corpus.explorer.screen import Control, Form, Link, Screen, screens
from bench.corpus.explorer.storage import contents
from bench.corpus.explorer.tokens import new_token, tokens_in
from bench.corpus.explorer.traffic import Traffic
from bench.corpus.explorer.truth import Action
from bench.corpus.explorer.values import Values

_QUIET_AFTER_WRITE, _QUIET = 1.5, 0.4
_IDLE_MS, _PAUSE_MS, _CLICK_MS = 5000, 300, 10_000
_DRAWING_ROUNDS = 6


class Place(Struct, frozen=True):
    """An address, and the buttons to click there."""

    url: str
    clicks: tuple[str, ...] = ()


class Fault(Struct, frozen=True):
    """Something that is wrong with the session or the store while a button is pressed."""

    name: str = ""
    during: Callable[[], AbstractContextManager[object]] = nullcontext


NO_FAULT = Fault()


class User:
    def __init__(self, page: Page, url: str, stored: Callable[[], bytes], seed: str, avoid: str = "") -> None:
        self.page, self.url, self.random = page, url, Random(seed)
        self.actions: list[Action] = []
        self._stored, self._traffic = stored, Traffic(page)
        self._avoid = [words.AVOID, *([re.compile(avoid, re.I)] if avoid else [])]
        self._typed: set[str] = set()
        page.on("popup", lambda popup: popup.close())

    def may_use(self, link: Link) -> bool:
        stays = not link.href or link.href.startswith(f"{self.url}/")
        # Class names are left out, since they say nothing of where a button leads.
        plain = Link(link.label, "" if link.label else link.hints, link.href)
        return stays and not any(plain.says(pattern) for pattern in self._avoid)

    def forms(self, token: str = "") -> list[tuple[Screen, Form]]:
        return [
            (screen, form)
            for screen in screens(self.page, token)
            for form in screen.forms()
            if self.may_use(form.button) and self.may_use(Link("", "", form.button.action))
        ]

    def open(self, place: Place) -> bool:
        if self.page.url == place.url and self.has_just_loaded():
            return self.click_through(place.clicks)
        with self._acting("load", page=place.url):
            if "#" in place.url:  # Only the fragment might differ, and then nothing would load.
                self.page.goto("about:blank")
            try:
                self.page.goto(place.url)
            finally:  # If another navigation interrupted it, that must not interrupt the next one too.
                self._traffic.settle(_QUIET)
            for _ in range(_DRAWING_ROUNDS):  # A single-page app draws itself later.
                if self.page.evaluate("Boolean(document.querySelector('a, button, input'))"):
                    break
                self._traffic.settle(1)
        return self.click_through(place.clicks)

    def click_through(self, names: tuple[str, ...]) -> bool:
        return all(self._click_named(name) for name in names)

    def click(self, screen: Screen, control: Control, kind: str = "prepare") -> None:
        with self._acting(kind):
            screen.element(control.index).click(timeout=_CLICK_MS, no_wait_after=True)
            self._traffic.settle(_QUIET if kind == "prepare" else 1)

    def search(self, screen: Screen, index: int) -> None:
        known = sorted(self.actions[-1].after.tokens)
        with self._acting("search"):
            box = screen.element(index)
            box.fill(self.random.choice([*known[:3], new_token(self.random)]), timeout=_CLICK_MS)
            self.page.keyboard.press("Enter")
            self._traffic.settle(1)

    def idle(self) -> None:
        with self._acting("idle"):
            self.page.wait_for_timeout(_IDLE_MS)

    def fill(self, screen: Screen, values: Values) -> None:
        with self._acting("prepare"):
            for field, value in values.items():
                element = screen.element(field.index)
                with suppress(Error):  # An earlier entry may have hidden it.
                    if field.options:
                        element.select_option(value, timeout=_CLICK_MS)
                    elif field.is_choice:
                        element.check(timeout=_CLICK_MS)
                    else:
                        element.fill(value, timeout=_CLICK_MS)
                        self.page.keyboard.press("End")  # Some pages listen only for keys.
            self.page.wait_for_timeout(_PAUSE_MS)

    def save(
        self,
        screen: Screen,
        form: Form,
        values: Values,
        kind: str = "save",
        bad: str = "",
        fault: Fault = NO_FAULT,
    ) -> Action:
        self.fill(screen, values)
        # A value that never got into its field must not pass for one that the app dropped.
        held = screen.values()
        values = {
            field: value for field, value in values.items() if field.is_choice or value in held[field.index]
        }
        tokens = frozenset(tokens_in(" ".join(values.values()))) - self._typed
        self._typed |= tokens
        if not screen.still_has(form.button.index):  # Typing drew the form anew.
            screen, form = next((one for one in self.forms() if one[1].key == form.key), (screen, form))
        entered = {field.name: value for field, value in values.items()}
        return self.press(screen, form.button, kind, form.key, tokens, fault, bad=bad, entered=entered)

    def press(
        self,
        screen: Screen,
        button: Control,
        kind: str,
        form: str,
        tokens: frozenset[str],
        fault: Fault = NO_FAULT,
        *,
        bad: str = "",
        entered: dict[str, str] | None = None,
    ) -> Action:
        element = screen.element(button.index)
        with self._acting(kind) as action, fault.during():
            element.click(timeout=_CLICK_MS, no_wait_after=True)
            self._traffic.settle(_QUIET_AFTER_WRITE)
            action.form, action.tokens, action.variant = form, tokens, bad or fault.name
            action.entered, action.browser_refused = entered or {}, screen.browser_refused()
        return action

    def leave(self) -> None:
        """After a fault, a page may go on failing or retrying."""
        with self._acting("prepare"):
            self.page.goto("about:blank")

    @contextmanager
    def signed_out(self) -> Iterator[None]:
        context = self.page.context
        cookies = context.cookies()
        context.clear_cookies()
        try:
            yield
        finally:
            context.clear_cookies()
            context.add_cookies(cookies)

    def is_on_sound_page(self) -> bool:
        """It holds no half-filled or refused form."""
        return self.has_just_loaded() or any(last.worked for last in self.actions[-1:])

    def has_just_loaded(self) -> bool:
        """The last action loaded this page, or was redirected to it."""
        if not self.actions:
            return False
        last = self.actions[-1]
        navigations = [sent.method for sent in last.window.sent if sent.navigates]
        return last.kind == "load" or (
            last.kind in ("save", "edit", "delete") and navigations[-1:] == ["GET"]
        )

    def _click_named(self, name: str) -> bool:
        for screen in screens(self.page):
            if control := next(
                (one for one in screen.controls if one.name == name and one.enabled and not one.href), None
            ):
                self.click(screen, control)
                return True
        return False

    @contextmanager
    def _acting(self, kind: str, page: str = "") -> Iterator[Action]:
        """An action that breaks off is kept as a preparation, whose truth is unclear."""
        before = self.actions[-1].after if self.actions else contents(self._stored())
        with self._traffic.window() as window:
            action = Action("prepare", page or self.page.url, window, before, before)
            self.actions.append(action)
            try:
                yield action
                action.kind = kind
            finally:
                action.after = contents(self._stored())
