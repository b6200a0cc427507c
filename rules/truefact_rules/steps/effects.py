"""What a step did, set apart from what the page was doing anyway."""

from msgspec import Struct

from truefact_rules.outcome.messages import Meaning, Says
from truefact_rules.steps.causes import Cause, RequestCause, attribute, request_of
from truefact_rules.steps.changes import Change, differences, explain
from truefact_rules.steps.messages import is_content, shows_progress
from truefact_rules.steps.reading import Field, Input, TreeLine
from truefact_rules.steps.step import ObservedStep, SeenRequest
from truefact_rules.traffic.outputs import Sent, Write

_EDITS = ("input", "change", "click", "keydown")


class Effects(Struct, frozen=True):
    step: ObservedStep
    requests: tuple[RequestCause, ...]
    changes: tuple[Change, ...]
    reacted: bool
    """The page answered an input while handling it."""
    trusted: tuple[Cause, ...] = (Cause.STEP, Cause.UNPROVEN)
    """The causes that count as the step's."""

    def own_requests(self) -> list[SeenRequest]:
        return [each.request for each in self.requests if each.cause in self.trusted]

    def cause_of(self, sent: Sent) -> Cause:
        request = request_of(sent, self.step.requests)
        return next((each.cause for each in self.requests if each.request is request), Cause.PAGE)

    def own_writes(self) -> list[Write]:
        return [
            write
            for write in self.step.writes
            if any(self.cause_of(attempt.sent) in self.trusted for attempt in write.attempts)
        ]

    def open_writes(self) -> list[Sent]:
        return [sent for sent in self.step.open_writes if self.cause_of(sent) in self.trusted]

    def own_changes(self) -> list[Change]:
        return [
            each for each in self.changes if each.cause in self.trusted and not each.difference.has_passed
        ]

    def added(self) -> list[TreeLine]:
        return [each.difference.line for each in self.own_changes() if each.difference.is_added]

    def removed(self) -> list[TreeLine]:
        return [each.difference.line for each in self.own_changes() if not each.difference.is_added]

    def messages(self) -> list[Meaning]:
        """The step's new ones. Where it left nothing new, the last that came and went."""
        found = [each.difference for each in self.changes if each.cause in self.trusted]
        stayed = [each for each in found if each.is_added and not each.has_passed]
        passed = [each for each in found if each.has_passed]
        return [each.meaning for each in stayed or passed[-1:] if each.meaning]

    def successes(self) -> list[Meaning]:
        return [each for each in self.messages() if each.says is Says.SUCCEEDED]

    def errors(self) -> list[Meaning]:
        """Warnings too."""
        return [each for each in self.messages() if each.says is not Says.SUCCEEDED]

    def is_busy(self) -> bool:
        return any(map(shows_progress, self.added())) and not self.successes()

    def unanswered_press(self) -> Input | None:
        """The button that ends a step of several actions, if all that happened came before it."""
        step = self.step
        last = next((each for each in reversed(step.inputs) if each.is_press), None)
        if last is None or step.has_new_document or step.popups or step.is_closed or step.dialogs:
            return None
        is_aside = not (last.submits or last.label.startswith("button") or last.on_target)
        others = [each for each in step.inputs if each.label != last.label and not _comes_with(each, last)]
        if is_aside or not others or others[-1].began > last.began:
            return None
        since = next(
            each.began for each in step.inputs if each.label == last.label and each.began >= others[-1].began
        )
        mutations = (each.difference.line.mutation for each in self.own_changes())
        times = [
            *(each.began for each in self.own_requests()),
            *(mutation.at for mutation in mutations if mutation),
        ]
        mutated = any(each.mutated for each in step.inputs if each.began >= since and each.type != "change")
        return None if mutated or any(time >= since - 0.002 for time in times) else last

    def field_pairs(self) -> list[tuple[Field, Field | None]]:
        """Each field as the step left it with its last input, and as it is now, if it is still there."""
        step = self.step
        if step.before is None or step.after is None:
            return []
        edited = {each.field.key: each.field for each in step.inputs if each.field and each.type in _EDITS}
        now = {(field.key, field.id): field for field in step.after.fields()}
        by_key = {field.key: field for field in step.after.fields()}
        return [
            (edited.get(field.key, field), now.get((field.key, field.id)) or by_key.get(field.key))
            for field in step.before.fields()
        ]

    def form_was_taken(self) -> bool:
        """What was typed is gone from its field, or the field is."""
        return any(
            was.value
            and was.type not in ("checkbox", "radio", "select", "password")
            and not (now and now.value)
            for was, now in self.field_pairs()
        )

    def changed_a_field(self) -> bool:
        return bool(self.step.inputs) and any(
            now and now.value != was.value for was, now in self.field_pairs()
        )

    def changed_storage(self) -> bool:
        before, after = self.step.before, self.step.after
        return bool(self.reacted and before and after and before.top.storage != after.top.storage)

    def may_have_worked(self) -> bool:
        """The page says so, took the form, or has a list that gained or lost an entry."""
        has_new_content = any(map(is_content, (*self.added(), *self.removed())))
        return bool(self.successes()) or self.form_was_taken() or has_new_content


def _comes_with(event: Input, press: Input) -> bool:
    """Leaving a field for a button fires `change`, and pressing the button fires the form's events."""
    return event.type == "change" or (
        event.began >= press.began and event.type in ("submit", "invalid", "click")
    )


def effects_of(step: ObservedStep) -> Effects:
    found = differences(step)
    reacted = step.reacted or any(each.is_direct for each in found)
    edited = any(each.type in ("input", "change") for each in step.inputs)
    answered = (
        reacted or edited or any(not (e.keeps_changing or e.only_digits or e.has_passed) for e in found)
    )
    requests = attribute(step, answered=answered)
    return Effects(step, tuple(requests), tuple(explain(step, found, requests, reacted=reacted)), reacted)
