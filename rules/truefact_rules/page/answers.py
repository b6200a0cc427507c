"""Which of a page's messages answers which deed, and what that does to the deed's verdict.

Theory of operation. A page is seen only in looks, so a message is known to have come between the last look
that lacked it and the first that had it. Times are those at which things were heard, which keeps the order
of a look and a reply.

1. A message that was there before the reply answers nothing: it is a standing banner, or optimism.
2. One that came after the request went out is tied to it by time. One that may be older needs another tie:
   its words are in the reply, it was seen fading in, or it states a failure and then leaves as a toast does.
3. Of several deeds, it answers the one whose reply holds its words, or else the one that it follows far more
   closely than the rest. Anything else that failed just then may be its cause.
4. Only a sure tie accuses or confirms. An unsure error takes a landed back to inconclusive.
"""

import html
import math
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from urllib.parse import unquote_plus

from truefact_rules.base.echoes import without_echoes
from truefact_rules.base.recent import Recent
from truefact_rules.base.verdict import Judgement, Reason, Verdict
from truefact_rules.network.outputs import Sent
from truefact_rules.page import words
from truefact_rules.page.snapshot import Look, Notice
from truefact_rules.page.tones import wording_of
from truefact_rules.web.tones import Tone
from truefact_rules.web.wording import Wording, plainly_fails

ANSWER_S = 3.0
"""How long after a reply a message can still answer it."""
SLOW_ANSWER_S = 8.0
"""The same where the reply is not the outcome, and how long a toast is given to leave."""
PROMPT_S = 0.4
KEPT_BYTES = 128 << 10
_MAX_DEEDS = 64
_BUSY_PER_S = 8
_MANY_LINES = 12
_SHORTEST_QUOTE = 8
_SIGN_IN_STAYS_S = 1.5
_WEAK = (Reason.ACCEPTED, Reason.REDIRECTED, Reason.QUEUED)
UNTOLD = (Reason.UNCLEAR_REPLY, Reason.UNREADABLE_REPLY, Reason.FORM_RETURNED, Reason.DOUBTFUL_MARK)
"""The server answered and the reply did not tell, so the page may."""
_OPEN = (*UNTOLD, Reason.AWAITING_COMPLETION)
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")
_VALUE = re.compile(r'(?<=[=:])\s?"?([^"&=\n]{4,200})')
_SENTENCE = re.compile(r"(?:\S+ ){3}|[。！]$")
_DELETES = re.compile(r"delet|remov|destroy|trash|discard|cancel|reject", re.IGNORECASE)


class Kind(Enum):
    WRITE = "a write that the wire judges"
    FRAMES = "frames on a socket that no dialect understands"
    LINK = "a GET that may have acted"


@dataclass(eq=False)
class Deed:
    """Something sent, that the page may answer."""

    kind: Kind
    sent: Sent
    began: float
    request: bytes = b""
    reply: bytes | None = None
    answered: float = math.inf
    concluded: float = 0.0
    """When the latest news of it came, which is later than its reply where that was only a ticket."""
    left: float = math.inf
    """When the user went on to something else."""
    wire: Judgement | None = None
    status: int | None = None
    loaded: dict[str, float] = field(default_factory=dict)
    """When each frame first got a new document after it."""
    signs_in: bool = False
    typed: frozenset[str] = frozenset()

    @property
    def has_failed(self) -> bool:
        if self.wire is None:
            return (self.status or 0) >= 400
        return self.wire.verdict is not Verdict.LANDED and self.wire.reason not in _OPEN

    @property
    def until(self) -> float:
        is_slow = self.kind is Kind.FRAMES or (self.wire and self.wire.reason is Reason.AWAITING_COMPLETION)
        return max(self.began, self.concluded) + (SLOW_ANSWER_S if is_slow else ANSWER_S)

    @cached_property
    def own_words(self) -> frozenset[str]:
        values = _VALUE.findall(self.request[:8000].decode(errors="replace"))[:40]
        return frozenset(text for each in values if " " in (text := unquote_plus(each))) | self.typed

    @cached_property
    def asked(self) -> str:
        return _letters(unquote_plus(self.request.decode(errors="replace")))

    def discreet(self, notice: Notice) -> str:
        """Its words without those that were typed. A look asks again and again."""
        if self._told[0] != notice.text:
            self._told = notice.text, without_echoes(notice.text, self.typed)
        return self._told[1]

    def quotes(self, notice: Notice) -> bool:
        """Whether the reply holds the message's words, as the server's and not the user's."""
        if not self.reply:
            return False
        if self._replied[0] is not self.reply:
            self._replied = self.reply, _letters(self.reply.decode(errors="replace"))
        said = (_letters(piece) for part in notice.parts for piece in (part, part.partition(": ")[2]))
        return any(
            len(each.encode()) >= _SHORTEST_QUOTE and each in self._replied[1] and each not in self.asked
            for each in said
        )

    _replied: tuple[bytes, str] = (b"", "")
    _told: tuple[str, str] = ("", "")


