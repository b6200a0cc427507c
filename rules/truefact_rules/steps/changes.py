"""What two readings of a tab differ by, and which of that answers the step."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.steps.causes import Cause, RequestCause, proof_wait
from truefact_rules.steps.reading import Frame, TabReading, TreeLine
from truefact_rules.steps.scene import Scene, SeenRequest
from truefact_rules.steps.tones import Tenor, tone_of

_DIGITS = re.compile(r"\d+")
_RENDER_S = 0.5
_SOCKET_ANSWER_S = 5.0

Lines = tuple[TreeLine, ...]


def compare(before: TabReading | None, after: TabReading | None) -> tuple[Lines, Lines]:
    """Those added and those removed. A line that only moved, or was drawn again, is neither."""
    if before is None or after is None:
        return (), ()
    old, new = list(before.lines()), list(after.lines())
    return _beyond(new, old), _beyond(old, new)


def _beyond(lines: Sequence[TreeLine], others: Sequence[TreeLine]) -> Lines:
    """Of lines that read the same, the surplus is among those whose own element has no such line."""
    kept = {(line.id, line.role, line.text, line.state) for line in others}
    surplus = Counter((line.role, line.text, line.state) for line in lines)
    surplus.subtract((line.role, line.text, line.state) for line in others)
    candidates = [index for index, line in enumerate(lines) if surplus[line.role, line.text, line.state] > 0]
    chosen = []
    for index in sorted(
        candidates, key=lambda i: (lines[i].id, lines[i].role, lines[i].text, lines[i].state) in kept
    ):
        key = lines[index].role, lines[index].text, lines[index].state
        if surplus[key] > 0:
            surplus[key] -= 1
            chosen.append(index)
    return tuple(lines[index] for index in sorted(chosen))


class LineDifference(Struct, frozen=True):
    line: TreeLine
    is_added: bool
    tone: Tenor
    only_digits: bool
    """A line on the other side reads the same but for its numbers."""
    frame: str
    in_new_document: bool

    @property
    def is_restless(self) -> bool:
        touch = self.line.touch
        return touch is not None and (touch.idle_beats >= 2 or touch.idle_beats + touch.beats >= 3)

    @property
    def is_direct(self) -> bool:
        touch = self.line.touch
        if touch is None or self.in_new_document or (self.only_digits and self.is_restless):
            return False
        return touch.direct or (touch.ever_direct and not (self.only_digits and touch.beats >= 2))


class Change(Struct, frozen=True):
    difference: LineDifference
    cause: Cause
    proven_at: float = 0.0


def differences(scene: Scene) -> list[LineDifference]:
    if scene.before is None or scene.after is None:
        return []
    old = {frame.id: frame for frame in scene.before.frames}
    new = {frame.id: frame for frame in scene.after.frames}
    values = [field.value for field in scene.before.fields()] + [
        e.field.value for e in scene.inputs if e.field
    ]
    typed = frozenset(" ".join(value.split()) for value in values if len(value.strip()) > 3)
    # A frame that did not answer is not one that went away.
    ids = [*new, *(frame for frame in old if frame not in new and scene.after.whole)]
    return [each for frame in ids for each in _in_frame(frame, old.get(frame), new.get(frame), typed)]


def _in_frame(
    frame: str, before: Frame | None, after: Frame | None, typed: frozenset[str]
) -> Iterator[LineDifference]:
    old, new = before.lines if before else (), after.lines if after else ()
    gone = after.gone if after else {}
    added = _beyond(new, old)
    removed = tuple(replace(line, touch=gone.get(line.id)) for line in _beyond(old, new))
    is_new = before is None or after is None or before.document != after.document
    for lines, others, is_added in (added, removed, True), (removed, added, False):
        numbered = {(line.role, line.state, _DIGITS.sub("0", line.text)) for line in others}
        for line in lines:
            only_digits = (line.role, line.state, _DIGITS.sub("0", line.text)) in numbered
            tone = tone_of(line, typed) if is_added else Tenor.NONE
            yield LineDifference(line, is_added, tone, only_digits, frame, is_new)


def explain(
    scene: Scene, found: Sequence[LineDifference], requests: Sequence[RequestCause], *, reacted: bool
) -> list[Change]:
    own = [each for each in requests if each.is_own]
    others = [each.request for each in requests if not each.is_own]
    used = {each.frame for each in scene.inputs} | {each.request.navigates for each in own}
    if scene.after and scene.has_new_document:
        used.add(scene.after.top.id)
    return [
        Change(each, Cause.STEP if each.frame in used else Cause.PAGE)
        if each.in_new_document
        else _explain(scene, each, own, others, reacted)
        for each in found
    ]


def _explain(
    scene: Scene,
    difference: LineDifference,
    own: list[RequestCause],
    others: list[SeenRequest],
    reacted: bool,
) -> Change:
    touch = difference.line.touch
    if difference.is_direct:
        return Change(difference, Cause.STEP)
    if touch is None or difference.is_restless or scene.is_too_early(touch.at):
        return Change(difference, Cause.PAGE)
    toned = difference.tone is not Tenor.NONE and not difference.only_digits
    answers = [each for each in own if _answers(touch.at, each.request)]
    follows_a_poll = any(0 <= touch.at - (each.ended or 0) < 0.05 for each in others if each.method != "WS")
    if answers and not difference.only_digits and not follows_a_poll:
        surest = min(answers, key=lambda each: each.proven_at)
        return Change(difference, surest.cause, surest.proven_at)
    prompt = bool(answers) or scene.is_prompt(touch.at)
    recurs = touch.beats + (0 if prompt else touch.idle_beats) >= 2
    if not toned and (recurs or not (prompt or (reacted and not difference.only_digits))):
        return Change(difference, Cause.PAGE)
    wait = 0.0 if scene.familiar else proof_wait(touch.at - scene.since, prompt=prompt)
    return Change(difference, Cause.UNPROVEN, touch.at + wait)


def _answers(time: float, request: SeenRequest) -> bool:
    patience = _SOCKET_ANSWER_S if request.method == "WS" else _RENDER_S
    return request.began <= time <= (request.ended or time) + patience
