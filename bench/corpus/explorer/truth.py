"""From what the explorer did and what the store held, to cases. Nothing here looks at a reply or a page.

A save landed if a new token of its own reached the store. It did not land if its form stores such tokens
at other times, and these never arrived. Whatever could be read in two ways is unclear.
"""

from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from bench.corpus.case import ANY_METHOD, Case
from bench.corpus.endpoint import endpoint_of
from bench.corpus.explorer.screen import without_ids
from bench.corpus.explorer.storage import Contents
from bench.corpus.explorer.tokens import tokens_in
from bench.corpus.explorer.traffic import Sent, Window

READING = ("load", "search", "sort", "cancel", "idle")
BAD_VALUES = ("blank", "repeated", "invalid")


@dataclass
class Action:
    kind: str
    """One of READING, or "save", "edit", "delete", or "prepare" for what leads up to one."""
    page: str
    window: Window
    before: Contents
    after: Contents
    form: str = ""
    variant: str = ""
    """One of BAD_VALUES, or what was done to make it fail."""
    entered: dict[str, str] = field(default_factory=dict)
    """The values by their fields' names."""
    tokens: frozenset[str] = frozenset()
    """The new ones that it entered, or for a delete, the record's."""
    browser_refused: bool = False

    @property
    def changed(self) -> bool:
        return self.before.digest != self.after.digest

    @property
    def worked(self) -> bool:
        if self.kind == "delete":
            return any(self.after.tokens[token] < self.before.tokens[token] for token in self.tokens)
        return any(self.after.tokens[token] and not self.before.tokens[token] for token in self.tokens)

    def fields_with(self, tokens: frozenset[str] | Counter[str]) -> set[str]:
        return {name for name, value in self.entered.items() if any(t in tokens for t in tokens_in(value))}


def truth_of(action: Action, actions: list[Action]) -> tuple[str, str]:
    """The truth and, if that is "unclear", why. `actions` is the whole run, in order."""
    if action.kind == "prepare":
        return "unclear", "sent on the way to a form"
    if action.kind in READING:
        return ("unclear", "the store changed while reading") if action.changed else ("no-write", "")
    if action.worked:
        why = _doubt_of_success(action)
        return "unclear" if why else "landed", why
    why = _doubt_of_failure(action, actions)
    return "unclear" if why else "did-not-land", why


def _doubt_of_success(action: Action) -> str:
    if not carriers(action):
        return "stored with no request seen"
    if action.kind != "delete" and any(action.before.tokens[token] for token in action.tokens):
        return "stored before the press"
    # The app may have kept the rest, and refused the bad value.
    whole = action.variant == "invalid" and action.fields_with(action.after.tokens) == set(action.entered)
    if action.variant in BAD_VALUES and not whole:
        return "stored in spite of a bad value"
    if action.variant == "store-refuses":
        return "stored in spite of a refusing table"
    return ""


def _doubt_of_failure(action: Action, actions: list[Action]) -> str:
    good = [one for one in actions if one.form == action.form and one.worked]
    if not good:
        return "a button that never stored"
    if not any(sent.may_write for sent in action.window.sent) and not (
        action.browser_refused or action.variant in BAD_VALUES
    ):
        return "the press sent nothing"
    if any(sent.may_write and not sent.ended for sent in carriers(action)):
        return "not answered in time"
    later = [one for one in actions if one.window.t0 > action.window.t0]
    if action.kind == "delete":
        gone = later and any(later[0].after.tokens[t] < action.before.tokens[t] for t in action.tokens)
        return "a delete that changed something else" if action.changed or gone else ""
    if any(one.before.tokens[t] or one.after.tokens[t] for one in (action, *later) for t in action.tokens):
        return "stored before or after its window"
    storing = {name for one in good for name in one.fields_with(one.after.tokens)}
    if action.fields_with(action.tokens) & storing:
        return ""
    # With no token to miss, only an untouched store tells, and only if this was to be a new record.
    if not action.changed and (action.browser_refused or _adds_records(good)):
        return ""
    return "no token in a field that stores"


def _adds_records(good: list[Action]) -> bool:
    """A form that overwrites takes its earlier tokens out of the store."""
    saves = [one for one in good if one.kind == "save"]
    return len(saves) > 1 and all(
        one.after.tokens[token] >= count for one in saves for token, count in one.before.tokens.items()
    )


def carriers(action: Action) -> list[Sent]:
    """The requests that carried its values, or else all that could have."""
    marks = [token for value in action.entered.values() for token in tokens_in(value)]
    writes = [sent for sent in action.window.sent if sent.may_write]
    carrying = [sent for sent in writes if any(mark in (sent.url + sent.body).lower() for mark in marks)]
    navigations = [sent for sent in writes if sent.navigates]
    return carrying or navigations or [sent for sent in writes if sent.method != "WS"] or writes


def cases_of(app: str, actions: list[Action]) -> tuple[list[Case], Counter[str]]:
    """A case for each action, and why the unclear ones are."""
    cases, unclear, names = [], Counter[str](), Counter[str]()
    for action in actions:
        truth, why = truth_of(action, actions)
        if why:
            unclear[why] += 1
        method, url_contains, endpoint = _request_of(action)
        name = " ".join(filter(None, (action.kind, action.variant, endpoint)))
        names[name] += 1
        times = action.window.t0, action.window.t1
        cases.append(
            Case(app, f"{name} #{names[name]}", method, url_contains, *times, truth, endpoint=endpoint)
        )
    return cases, unclear


def _request_of(action: Action) -> tuple[str, str, str]:
    sent = [] if action.kind in (*READING, "prepare") or action.browser_refused else carriers(action)
    if not sent:
        return ANY_METHOD, "", without_ids(urlsplit(action.page).path)
    main = next((one for one in sent if one.navigates), sent[0])
    endpoint = without_ids(endpoint_of(main.method, main.url, main.body))
    path = urlsplit(main.url).path
    if any((one.method, urlsplit(one.url).path) != (main.method, path) for one in sent):
        return ANY_METHOD, "", endpoint
    return main.method, path, endpoint