@dataclass(slots=True, eq=False)
class _Sighting:
    notice: Notice
    absent: float
    """When a look last lacked it."""
    seen: float
    url: str
    is_crowded: bool
    """So much came with it that it may be part of another view."""
    is_redrawn: bool
    follows_typing: bool
    is_first_look: bool
    brings_fields: bool
    faded_in: bool = False
    has_left: bool = False
    has_answered: bool = False


class _Says(Enum):
    ERROR = "error"
    DOUBT = "doubt"
    SUCCESS = "success"


@dataclass(slots=True, frozen=True)
class _Answer:
    says: _Says
    sighting: _Sighting
    is_sure: bool


class Answers:
    """One page's deeds and messages, across its documents."""

    def __init__(self) -> None:
        self.deeds: deque[Deed] = deque(maxlen=_MAX_DEEDS)
        self.look = Look()
        self.looked = -math.inf
        self._loaded = -math.inf
        self._acted = -math.inf
        self._shown: dict[tuple[int, str], _Sighting] = {}
        self._news: deque[_Sighting] = deque(maxlen=60)
        self._standing: Recent[str, None] = Recent(256)
        self._failures: deque[float] = deque(maxlen=32)
        self._sign_in_since = math.inf
        self._baselines: Recent[Deed, float] = Recent(_MAX_DEEDS)

    @property
    def has_seen_document(self) -> bool:
        return self.looked > self._loaded

    def is_busy(self, now: float) -> bool:
        """So much is being sent that timing could tie no message to one deed."""
        return len(self.deeds) >= _BUSY_PER_S and now - self.deeds[-_BUSY_PER_S].began < 1

    def begin(self, deed: Deed) -> None:
        deed.typed = self.look.typed if len(self.look.typed) <= 40 else frozenset()
        self.deeds.append(deed)
        if deed.began - self._acted < 1:
            self._baselines.put(deed, self._acted)

    def forget(self, deed: Deed) -> None:
        if deed in self.deeds:
            self.deeds.remove(deed)

    def something_failed(self, now: float) -> None:
        """A read or a call of the page's own, which may raise an error too."""
        self._failures.append(now)

    def user_acted(self, now: float, *, is_early: bool = False) -> None:
        """`is_early`: it is told before the page has handled it."""
        if is_early:
            self._acted = now
        for deed in self.deeds:
            if deed.answered < now:
                deed.left = min(deed.left, now)

    def loaded(self, frame: str, now: float, *, is_top: bool) -> None:
        if is_top:
            self._loaded, self._sign_in_since = now, math.inf
        for deed in self.deeds:
            deed.loaded.setdefault(frame, now)

    def unchanged(self, time: float) -> None:
        """The page was still as the last look found it."""
        self.looked = max(self.looked, time)

    def see(self, look: Look, now: float) -> None:
        before, shown = self._shown, {}
        keys = {(each.node, each.text): each for each in look.notices}
        gone = {key[1]: sighting for key, sighting in before.items() if key not in keys}
        is_first = not self.has_seen_document
        is_crowded = len(look.lines - self.look.lines) > _MANY_LINES
        follows_typing = not is_first and bool(look.typed - self.look.typed)
        brings_fields = bool(look.fields - self.look.fields) and len(look.fields) >= len(self.look.fields)
        for key, notice in keys.items():
            earlier = gone.pop(key[1], None) if key not in before else None
            if sighting := before.get(key) or (earlier if earlier and not earlier.has_answered else None):
                sighting.faded_in |= notice.opacity > sighting.notice.opacity and now - sighting.seen < 1
            else:
                is_redrawn = bool(earlier) and not notice.floats
                sighting = _Sighting(
                    notice,
                    self.looked,
                    now,
                    look.url,
                    is_crowded,
                    is_redrawn,
                    follows_typing,
                    is_first,
                    brings_fields,
                )
                self._note(sighting)
            shown[key] = sighting
        for sighting in gone.values():
            sighting.has_left = not is_first and not is_crowded
        self._sign_in_since = min(self._sign_in_since, now) if look.sign_in else math.inf
        self.look, self.looked, self._shown = look, now, shown

    def _note(self, sighting: _Sighting) -> None:
        notice = sighting.notice
        is_marked = notice.is_message or notice.tone is not None
        if not any(_may_answer(sighting, deed) for deed in self.deeds):
            if is_marked and not notice.floats:
                self._standing.put(notice.text, None)
        elif notice.text not in self._standing and (is_marked or not sighting.is_crowded):
            self._news.append(sighting)

    def watch_until(self) -> float:
        """When no look can tell more of the deeds so far."""
        until = max((min(deed.until, deed.left + PROMPT_S) for deed in self.deeds), default=-math.inf)
        for sighting in self._news:
            if sighting.has_answered and not sighting.has_left and sighting.notice.tone is Tone.ERROR:
                until = max(until, sighting.seen + SLOW_ANSWER_S)
        return until

    def judgements(self, *, is_last: bool = False) -> Iterator[tuple[Deed, Judgement | None]]:
        """What the page makes of each deed. None leaves the wire's word standing."""
        while self._news and self.looked - self._news[0].seen > 4 * SLOW_ANSWER_S:
            expired = self._news.popleft()
            for deed in [each for each in self.deeds if each.answered < expired.seen]:
                self.deeds.remove(deed)
        answers: dict[Deed, list[_Answer]] = {}
        for sighting in self._news:
            for deed, answer in self._assign(sighting, answers):
                answers.setdefault(deed, []).append(answer)
                sighting.has_answered = True
        for deed in list(self.deeds):
            again = self._sign_in_again(deed, is_last) if deed.signs_in else None
            yield deed, again or (_judge(deed, answers.get(deed) or self._kept(deed)) if self._news else None)

    def _assign(self, sighting: _Sighting, taken: dict[Deed, list[_Answer]]) -> list[tuple[Deed, _Answer]]:
        notice = sighting.notice
        deeds = sorted((each for each in self.deeds if _may_answer(sighting, each)), key=lambda d: d.answered)
        if not deeds or (says := _says(sighting, deeds[-1])) is None:
            return []
        quoting = [each for each in deeds[-8:] if each.quotes(notice)]
        waiting = [
            each for each in deeds if all(a.sighting.seen == sighting.seen for a in taken.get(each, ()))
        ]
        if quoting:
            deeds = [each for each in quoting if each in waiting] or quoting[-1:]
        else:
            deeds = [each for each in waiting or deeds[-1:] if sighting.absent < each.left]
        if not deeds:
            return []
        if says is not _Says.SUCCESS and (failed := [each for each in deeds if each.has_failed]):
            return [(failed[-1], _Answer(says, sighting, False))]
        delay = sighting.seen - deeds[-1].answered
        if _is_prompt(sighting, deeds[-1]):
            deeds = [each for each in deeds if sighting.seen - each.answered <= max(3 * delay, delay + 0.1)]
        found = ((each, self._tie(sighting, each, says, each in quoting)) for each in deeds)
        return [
            (each, _Answer(says, sighting, tie and len(deeds) == 1)) for each, tie in found if tie is not None
        ]

    def _tie(self, sighting: _Sighting, deed: Deed, says: _Says, is_quoted: bool) -> bool | None:
        """True if it surely answers the deed, False if it may, and None if nothing suggests so."""
        notice = sighting.notice
        is_new = sighting.absent >= deed.began or sighting.faded_in
        is_reloaded = deed.loaded.get(notice.frame, math.inf) < sighting.seen
        is_elsewhere = (
            is_reloaded
            or (
                sighting.url.partition("#")[0] != deed.sent.source.page_url.partition("#")[0]
                and deed.sent.source.is_top_frame
            )
            or (sighting.is_crowded and sighting.absent >= deed.began)
        )
        if is_elsewhere and deed.kind is Kind.FRAMES and not notice.floats:
            return None
        if says is _Says.SUCCESS:
            if is_elsewhere:
                return (notice.is_message and (is_new or is_quoted or is_reloaded)) or None
            return is_new or is_quoted
        states_failure = plainly_fails(notice.text, deed.own_words)
        is_rivalled = any(sighting.absent - 1 <= each <= sighting.seen for each in self._failures)
        if is_elsewhere:
            # Another view has banners of its own, and the wire has read the page that a form led to.
            is_open = deed.kind is Kind.LINK or (deed.wire is not None and deed.wire.reason in _OPEN)
            if notice.floats or (notice.is_message and (sighting.has_left or is_open)):
                return not is_rivalled and (states_failure or is_quoted)
            return None
        if is_quoted:
            return True
        is_new = is_new or sighting.absent >= self._baselines.get(deed, math.inf)
        is_prompt = _is_prompt(sighting, deed)
        if deed.left < sighting.seen:  # It may answer what was done next, which need not have sent anything.
            return False if is_new and is_prompt else None
        if words.ASKS_FOR_INPUT.search(notice.text) and deed.kind is not Kind.FRAMES:
            # The page's own check of the next thing that was tried looks just like this.
            return False if is_new and is_prompt and not sighting.follows_typing else None
        if not is_prompt and not (states_failure or (notice.is_message and not sighting.follows_typing)):
            return None
        if not is_new and not sighting.has_left and sighting.is_first_look and not notice.floats:
            return None
        if is_rivalled or sighting.is_redrawn or (not is_prompt and sighting.follows_typing):
            return False
        if not is_new:
            return states_failure and sighting.has_left and notice.is_message
        return is_prompt or states_failure or notice.floats

    def _kept(self, deed: Deed) -> list[_Answer]:
        """A page that is refused twice in the same words has nothing new to show."""
        return [
            _Answer(_Says.ERROR, each, True)
            for each in self._news
            if each.has_answered
            and each.seen < deed.answered < self.looked
            and not each.has_left
            and not deed.loaded
            and b"<" not in (deed.reply or b"")[:1]
            and deed.quotes(each.notice)
            and _says(each, deed) is _Says.ERROR
        ]

    def _sign_in_again(self, deed: Deed, is_last: bool) -> Judgement | None:
        """An app may show its sign-in form for a moment while it checks the session."""
        is_open = deed.wire is not None and deed.wire.reason in (*_WEAK, *_OPEN)
        if not (is_open and deed.answered <= self._loaded < deed.left):
            return None
        since = self._sign_in_since
        is_tried_again = any(each.signs_in and each.began > since for each in self.deeds)
        if since > deed.until or not any(_letters(name) in deed.asked for name in self.look.sign_in):
            return None
        if is_last or is_tried_again or self.looked - since >= _SIGN_IN_STAYS_S:
            self.forget(deed)
            return Judgement(Reason.SIGN_IN_FAILED, "the page drew the sign-in form again")
        return None


