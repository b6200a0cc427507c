"""A scene sorted into what the step did and what the page was doing anyway."""

from msgspec import Struct

from truefact_rules.steps.causes import Cause, RequestCause, attribute, request_of
from truefact_rules.steps.changes import Change, differences, explain
from truefact_rules.steps.reading import Field, Input, TreeLine
from truefact_rules.steps.scene import Scene, SeenRequest
from truefact_rules.steps.tones import Tenor
from truefact_rules.traffic.outputs import Sent, Write

_EDITS = ("input", "change", "click", "keydown")


class Account(Struct, frozen=True):
    scene: Scene
    requests: tuple[RequestCause, ...]
    changes: tuple[Change, ...]
    reacted: bool
    """The page answered an input while handling it."""
    trusted: tuple[Cause, ...] = (Cause.STEP, Cause.UNPROVEN)
    """The causes that count as the step's."""

    def own_requests(self) -> list[SeenRequest]:
        return [each.request for each in self.requests if each.cause in self.trusted]

    def cause_of(self, sent: Sent) -> Cause:
        request = request_of(sent, self.scene.requests)
        return next((each.cause for each in self.requests if each.request is request), Cause.PAGE)

    def own_writes(self) -> list[Write]:
        return [
            write
            for write in self.scene.writes
            if any(self.cause_of(attempt.sent) in self.trusted for attempt in write.attempts)
        ]

    def open_writes(self) -> list[Sent]:
        return [sent for sent in self.scene.open_writes if self.cause_of(sent) in self.trusted]

    def own_changes(self) -> list[Change]:
        return [each for each in self.changes if each.cause in self.trusted]

    def added(self, *tones: Tenor) -> list[TreeLine]:
        """The step's new lines: all of them, or those of these tones."""
        found = (each.difference for each in self.own_changes())
        return [each.line for each in found if each.is_added and (not tones or each.tone in tones)]

    def removed(self) -> list[TreeLine]:
        return [each.difference.line for each in self.own_changes() if not each.difference.is_added]

    def unanswered_press(self) -> Input | None:
        """The button that ends a step of several actions, if all that happened came before it."""
        scene = self.scene
        last = next((each for each in reversed(scene.inputs) if each.is_press), None)
        if last is None or scene.has_new_document or scene.popups or scene.is_closed or scene.dialogs:
            return None
        is_aside = not (last.submits or last.label.startswith("button") or last.on_target)
        others = [each for each in scene.inputs if each.label != last.label and not _comes_with(each, last)]
        if is_aside or not others or others[-1].began > last.began:
            return None
        since = next(
            each.began for each in scene.inputs if each.label == last.label and each.began >= others[-1].began
        )
        touches = (each.difference.line.touch for each in self.own_changes())
        times = [*(each.began for each in self.own_requests()), *(touch.at for touch in touches if touch)]
        stirred = any(each.stirred for each in scene.inputs if each.began >= since and each.type != "change")
        return None if stirred or any(time >= since - 0.002 for time in times) else last

    def field_pairs(self) -> list[tuple[Field, Field | None]]:
        """Each field as the step left it with its last input, and as it is now, if it is still there."""
        scene = self.scene
        if scene.before is None or scene.after is None:
            return []
        edited = {each.field.key: each.field for each in scene.inputs if each.field and each.type in _EDITS}
        now = {(field.key, field.id): field for field in scene.after.fields()}
        by_key = {field.key: field for field in scene.after.fields()}
        return [
            (edited.get(field.key, field), now.get((field.key, field.id)) or by_key.get(field.key))
            for field in scene.before.fields()
        ]

    def form_was_taken(self) -> bool:
        """What was typed is gone from its field, or the field is."""
        return any(
            was.value
            and was.type not in ("checkbox", "radio", "select", "password")
            and not (now and now.value)
            for was, now in self.field_pairs()
        )

    def newly_invalid(self) -> list[Field]:
        """A form that is reset after success often marks its emptied fields, so those do not count."""
        if self.scene.before is None or self.form_was_taken():
            return []
        marked = {field.key for field in self.scene.before.fields() if field.invalid}
        return [now for _, now in self.field_pairs() if now and now.invalid and now.key not in marked]


def _comes_with(event: Input, press: Input) -> bool:
    """Leaving a field for a button fires `change`, and pressing the button fires the form's events."""
    return event.type == "change" or (
        event.began >= press.began and event.type in ("submit", "invalid", "click")
    )


def account_for(scene: Scene) -> Account:
    found = differences(scene)
    reacted = scene.reacted or any(each.is_direct for each in found)
    edited = any(each.type in ("input", "change") for each in scene.inputs)
    answered = reacted or edited or any(not (each.is_restless or each.only_digits) for each in found)
    requests = attribute(scene, answered=answered)
    return Account(scene, tuple(requests), tuple(explain(scene, found, requests, reacted=reacted)), reacted)
