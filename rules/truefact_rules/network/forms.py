"""A submission's verdict from the page or fragment that it ends on.

Only what is new counts: a mark that the earlier page had is part of the furniture. Two structural facts
weigh the marks. The submitted form coming back suggests failure; the submitted text appearing as
content suggests success.
"""

import re
from functools import cached_property
from urllib.parse import unquote

from msgspec import Struct

from truefact_rules.base.urls import path_of
from truefact_rules.base.verdict import Judgement, Reason, Verdict
from truefact_rules.dialects.caveats import says_it_is_done
from truefact_rules.dialects.interface import Call
from truefact_rules.dialects.outcomes import unclear
from truefact_rules.dialects.redirects import judge_redirect
from truefact_rules.network.exchange import Exchange
from truefact_rules.network.strangers import judge_stranger
from truefact_rules.web.embedded import code_in_json, is_script, markup_in_script
from truefact_rules.web.http import Reply
from truefact_rules.web.identity import is_one_time
from truefact_rules.web.lines import Line
from truefact_rules.web.marks import Mark
from truefact_rules.web.page import Form, Page
from truefact_rules.web.resources import asked_by
from truefact_rules.web.signin import is_sign_in_url, may_end_at_sign_in, signs_in
from truefact_rules.web.tones import Tone
from truefact_rules.web.wording import Force, Wording, force_of_failure, tone_of_words

_HTML_TYPES = ("text/html", "application/xhtml+xml", "text/vnd.turbo-stream.html")
_MIN_ECHO = 4
_SIGNPOST_TEXT = 100
_MAX_NEW_LINES = 150
_WORD = re.compile(r"\w+")
_MAY_HOLD_CODE = re.compile(rb"[<(]|\\u003|location")
_DELETES = re.compile(r"delete|destroy|remove", re.IGNORECASE)
# Frameworks that keep the next page's message in a cookie put its level first.
_ERROR_FLASH = re.compile(
    r"^[\w.-]*flash[\w.-]*=\W{0,4}(?:error|danger)\W{1,4}\w", re.IGNORECASE | re.MULTILINE
)


class PageReading(Struct, frozen=True):
    judgement: Judgement | None = None
    """None when the page says nothing against the status."""
    message: str | None = None
    flashed: frozenset[int] = frozenset()
    returned: Form | None = None


def is_html(reply: Reply) -> bool:
    return reply.media_type in _HTML_TYPES


def flashed_error(exchange: Exchange) -> Judgement | None:
    """The reply left an error for the next page to show."""
    for hop in exchange.on_wire:
        cookies = hop.headers.get("set-cookie")
        if cookies and _ERROR_FLASH.search(unquote(cookies)):
            return Judgement(Reason.ERROR_REPLY, "it set an error message for the next page")
    return None


def read_page(exchange: Exchange, call: Call) -> PageReading | None:
    """None when the write did not end on HTML."""
    landing = call.landing
    if landing.json is not None:
        return _read_json(exchange, call)
    if not (is_html(landing) or is_script(landing)) or not landing.body:
        return None
    script = landing.text if is_script(landing) else ""
    page = Page(landing.url, markup_in_script(script) if script else landing.text, script)
    if not page.readable:
        return PageReading(Judgement(Reason.UNREADABLE_REPLY, "its HTML is nested too deeply"))
    outcome = _Outcome(exchange, call, page)
    errors = outcome.new(Tone.ERROR)
    return PageReading(
        outcome.judgement(),
        _message(errors),
        frozenset(mark.key for mark in outcome.new_marks) | {line.key for line, _ in outcome.complaints},
        outcome.returned,
    )


def _read_json(exchange: Exchange, call: Call) -> PageReading | None:
    """Only errors count here, since such a reply may redraw any part of the page."""
    if call.reply.status != 200 or not _MAY_HOLD_CODE.search(call.landing.body or b""):
        return None
    markup, script = code_in_json(call.landing.json)
    if not (markup or script):
        return None
    outcome = _Outcome(exchange, call, Page(call.landing.url, markup, script))
    judgement = outcome.by_errors() or outcome.by_words() or outcome.by_script_alone()
    if judgement is None:
        return None
    if markup and not outcome.returned and not any(map(outcome.is_whole_reply, outcome.new(Tone.ERROR))):
        judgement = Judgement(Reason.DOUBTFUL_MARK, message=judgement.message)
    return PageReading(judgement, judgement.message, returned=outcome.returned)


