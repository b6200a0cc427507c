"""What two readings of a tab differ by, and which of that answers the step."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.outcome.messages import Meaning
from truefact_rules.steps.causes import Cause, RequestCause, proof_wait
from truefact_rules.steps.messages import meaning_of_line, shows_progress
from truefact_rules.steps.reading import Frame, Mutation, TabReading, TreeLine
from truefact_rules.steps.step import ObservedStep, SeenRequest
from truefact_rules.web.resources import Asked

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
    texts, other_texts = list(map(str, lines)), list(map(str, others))
    kept = {(line.id, text) for line, text in zip(others, other_texts, strict=True)}
    unmatched, surplus = Counter(other_texts), []
    for index in sorted(range(len(lines)), key=lambda each: (lines[each].id, texts[each]) not in kept):
        unmatched[texts[index]] -= 1
        if unmatched[texts[index]] < 0:
            surplus.append(index)
    return tuple(lines[index] for index in sorted(surplus))


class LineDifference(Struct, frozen=True):
    line: TreeLine
    is_added: bool
    meaning: Meaning | None
    only_digits: bool = False
    """A line on the other side reads the same but for its numbers."""
    frame: str = ""
    in_new_document: bool = False
    has_passed: bool = False
    """It is a message that came and went, as a toast does."""

    @property
    def keeps_changing(self) -> bool:
        mutation = self.line.mutation
        return mutation is not None and (
            mutation.idle_count >= 2 or mutation.idle_count + mutation.count >= 3
        )

    @property
    def is_direct(self) -> bool:
        mutation = self.line.mutation
        if mutation is None or self.in_new_document or (self.only_digits and self.keeps_changing):
            return False
        return mutation.direct or (mutation.ever_direct and not (self.only_digits and mutation.count >= 2))


class Change(Struct, frozen=True):
    difference: LineDifference
    cause: Cause
    proven_at: float = 0.0


def differences(step: ObservedStep) -> list[LineDifference]:
    if step.before is None or step.after is None:
        return []
    old = {frame.id: frame for frame in step.before.frames}
    new = {frame.id: frame for frame in step.after.frames}
    fields = (*step.before.fields(), *(each.field for each in step.inputs if each.field))
    pressed = next((each.label for each in reversed(step.inputs) if each.is_press), "")
    # The page may repeat what was typed, and the button's label says what was asked for.
    asked = Asked([field.value for field in fields if field.value], pressed)
    # A frame that did not answer is not one that went away.
    ids = [*new, *(frame for frame in old if frame not in new and step.after.whole)]
    found = [each for frame in ids for each in _in_frame(frame, old.get(frame), new.get(frame), asked)]
    answer = Mutation(step.last_input, ever_direct=True)
    for dialog in (each for each in step.dialogs if each.type == "alert"):
        line = TreeLine("alert", dialog.message, mutation=answer, element="alert()")
        found.append(LineDifference(line, True, meaning_of_line(line, asked)))
    for line in step.after.passed():
        if meaning := meaning_of_line(line, asked):
            found.append(LineDifference(line, True, meaning, has_passed=True))
    return [each for each in found if not each.line.ignored]


def _in_frame(
    frame: str, before: Frame | None, after: Frame | None, asked: Asked
) -> Iterator[LineDifference]:
    old, new = before.lines if before else (), after.lines if after else ()
    gone = after.gone if after else {}
    added = _beyond(new, old)
    removed = tuple(replace(line, mutation=gone.get(line.id)) for line in _beyond(old, new))
    is_new = before is None or after is None or before.document != after.document
    for lines, others, is_added in (added, removed, True), (removed, added, False):
        numbered = {(line.role, line.state, _DIGITS.sub("0", line.text)) for line in others}
        for line in lines:
            only_digits = (line.role, line.state, _DIGITS.sub("0", line.text)) in numbered
            meaning = meaning_of_line(line, asked) if is_added else None
            yield LineDifference(line, is_added, meaning, only_digits, frame, is_new)


def explain(
    step: ObservedStep, found: Sequence[LineDifference], requests: Sequence[RequestCause], *, reacted: bool
) -> list[Change]:
    own = [each for each in requests if each.is_own]
    others = [each.request for each in requests if not each.is_own]
    pressed = {each.document for each in step.inputs}
    used = {frame.id for frame in (step.before.frames if step.before else ()) if frame.document in pressed}
    used.update(each.request.navigates for each in own)
    if step.after and step.has_new_document:
        used.add(step.after.top.id)
    return [
        Change(each, Cause.STEP if each.frame in used else Cause.PAGE)
        if each.in_new_document
        else _explain(step, each, own, others, reacted)
        for each in found
    ]


def _explain(
    step: ObservedStep,
    difference: LineDifference,
    own: list[RequestCause],
    others: list[SeenRequest],
    reacted: bool,
) -> Change:
    mutation = difference.line.mutation
    if difference.is_direct:
        return Change(difference, Cause.STEP)
    if not mutation or difference.has_passed or difference.keeps_changing or step.is_too_early(mutation.at):
        return Change(difference, Cause.PAGE)
    is_message = difference.meaning or (difference.is_added and shows_progress(difference.line))
    answers = [each for each in own if _answers(mutation.at, each.request)]
    follows_a_poll = any(
        0 <= mutation.at - (each.ended or 0) < 0.05 for each in others if each.method != "WS"
    )
    if answers and not difference.only_digits and not follows_a_poll:
        surest = min(answers, key=lambda each: each.proven_at)
        return Change(difference, surest.cause, surest.proven_at)
    prompt = bool(answers) or step.is_prompt(mutation.at)
    recurs = mutation.count + (0 if prompt else mutation.idle_count) >= 2
    if (difference.only_digits or not is_message) and (
        recurs or not (prompt or (reacted and not difference.only_digits))
    ):
        return Change(difference, Cause.PAGE)
    wait = 0.0 if step.familiar else proof_wait(mutation.at - step.since, prompt=prompt)
    return Change(difference, Cause.UNPROVEN, mutation.at + wait)


def _answers(time: float, request: SeenRequest) -> bool:
    within = _SOCKET_ANSWER_S if request.method == "WS" else _RENDER_S
    return request.began <= time <= (request.ended or time) + within
