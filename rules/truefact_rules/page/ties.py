"""Which of a page's messages answers which write, as evidence for that write.

1. A message answers only if no look had it before the reply. How soon it then comes makes no difference
   within `ANSWER_S`, so that a slow machine gives the same verdict as a fast one.
2. It answers the write whose reply holds its words, or else the latest press's. A write that failed on the
   wire explains any error. If several could be meant, or another request failed too, it only casts doubt.
3. Another document or view has messages of its own, so there a mark alone counts only on a toast.
"""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.kept.unsent import sent_empty
from truefact_rules.outcome.messages import Meaning, Says, meaning_of
from truefact_rules.page.sightings import LONG_AGO, NEVER, Instant, Sighting, Sightings
from truefact_rules.traffic.outputs import Sent
from truefact_rules.web.notices import Notice
from truefact_rules.web.resources import Asked
from truefact_rules.web.tones import Tone
from truefact_rules.web.wording import Wording

ANSWER_S = 3.0
"""How long after a reply a message can still answer it."""
SLOW_ANSWER_S = 8.0
"""The same where the reply is not the outcome."""
PROMPT_S = 0.4
SIGN_IN_STAYS_S = 1.5
KEPT_BYTES = 128 << 10
_SHORTEST_QUOTE = 8
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")


@dataclass(eq=False)
class Awaited:
    """A write, a link or a socket's frame that the page may answer."""

    id: str
    sent: Sent
    asked: Asked
    began: Instant
    answered: Instant = NEVER
    concluded: float = 0.0
    """When the latest news of it came, which is later than its reply where that was only a ticket."""
    left: Instant = NEVER
    """When the user went on to something else."""
    reply: bytes = b""
    status: int | None = None
    number: int | None = None
    is_slow: bool = False
    has_failed: bool = False
    signs_in: bool = False
    is_form: bool = False
    own: tuple[Evidence, ...] = ()
    """For a link or a frame, which has no evidence but this and the page's."""
    shown: tuple[tuple[str, str], ...] = ()
    """The page's fields at the first look after it went out, if one held a value that it sent empty."""
    told: tuple[Evidence, ...] = ()
    meanings: dict[Notice, Meaning | None] = field(default_factory=dict)

    @property
    def until(self) -> float:
        return max(self.began.time, self.concluded) + (SLOW_ANSWER_S if self.is_slow else ANSWER_S)

    def hear(self, reply: bytes) -> None:
        self.reply = reply[:KEPT_BYTES]
        self.__dict__.pop("_replied", None)

    def meaning_of(self, notice: Notice) -> Meaning | None:
        if notice not in self.meanings:
            self.meanings[notice] = meaning_of(notice, self.asked)
        return self.meanings[notice]

    def carries(self, notice: Notice) -> bool:
        """Whether the reply holds the message's words as data. A box in its HTML was weighed there."""
        said = (_letters(piece) for part in notice.parts for piece in (part, part.partition(": ")[2]))
        is_quoted = any(len(each.encode()) >= _SHORTEST_QUOTE and each in self._replied for each in said)
        return is_quoted and not self.asked.mentions(notice.text)

    @cached_property
    def _replied(self) -> str:
        return "" if self.reply.lstrip().startswith(b"<") else _letters(self.reply.decode(errors="replace"))


def page_evidence(page: Sightings, writes: Sequence[Awaited]) -> dict[Awaited, tuple[Evidence, ...]]:
    found: dict[Awaited, list[Evidence]] = {
        write: [*_of_sign_in(page, write), *_of_fields(write)] for write in writes
    }
    for sighting in page.news:
        for write, evidence in _answered_by(sighting, page, writes):
            found[write].append(evidence)
    for write in writes[-1:]:
        found[write] += _still_shown(page, write)
    return {write: tuple(evidence) for write, evidence in found.items()}


def _answered_by(
    sighting: Sighting, page: Sightings, writes: Sequence[Awaited]
) -> Iterator[tuple[Awaited, Evidence]]:
    notice = sighting.notice
    open_ones = [each for each in writes if _may_answer(sighting, each)]
    carrying = [each for each in open_ones[-8:] if each.carries(notice)]
    # Of writes with a press between them, the earlier had its turn.
    latest = [each for each in open_ones if each.left > open_ones[-1].began]
    candidates = carrying[-1:] or latest
    for write in candidates:
        meaning, is_carried = write.meaning_of(notice), bool(carrying)
        if meaning is None and is_carried:  # Unmarked text is a message when the server sent it as data.
            meaning = write.meaning_of(replace(notice, is_boxed=True)) if " " in notice.text else None
            is_sentence = meaning and (meaning.wording or notice.text.endswith((".", "!", "。")))
            meaning = meaning if is_sentence and not sighting.is_in_new_view else None
        if meaning is None or (
            sighting.is_in_new_view and not (is_carried or _follows_into_view(meaning, write))
        ):
            continue
        if meaning.says is Says.SUCCEEDED:
            if len(candidates) == 1 and write.left > sighting.seen:
                yield write, meaning.as_evidence(Seen.PAGE_SAYS_SUCCEEDED)
        elif not any(each.has_failed for each in (carrying or open_ones)):
            is_sure = len(candidates) == 1 and write.left > sighting.seen and not page.failed_before(sighting)
            if seen := _kind_of_error(meaning, sighting, write, is_sure=is_sure, is_carried=is_carried):
                yield write, meaning.as_evidence(seen, _DETAILS[seen])