class _Outcome:
    def __init__(self, exchange: Exchange, call: Call, page: Page) -> None:
        self.exchange = exchange
        self.request = call.request
        self.status = call.reply.status
        self.page = page
        self.earlier = exchange.earlier
        self.by_script = is_script(call.landing)
        self.redirected = call.reply is not call.landing
        came_from = (call.request.path, path_of(exchange.source.frame_url))
        self.moved_on = self.redirected and call.landing.path not in came_from
        fields = call.request.json if isinstance(call.request.json, dict) else call.request.form
        self.submitted = {
            name: " ".join(value.split())
            for name, value in fields.items()
            if isinstance(value, str) and not is_one_time(name)
        }

    def judgement(self) -> Judgement | None:
        if self.status in (201, 202):
            return None
        if marked := self.by_errors():
            return marked
        worded, gated = self.by_words(), self._by_password()
        if worded:
            by_structure = () if self.succeeded else filter(None, (gated, self._by_doubts()))
            return next((each for each in by_structure if each.verdict is Verdict.DID_NOT_LAND), worded)
        found = self._by_success() or gated or self._by_doubts() or self.by_script_alone()
        return found or self._by_origin() or self._by_unclear_message()

    def new(self, tone: Tone) -> list[Mark]:
        return [mark for mark in self.new_marks if mark.tone is tone]

    @cached_property
    def compared(self) -> bool:
        """Whether new marks are known to be new."""
        return self.earlier.is_known

    @cached_property
    def own_words(self) -> str:
        return "\n".join(self.submitted.values())

    @cached_property
    def typed(self) -> list[str]:
        return sorted(self.entered)[:20]

    @cached_property
    def new_lines(self) -> list[Line]:
        """The site has not shown them before, and they are not what was submitted, however formatted."""
        own = set(_WORD.findall(self.own_words.lower()))
        new = (
            line
            for line in self.page.lines
            if not self.earlier.had_anywhere(line.key)
            and not own.issuperset(_WORD.findall(line.text.lower()))
        )
        return sorted(new, key=lambda line: not line.is_boxed)[:_MAX_NEW_LINES]

    @cached_property
    def complaints(self) -> list[tuple[Line, Force]]:
        """The new lines that speak of failure, plainest first."""
        weighed = ((line, force_of_failure(line.text, self.typed)) for line in self.new_lines)
        found = [
            (line, force)
            for line, force in weighed
            if force >= (Force.COMPLAINT if line.is_boxed or self._stands_out(line) else Force.BAR)
        ]
        return sorted(found, key=lambda each: (not each[0].is_boxed, -each[1]))

    def _stands_out(self, line: Line) -> bool:
        """It is most of the reply, or nearly all that is new on a page that was seen before."""
        if len(line.text) * 2 > len(self.page.text):
            return True
        came_back = self.compared and self.returned is not None and not self.redirected
        return (self._was_seen or came_back) and len(self.new_lines) <= 2

    @cached_property
    def _was_seen(self) -> bool:
        return self.earlier.text_of(self.page.url) is not None

    @cached_property
    def new_marks(self) -> list[Mark]:
        """Not on the earlier page, and not the user's own words shown back."""
        reopens = self.compared and not self.moved_on
        return [
            mark
            for mark in self.page.marks
            if mark.text not in self.own_words
            and not self.earlier.had(mark.key, self.page.url)
            and not (mark.in_shut_form and not (reopens and self._is_in_returned_form(mark)))
        ]

    @cached_property
    def source_form(self) -> Form | None:
        return self._best_match(self.earlier.forms())

    @cached_property
    def returned(self) -> Form | None:
        return self._best_match(self.page.forms)

    @cached_property
    def entered(self) -> set[str]:
        """The distinctive values that the user typed."""
        form = self.source_form or self.returned
        names = form.typed if form else self.submitted
        values = (self.submitted.get(name, "") for name in names)
        return {value[:80] for value in values if len(value) >= _MIN_ECHO and not value.isdigit()}

    @cached_property
    def echoed(self) -> bool:
        """The page shows what was typed as content, and the page before did not."""
        messages = [mark.text for mark in self.new_marks if mark.is_message]
        text = self.page.text_without([*messages, *(line.text for line, _ in self.complaints)])
        shown = (value for value in self.typed if re.search(rf"(?<!\w){re.escape(value)}", text))
        return any(not self.earlier.showed(value) for value in shown)

    @cached_property
    def carried(self) -> bool:
        """Some form holds what was typed, ready to be sent again."""
        return any(value[:80] in self.entered for form in self.page.forms for value in form.values)

    @cached_property
    def succeeded(self) -> list[Mark]:
        return [mark for mark in self.new(Tone.SUCCESS) if mark.is_message]

    def _best_match(self, forms: list[Form]) -> Form | None:
        def overlap(form: Form) -> float:
            visible = {*form.typed, *form.passwords} or form.names
            if not visible or len(visible & self.submitted.keys()) * 2 <= len(visible):
                return 0
            return len(form.names & self.submitted.keys()) / len(form.names | self.submitted.keys())

        best = max(forms, key=lambda form: (overlap(form), form.path == self.request.path), default=None)
        return best if best is not None and overlap(best) >= 0.4 else None

    def _is_in_returned_form(self, mark: Mark) -> bool:
        return self.returned is not None and mark.form == self.returned.id

    def by_errors(self) -> Judgement | None:
        errors = [mark for mark in self.new(Tone.ERROR) if self._accuses(mark)]
        if not errors:
            return None
        message = _message(errors)
        if self.succeeded:
            if self.moved_on:
                return None
            return Judgement(Reason.DOUBTFUL_MARK, "it shows both an error and a success", message)
        on_the_form = not self.redirected and any(map(self._is_in_returned_form, errors))
        only_tells = not self.redirected and any(
            mark.is_scripted and self.is_whole_reply(mark) for mark in errors
        )
        if not (self.compared or only_tells) and not (on_the_form and (self.carried or not self.entered)):
            return Judgement(Reason.DOUBTFUL_MARK, "the page before it was not seen", message)
        if self.echoed and (self.moved_on or not (self.returned or self.redirected)):
            return Judgement(Reason.DOUBTFUL_MARK, "it shows an error, but also what was submitted", message)
        if self._removed_something():
            return Judgement(Reason.DOUBTFUL_MARK, "it shows an error, but something is gone too", message)
        return Judgement(Reason.FORM_ERROR, message=message)

    def by_words(self) -> Judgement | None:
        """For pages that print a failure just as they print a success."""
        told = [
            *(line.text for line in self.new_lines if line.is_boxed or self._stands_out(line)),
            *(mark.text for mark in self.succeeded),
        ]
        for text in told:
            if tone_of_words(text, self.typed) is Wording.NOTHING_CHANGED:
                return Judgement(Reason.UNCLEAR_REPLY, "the page says that nothing was changed", text[:200])
        if not self.complaints:
            return None
        line, force = self.complaints[0]
        praised = any(line.text not in mark.text for mark in self.succeeded)
        if not line.is_boxed and (praised or (self.echoed and self.moved_on)):
            return None
        stands_out = self._stands_out(line)
        if force < Force.REPORT and not stands_out and (praised or (self.echoed and self.moved_on)):
            return None  # A notice that belongs to the new page.
        is_message = (line.is_boxed and (force is Force.REPORT or not self.redirected)) or (
            stands_out and (force is Force.REPORT or line.is_boxed or self.carried)
        )
        is_contested = praised or self.echoed or self._removed_something() or self._says_it_succeeded()
        # A page that the write led on to may have troubles of its own, above all the first after signing in.
        may_be_its_own = (
            self.moved_on and not self._was_seen and (signs_in(self.request) or not line.is_boxed)
        )
        if is_message and self.compared and not (is_contested or may_be_its_own):
            return Judgement(Reason.FORM_ERROR, "a new line says that it failed", line.text[:200])
        return Judgement(Reason.DOUBTFUL_MARK, "a new line speaks of failure", line.text[:200])

    def _says_it_succeeded(self) -> bool:
        lines = (line for line in self.new_lines if line.is_boxed or len(self.new_lines) <= 5)
        return any(tone_of_words(line.text, self.typed) is Wording.SUCCESS for line in lines)

    def by_script_alone(self) -> Judgement | None:
        """A reply that shows nothing itself, and warns or leads elsewhere."""
        if len(self.page.text) > _SIGNPOST_TEXT:
            return None
        if self.page.leads_to and not self.succeeded:
            onward = judge_redirect(self.page.leads_to, self.request)
            if onward.verdict is not Verdict.LANDED:
                return onward
        warnings = [mark for mark in self.new(Tone.WARNING) if mark.is_scripted]
        return Judgement(Reason.DOUBTFUL_MARK, message=_message(warnings)) if warnings else None

    def _by_origin(self) -> Judgement | None:
        return None if self.echoed else judge_stranger(self.exchange, self.page, redirected=self.redirected)

    def _by_unclear_message(self) -> Judgement | None:
        """When a message is all that has changed, it has to be understood before it counts."""
        if len(self.new_lines) > 2 or (self.redirected and not self._was_seen):
            return None
        messages = [line.text for line in self.new_lines if line.is_boxed]
        shows_effect = self.echoed or (self.redirected and self.carried) or self._removed_something()
        if not messages or not self.compared or shows_effect or self._says_it_succeeded():
            return None
        if any(says_it_is_done(text, asked_by(self.request)) for text in messages):
            return None
        return unclear("its one new message does not plainly say that it succeeded", messages[0])

    def _removed_something(self) -> bool:
        """Some sites confirm a deletion in red. Then the list that it leads back to has grown shorter."""
        deletes = _DELETES.search(
            f"{self.request.method} {self.request.form.get('_method')} {self.request.path}"
        )
        before = self.earlier.text_of(self.page.url) if deletes and self.redirected else None
        return before is not None and len("".join(self.page.content.split())) < len("".join(before.split()))

    def is_whole_reply(self, mark: Mark) -> bool:
        return not mark.in_listing and len(mark.text) * 2 > len(self.page.text) and not self.echoed

    def _accuses(self, mark: Mark) -> bool:
        if mark.is_only_red:
            return False
        if mark.form is not None and self.redirected and not self._is_in_returned_form(mark):
            return mark.is_message and not self.moved_on
        if mark.is_message:
            return True
        if self.redirected:
            return False
        return self._is_in_returned_form(mark) or self.is_whole_reply(mark) or mark.is_named_error

    def _by_success(self) -> Judgement | None:
        if not self.succeeded:
            return None
        # A standing green banner proves nothing, so an unseen earlier page leaves a returned form open.
        if not self.compared and self.returned and not self.redirected:
            return Judgement(Reason.DOUBTFUL_MARK, "the page before it was not seen")
        return Judgement(Reason.CONFIRMED, "the page shows a new success message")

    def _by_password(self) -> Judgement | None:
        gates = [form for form in self.page.forms if form.is_sign_in_shaped]
        source = self.source_form
        if not gates or may_end_at_sign_in(self.request) or (source and len(source.passwords) > 1):
            return None
        if (
            self.returned in gates
            and self.returned
            and self.submitted.get(self.returned.passwords[0]) is not None
        ):
            return self._password_came_back(self.returned)
        if (
            self.page.offers_sign_out
            or is_sign_in_url(self.request.url)
            or all(form.is_aside for form in gates)
        ):
            return None
        if not self.compared:
            return Judgement(
                Reason.DOUBTFUL_MARK, "it ends on a password field, and the page before was not seen"
            )
        if any(form.passwords for form in self.earlier.forms()):
            return None
        if self.echoed or any(self.submitted.get(name) for form in gates for name in form.typed):
            return Judgement(Reason.DOUBTFUL_MARK, "a password field appeared")
        return Judgement(Reason.SIGN_IN_REQUIRED, "a password field appeared")

    def _password_came_back(self, form: Form) -> Judgement | None:
        at_sign_in = is_sign_in_url(self.request.url) or is_sign_in_url(self.page.url)
        if self.page.offers_sign_out and not is_sign_in_url(self.page.url):
            return None  # Signed in: this is a settings form that asks for the password.
        if at_sign_in or form.asks_username or not form.typed:
            return Judgement(Reason.SIGN_IN_FAILED)
        return Judgement(Reason.DOUBTFUL_MARK, "the password field came back")

    def _by_doubts(self) -> Judgement | None:
        warnings = [mark for mark in self.new(Tone.WARNING) if mark.is_message]
        if warnings and self.compared and self.returned and not self.redirected:
            return Judgement(Reason.FORM_ERROR, "the form is back with a warning", _message(warnings))
        stray = [] if self.moved_on else [mark for mark in self.new(Tone.ERROR) if not mark.in_listing]
        doubts = [*warnings, *self.new(Tone.ALERT), *stray]
        saved_here = self.echoed and not self.carried
        if doubts and not (self.echoed if self.moved_on else saved_here):
            return Judgement(Reason.DOUBTFUL_MARK, message=_message(doubts))
        if self.redirected or self.request.method != "POST" or (self.by_script and not self.carried):
            return None
        return Judgement(Reason.FORM_RETURNED) if (self.returned or self.carried) and not saved_here else None


def _message(marks: list[Mark]) -> str | None:
    best = min(marks, key=lambda mark: not mark.is_message, default=None)
    return best.text[:200] if best else None