def _may_answer(sighting: _Sighting, deed: Deed) -> bool:
    return deed.answered < sighting.seen and max(sighting.absent, sighting.seen - ANSWER_S) < deed.until


def _is_prompt(sighting: _Sighting, deed: Deed) -> bool:
    news = deed.concluded if deed.concluded < sighting.seen + PROMPT_S else deed.answered
    return sighting.absent < max(news, deed.answered) + PROMPT_S


def _is_untold(deed: Deed) -> bool:
    return deed.wire is not None and deed.wire.reason is Reason.UNCLEAR_REPLY


def _is_replys_sentence(notice: Notice, deed: Deed) -> bool:
    """Unmarked text is a message when the server sent it as data. In markup, all text is the server's."""
    is_data = (deed.reply or b"").lstrip().startswith((b"{", b"["))
    return is_data and _SENTENCE.search(notice.text) is not None and deed.quotes(notice)


def _says(sighting: _Sighting, deed: Deed) -> _Says | None:
    notice, brings_fields = sighting.notice, sighting.brings_fields or sighting.is_crowded
    text, tone = notice.text, notice.tone
    if any(part.endswith(("?", "？", "؟")) for part in notice.parts) or words.is_reminder(text):
        return None
    if len(said := _letters(text)) >= 4 and said in deed.asked:
        return None
    asks = words.ASKS_FOR_INPUT.search(text)
    if asks and sighting.brings_fields and not deed.quotes(notice):
        return None  # A form that has just opened is checking itself.
    wording = wording_of(text, deed.own_words)
    if wording is Wording.SUCCESS and words.ASKS_FOR_INPUT.match(text):
        wording = None  # As in "Enter a name for the saved search".
    if wording is Wording.SUCCESS:
        return _Says.SUCCESS if tone or notice.is_message or len(text) < 40 else None
    if wording is Wording.PENDING:
        return None
    if tone is Tone.ERROR:
        if wording in (Wording.FAILURE, Wording.NOTHING_CHANGED):
            return _Says.ERROR
        # What is deleted is often confirmed in red.
        is_doubtful = wording or _DELETES.search(f"{deed.sent.method} {deed.sent.url} {deed.sent.operation}")
        if not notice.is_message:  # Red text may be a state, such as "Overdue".
            may_be_meant = notice.is_named_error or _is_replys_sentence(notice, deed)
            return _Says.DOUBT if may_be_meant and not is_doubtful else None
        return _Says.DOUBT if is_doubtful else _Says.ERROR
    is_a_warning = notice.is_message and tone is Tone.WARNING
    if asks and not brings_fields:  # With new fields it is a wizard's next step.
        if deed.kind is Kind.FRAMES and is_a_warning:
            return _Says.ERROR  # Where the server draws the page, this is its refusal.
        if _is_replys_sentence(notice, deed):
            return _Says.ERROR if _is_untold(deed) else _Says.DOUBT
    if wording is None:
        return _Says.SUCCESS if tone is Tone.SUCCESS and notice.is_message else None
    if plainly_fails(text, deed.own_words):
        is_meant = notice.is_message or (_is_untold(deed) and _is_replys_sentence(notice, deed))
        # An app says "we", and a chat's answer may apologise for anything.
        is_chat = tone is None and not notice.floats and words.IN_FIRST_PERSON.search(text)
        return _Says.ERROR if is_meant and not is_chat and tone is not Tone.SUCCESS else _Says.DOUBT
    is_warned = is_a_warning or (notice.is_message and wording is Wording.NOTHING_CHANGED)
    return _Says.DOUBT if is_warned and wording is not Wording.MIXED else None