_DETAILS = {
    Seen.PAGE_SAYS_FAILED: "",
    Seen.PAGE_SHOWS_REPLY: "it shows the reply's words as an error",
    Seen.PAGE_ERROR_MARK: "it shows an error or a warning that may be about this write",
}


def _kind_of_error(
    meaning: Meaning, sighting: Sighting, write: Awaited, *, is_sure: bool, is_carried: bool
) -> Seen | None:
    says, is_red = meaning.says, meaning.notice.tone is Tone.ERROR
    if is_carried and meaning.wording in (Wording.FAILURE, Wording.BAD_INPUT):
        return Seen.PAGE_SAYS_FAILED if says is Says.FAILED else Seen.PAGE_SHOWS_REPLY
    if is_carried and is_red and meaning.notice.is_message and meaning.wording is not Wording.MIXED:
        return Seen.PAGE_SHOWS_REPLY
    if says is Says.FAILED:
        return Seen.PAGE_SAYS_FAILED if is_sure else Seen.PAGE_ERROR_MARK
    if says is Says.BAD_INPUT and write.sent.method == "WS" and write.own and meaning.notice.is_message:
        return Seen.PAGE_SHOWS_REPLY  # Where the server draws the page, this is its refusal.
    if says is Says.WARNING or write.left < sighting.seen or sighting.follows_typing:
        return None
    # A form that is emptied or opened after a save checks itself, and asks for input under its fields.
    is_fresh_form = sighting.held is not None and not any(map(write.asked.mentions, sighting.held))
    if says is Says.BAD_INPUT and is_fresh_form and not (meaning.notice.floats or sighting.is_in_new_view):
        return None
    return Seen.PAGE_ERROR_MARK


def _follows_into_view(meaning: Meaning, write: Awaited) -> bool:
    """A script may load the next page to show its message there. A form's next page was read as HTML."""
    notice = meaning.notice
    has_words = meaning.wording is not None and not (
        write.signs_in or write.is_form or write.sent.method == "WS"
    )
    return notice.floats or (notice.is_boxed and (has_words or write.sent.method == "GET"))


def _may_answer(sighting: Sighting, write: Awaited) -> bool:
    drawn = sighting.absent.time if sighting.is_in_new_view else sighting.seen.time - ANSWER_S
    is_in_time = max(sighting.absent.time, drawn) < write.until  # A new document may be slow to be drawn.
    return write.answered < sighting.seen and sighting.absent < write.left and is_in_time


def _still_shown(page: Sightings, write: Awaited) -> list[Evidence]:
    """A page that is refused twice in the same words has nothing new to show."""
    if not (page.loaded < write.began and write.answered < page.looked):
        return []
    earlier = (each.notice for each in page.news if LONG_AGO < each.seen < write.answered)
    kept = (
        each
        for each in earlier
        if each.tone is Tone.ERROR and each in page.look.notices and write.carries(each)
    )
    meanings = filter(None, map(write.meaning_of, kept))
    return [each.as_evidence(Seen.PAGE_SHOWS_REPLY) for each in meanings if each.says is not Says.SUCCEEDED]


def _of_fields(write: Awaited) -> Iterator[Evidence]:
    if write.shown and (found := sent_empty(write.asked.sent, write.shown, write.reply)):
        yield found


def _of_sign_in(page: Sightings, write: Awaited) -> Iterator[Evidence]:
    """For a sign-in that led to a new document. An app may show its form briefly as it checks the session."""
    if not (write.signs_in and write.answered <= page.loaded < write.left and page.has_seen_document):
        yield from (each for each in write.told if each.seen in (Seen.PAGE_ASKS_AGAIN, Seen.PAGE_SIGNED_IN))
    elif page.sign_in_since is NEVER:
        if len(page.look.lines) > 2 or page.look.is_excerpt:
            yield Evidence(Seen.PAGE_SIGNED_IN)
    elif page.sign_in_since.time < write.until:
        has_stayed = page.looked.time - page.sign_in_since.time >= SIGN_IN_STAYS_S or write.left < NEVER
        if has_stayed and any(_letters(name) in write.asked.keys for name in page.look.sign_in):
            yield Evidence(Seen.PAGE_ASKS_AGAIN, "the page drew the sign-in form again")


def _letters(text: str) -> str:
    """The same for a sentence on the page and in any JSON or script that carried it."""
    plain = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "", html.unescape(text))
    return re.sub(r"[\W_]+", "", plain.lower())
