"""Evidence in the page or fragment that a write ends on.

Only what is new counts: a mark or a line that the site's earlier pages had belongs to the site. A page that
the write led on to may have troubles of its own, so more is asked of its messages.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.base.evidence import Evidence, Seen, Side
from truefact_rules.base.urls import path_of
from truefact_rules.dialects.interface import Call
from truefact_rules.dialects.redirects import judge_redirect
from truefact_rules.outcome.messages import Meaning, Says, meaning_of
from truefact_rules.traffic.exchange import Exchange
from truefact_rules.web.embedded import destination_in, is_script, markup_in, strings_in
from truefact_rules.web.http import Reply
from truefact_rules.web.identity import is_one_time
from truefact_rules.web.notices import Notice, standing_key
from truefact_rules.web.page import Form, Page, page_of
from truefact_rules.web.resources import asked_by
from truefact_rules.web.signin import is_sign_in_url, may_end_at_sign_in, signs_in
from truefact_rules.web.tones import Tone
from truefact_rules.web.wording import Wording, is_reminder, speaks_of_failure, wording_of

_HTML_TYPES = ("text/html", "application/xhtml+xml", "text/vnd.turbo-stream.html")
_SHORTEST_ECHO = 4
_FEW_LINES = 4
_MAX_MARKS = 200
_SHOWS_AN_ERROR = re.compile(r"(?<!console)\.error\(")


class HtmlReading(Struct, frozen=True):
    evidence: tuple[Evidence, ...]
    caused: frozenset[int] = frozenset()
    """The keys of the messages that this write raised, which do not belong to the site."""
    returned: Form | None = None
    submitted: Form | None = None
    """The form as it was served, on the page before."""
    page: Page | None = None

    @property
    def has_objection(self) -> bool:
        return any(each.side is not Side.SUCCESS for each in self.evidence)


def is_html(reply: Reply) -> bool:
    return reply.media_type in _HTML_TYPES and reply.json is None


def read_html(exchange: Exchange, call: Call, ignored: Sequence[str]) -> HtmlReading | None:
    """None when the reply has no HTML in it."""
    landing = call.landing
    markup = landing.text if is_html(landing) else markup_in(landing)
    if not (markup or (is_script(landing) and landing.body)):
        return None
    page = page_of(landing.url, markup, tuple(ignored))
    if not page.readable:
        return HtmlReading((Evidence(Seen.REPLY_UNREADABLE, "its HTML is nested too deeply"),))
    reader = _Reader(exchange, call, page)
    evidence = tuple(reader.evidence())
    caused = frozenset(standing_key(each.notice.text) for each in reader.meanings)
    return HtmlReading(evidence, caused, reader.returned, reader.source_form, page)


class _Reader:
    def __init__(self, exchange: Exchange, call: Call, page: Page) -> None:
        self.exchange, self.call, self.page = exchange, call, page
        self.request, self.earlier = call.request, exchange.earlier
        self.asked = asked_by(call.request)
        self.redirected = call.reply is not call.landing
        came_from = (call.request.path, path_of(exchange.source.frame_url))
        self.moved_on = self.redirected and call.landing.path not in came_from
        fields = call.request.json if isinstance(call.request.json, dict) else call.request.form
        self.submitted = {
            name: " ".join(value.split())
            for name, value in fields.items()
            if isinstance(value, str) and not is_one_time(name)
        }

    def evidence(self) -> Iterator[Evidence]:
        if self.call.reply.status in (201, 202):
            return
        messages = filter(None, map(self._of_message, self.meanings))
        # JSON may carry any part of the page, so its markup confirms nothing.
        yield from (
            each for each in messages if self.call.landing.json is None or each.side is not Side.SUCCESS
        )
        if self.page.is_blank and self.call.landing.json is None:
            yield from self._of_script()
        if is_html(self.call.landing):
            yield from filter(
                None,
                (
                    self._of_password_field(),
                    self._of_form() or self._of_whole_page() or self._of_lone_message(),
                    self._of_unmarked_failure(),
                ),
            )

    @cached_property
    def meanings(self) -> list[Meaning]:
        """Of the new marks, and of the lines that stand out though they have none."""
        marks = self._new_marks[-_MAX_MARKS:]
        if len(self.page.lines) == 1 and not self.redirected:  # What is all of a reply is its message.
            marks = [replace(each, is_boxed=True) for each in marks]
        meanings = [meaning_of(each, self.asked) or self._as_field_error(each) for each in marks]
        lines = (
            line for line in self._lines_that_stand_out() if not any(line in each.text for each in marks)
        )
        meanings += [meaning_of(Notice(parts=(line,), is_boxed=True), self.asked) for line in lines]
        return [each for each in meanings if each]

    @cached_property
    def _new_marks(self) -> list[Notice]:
        stood = self.earlier.marks(self.page.url) if self.page.marks else frozenset()
        return [each for each in self.page.marks if standing_key(each.text) not in stood]

    def _as_field_error(self, mark: Notice) -> Meaning | None:
        """In the form that came back, an error needs no words that we know."""
        is_error = mark.tone is Tone.ERROR and self._is_in_returned_form(mark) and not self.redirected
        is_harmless = (
            self.asked.mentions(mark.text)
            or wording_of(mark.text) is Wording.SUCCESS
            or is_reminder(mark.text)
        )
        return Meaning(Says.DOUBT, mark, None) if is_error and not is_harmless else None

    def _lines_that_stand_out(self) -> list[str]:
        """All of a very short page, all that is new on one that came back, or else its only heading."""
        page, was_seen = self.page, self.returned or self.earlier.has_seen(self.page.url)
        lines = self._unseen_lines if was_seen or len(page.lines) <= _FEW_LINES else page.lines
        if len(lines) <= _FEW_LINES:
            # On a page that the write led on to, such words are more likely its content.
            mild = (None, Wording.TROUBLE, Wording.BAD_INPUT) if self.redirected else (None,)
            return [line for line in lines if wording_of(line) not in mild and page.speaks(line)]
        return self._unseen(line for line in page.headings if speaks_of_failure(line, self.asked.texts))

    def _unseen(self, lines: Iterable[str]) -> list[str]:
        return [line for line in lines if standing_key(line) not in self._site_keys]

    @cached_property
    def _site_keys(self) -> frozenset[int]:
        return self.earlier.lines()

    @cached_property
    def _unseen_lines(self) -> list[str]:
        return self._unseen(self.page.lines)

    def _of_message(self, meaning: Meaning) -> Evidence | None:
        says, notice = meaning.says, meaning.notice
        if says is Says.SUCCEEDED:
            # A standing green banner proves nothing, so with no earlier page a returned form stays open.
            is_doubtful = not self.earlier.is_known and self.returned and not self.redirected
            is_marked = notice.element or (self.returned and not self.carried and not self.redirected)
            return meaning.as_evidence(Seen.HTML_SAYS_SUCCEEDED) if is_marked and not is_doubtful else None
        is_shut = self.moved_on and self.returned is not None and self.returned.is_hidden
        if notice.form is not None and self.redirected and (is_shut or not self._is_in_returned_form(notice)):
            return None  # Another form checks itself as it opens.
        if self._refuses_the_form(meaning):
            return meaning.as_evidence(Seen.FORM_REFUSED)
        is_the_writes = says is Says.FAILED or (says is Says.BAD_INPUT and notice.is_boxed)
        if is_the_writes and self._is_an_answer(meaning):
            return meaning.as_evidence(Seen.HTML_SAYS_FAILED)
        if says is not Says.FAILED and meaning.wording is not Wording.NOTHING_CHANGED and self._went_well:
            return None
        return meaning.as_evidence(Seen.HTML_ERROR_MARK)

    def _refuses_the_form(self, meaning: Meaning) -> bool:
        notice, form = meaning.notice, self.returned
        if form is None or self.moved_on or (self.echoed and not self.carried):
            return False
        is_red = notice.tone is Tone.ERROR
        if is_red and self._is_in_returned_form(notice) and (self.earlier.is_known or self.carried):
            return not self.redirected or (notice.is_boxed and not form.is_hidden)
        has_words = meaning.wording in (Wording.FAILURE, Wording.BAD_INPUT, Wording.TROUBLE)
        # A form that was taken may come back too, but seldom still holding what was typed.
        signs = (is_red or notice.tone is Tone.WARNING) + has_words + (self.carried and bool(notice.element))
        is_mild = notice.tone is Tone.WARNING and not has_words
        return signs >= 2 and self.earlier.is_known and notice.is_boxed and not (self.redirected or is_mild)

    def _is_an_answer(self, meaning: Meaning) -> bool:
        """Not what a page says of itself, as the first after signing in may."""
        is_whole_reply = not self.redirected and len(self.page.lines) <= _FEW_LINES
        if not (self.earlier.is_known or is_whole_reply) or (self.echoed and not self.carried):
            return False
        if self.call.landing.json is not None and len(self.page.lines) > 1:
            return False  # Such a reply may redraw any part of the page.
        is_first_sight = self.moved_on and not self.earlier.has_seen(self.page.url)
        return not (is_first_sight and (signs_in(self.request) or not meaning.notice.element))

    @cached_property
    def _went_well(self) -> bool:
        """The page shows what was typed, or signing in led on to a page with no sign-in form."""
        if signs_in(self.request) and self.moved_on and not self._sign_in_forms:
            return True
        return self.echoed and (self.moved_on or not self.carried)

    @cached_property
    def source_form(self) -> Form | None:
        return self._best_match(self.earlier.forms())

    @cached_property
    def returned(self) -> Form | None:
        return self._best_match(self.page.forms)

    @cached_property
    def typed(self) -> set[str]:
        """The distinctive values that the user typed."""
        form = self.source_form or self.returned
        values = (self.submitted.get(name, "") for name in (form.typed if form else self.submitted))
        return {value[:80] for value in values if len(value) >= _SHORTEST_ECHO and not value.isdigit()}

    @cached_property
    def echoed(self) -> bool:
        """The page shows what was typed as content, and the page before did not."""
        messages = [mark.text for mark in self.page.marks if mark.is_boxed]
        shown = ((value, line) for line in self.page.lines for value in self.typed if value in line)
        return any(
            not (any(line in each for each in messages) or speaks_of_failure(line, self.typed))
            and not self.earlier.showed(value)
            for value, line in shown
        )

    @cached_property
    def carried(self) -> bool:
        """Some form holds what was typed, ready to be sent again."""
        return any(value[:80] in self.typed for form in self.page.forms for value in form.values)

    def _best_match(self, forms: list[Form]) -> Form | None:
        def overlap(form: Form) -> float:
            visible = {*form.typed, *form.passwords} or form.names
            if not visible or len(visible & self.submitted.keys()) * 2 <= len(visible):
                return 0
            # A box that is not ticked sends nothing, and a button is no field.
            either = (self.submitted.keys() - form.buttons) | visible
            return len(form.names & self.submitted.keys()) / len(either)

        best = max(forms, key=lambda form: (overlap(form), form.path == self.request.path), default=None)
        return best if best is not None and overlap(best) >= 0.4 else None

    def _is_in_returned_form(self, mark: Notice) -> bool:
        return self.returned is not None and mark.form == self.returned.id

    def _of_form(self) -> Evidence | None:
        if self.redirected or self.request.method != "POST" or not (self.returned or self.carried):
            return None
        return None if self.echoed and not self.carried else Evidence(Seen.FORM_RETURNED)

    @cached_property
    def _sign_in_forms(self) -> list[Form]:
        return [form for form in self.page.forms if form.is_sign_in_shaped]

    def _of_password_field(self) -> Evidence | None:
        forms, page = self._sign_in_forms, self.page
        if not forms or may_end_at_sign_in(self.request):
            return None
        if self.source_form and len(self.source_form.passwords) > 1:
            return None  # A new password was chosen.
        if page.offers_sign_out and not is_sign_in_url(page.url):
            return None  # Signed in: this is a settings form that asks for the password.
        doubt = Evidence(Seen.HTML_ERROR_MARK, "it ends on a password field")
        if self.returned and self.returned in forms and self.returned.passwords[0] in self.submitted:
            at_sign_in = is_sign_in_url(self.request.url) or is_sign_in_url(page.url)
            is_sure = at_sign_in or self.returned.asks_username or not self.returned.typed
            return Evidence(Seen.PASSWORD_ASKED_AGAIN) if is_sure else doubt
        stood = any(form.passwords for form in self.earlier.forms()) or all(form.is_aside for form in forms)
        if stood or is_sign_in_url(self.request.url):
            return None
        is_next_step = any(self.submitted.get(name) for form in forms for name in form.typed)
        is_sure = self.earlier.is_known and not (self.echoed or is_next_step)
        return Evidence(Seen.PASSWORD_ASKED, "a password field appeared") if is_sure else doubt

    def _of_script(self) -> Iterator[Evidence]:
        """A reply that is only a script. Nothing is run, so its words only cast doubt."""
        script = self.call.landing.text if is_script(self.call.landing) else self.page.script
        if target := self.page.leads_to or destination_in(script):
            yield judge_redirect(target, self.request)
        if _SHOWS_AN_ERROR.search(script):
            yield Evidence(Seen.REPLY_HINTS_FAILURE, "its script shows an error")
        sentences = [text for text in strings_in(script) if " " in text and not text.startswith("<")]
        if len(sentences) > _FEW_LINES and not is_script(self.call.landing):
            return  # A page's script holds all the messages that it may ever show.
        if said := next((text for text in sentences if speaks_of_failure(text, self.asked.texts)), None):
            yield Evidence(Seen.REPLY_HINTS_FAILURE, "its script speaks of failure", said[:200])

    def _of_lone_message(self) -> Evidence | None:
        """When a message is all that has changed, it has to be understood before it counts."""
        was_seen = self.earlier.is_known and (not self.redirected or self.earlier.has_seen(self.page.url))
        if not was_seen or self.meanings or not self._new_marks or len(self._unseen_lines) > 2:
            return None
        messages = [
            each for each in self._new_marks if each.is_boxed and not self.asked.is_echoed_as_done(each.text)
        ]
        if not messages or self.echoed or self.carried or not self._unseen([messages[0].text]):
            return None
        detail = "its one new message does not plainly say that it succeeded"
        return Evidence(Seen.REPLY_UNCLEAR, detail, messages[0].text[:200], messages[0].element)

    def _of_unmarked_failure(self) -> Evidence | None:
        """Among much else that is new, such words may be the page's content, so they only cast doubt."""
        if self.meanings or signs_in(self.request):
            return None
        lines = self._unseen_lines[:_MAX_MARKS]
        failures = (line for line in lines if wording_of(line, self.asked.texts) is Wording.FAILURE)
        if said := next(filter(self.page.speaks, failures), None):
            return Evidence(Seen.HTML_ERROR_MARK, "a new line speaks of failure", said[:200])
        return None

    def _of_whole_page(self) -> Evidence | None:
        """Nothing objects, but is this the app's answer? It may be a firewall's page, or a bare shell."""
        page, exchange = self.page, self.exchange
        if not page.is_document or page.leads_to or self.echoed:
            return None
        if not exchange.is_form and _expects_data(self.call):
            return Evidence(Seen.FOREIGN_REPLY, "a script's save was answered with a whole page")
        if page.is_shell:
            if signs_in(self.request):
                return Evidence(Seen.REPLY_UNCLEAR, "signing in led to a bare shell")
            # A popup's or a frame's page may be only a script that hands the saved thing to its opener.
            has_opener = exchange.source.is_popup or not exchange.source.is_top_frame
            has_opener |= any(value in self.call.landing.text for value in self.typed)
            shell = Evidence(Seen.FOREIGN_REPLY, "it is a bare shell, as is served for any URL")
            return None if self.redirected or has_opener else shell
        known = self.earlier.furniture()
        if self.redirected or not known or known & page.furniture or page.offers_sign_out or not page.lines:
            return None
        if any(each.says is Says.SUCCEEDED for each in self.meanings):
            return None
        return Evidence(Seen.FOREIGN_REPLY, "the page shares no style, script or link with the site's others")


def _expects_data(call: Call) -> bool:
    accepts = call.request.headers.get("accept", "")
    if "html" in accepts or "hx-request" in call.request.headers:
        return False
    return "json" in accepts or isinstance(call.request.json, dict | list)