def _judge(deed: Deed, answers: list[_Answer]) -> Judgement | None:
    wire = deed.wire
    if not answers or deed.has_failed or (wire is None and deed.kind is Kind.WRITE):
        return None
    is_open = wire is None or wire.reason in _OPEN
    good = [each for each in answers if each.says is _Says.SUCCESS]
    confirmed = [each for each in good if each.is_sure]
    bad = [each for each in answers if each.says is not _Says.SUCCESS and (each.is_sure or not confirmed)]
    if not bad:
        is_lost = wire is not None and wire.reason is Reason.UNREADABLE_REPLY and deed.reply is None
        is_contradicted = wire is not None and plainly_fails(wire.message or "", deed.own_words)
        if not confirmed or not is_open or is_lost or is_contradicted:
            return None
        return Judgement(Reason.PAGE_CONFIRMED, "", deed.discreet(confirmed[0].sighting.notice))
    worst = max(bad, key=lambda each: (each.is_sure, each.says is _Says.ERROR))
    text = deed.discreet(worst.sighting.notice)
    is_plain = worst.is_sure and worst.says is _Says.ERROR
    is_mixed = confirmed or any(each.sighting.seen >= worst.sighting.seen for each in good)
    if is_plain and not is_mixed and (wire is None or wire.reason in (*_WEAK, *_OPEN)):
        return Judgement(Reason.PAGE_ERROR, "", text)
    if wire is None or is_open or not (worst.is_sure or wire.reason in _WEAK):
        return None
    how = "an error" if worst.says is _Says.ERROR else "a warning"
    tie = "" if worst.is_sure else " that may be about it"
    return Judgement(Reason.UNCLEAR_CHANGE, f"{wire.reason.wording}, but the page shows {how}{tie}", text)


def _letters(text: str) -> str:
    """The same for a sentence on the page and in any markup, JSON or script that carried it."""
    plain = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "", html.unescape(text))
    return re.sub(r"[\W_]+", "", plain.lower())
