"""The ways in which a page stops a step. Without one of these, the page never accuses."""

from truefact_rules.base.verdict import Judgement, Reason
from truefact_rules.steps.account import Account
from truefact_rules.steps.reading import Field, Located, TreeLine
from truefact_rules.steps.scene import Scene
from truefact_rules.steps.tones import LIVE, Tenor, is_content
from truefact_rules.steps.values import wanted_value
from truefact_rules.web.wording import speaks_of_failure

_PRESSES = ("click", "keydown", "submit", "input", "change", "drop")
_MANY_LINES = 12


def quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= 160 else f'"{text[:160].rpartition(" ")[0]}…"'


def cover(scene: Scene) -> str:
    """What lay over the declared target, if that kept all input from it."""
    if any(each.on_target and each.type in _PRESSES for each in scene.inputs):
        return ""
    before, after = _targets(scene)
    if wanted_value(scene.action) is not None and not any(each.type == "click" for each in scene.inputs):
        return ""  # Typing needs no pointer.
    return before.cover or (after.cover if not scene.has_new_document else "")


def obstruction(account: Account) -> Judgement | None:
    scene = account.scene
    before, after = _targets(scene)
    pressed = [each for each in scene.inputs if each.type in _PRESSES and not each.disabled]
    unanswered = not account.own_changes() and not account.own_requests()
    if over := cover(scene):
        return Judgement(Reason.TARGET_COVERED, f"{over} lies over it")
    if (
        not any(each.on_target for each in pressed)
        and (unanswered or not pressed)
        and not scene.has_new_document
    ):
        if before.disabled and after.disabled:
            return Judgement(Reason.TARGET_DISABLED)
        looked_everywhere = scene.before and scene.after and scene.before.whole and scene.after.whole
        if looked_everywhere and before.understood and not before.visible and not after.visible:
            return Judgement(Reason.TARGET_MISSING, "it is hidden" if before.found else "")
    if unanswered and (last := next((e for e in reversed(scene.inputs) if e.type == "pointerdown"), None)):
        if last.disabled:
            return Judgement(Reason.TARGET_DISABLED, last.label)
        if last.covers and not any(each.on_target for each in pressed):
            return Judgement(Reason.TARGET_COVERED, f"{last.label} lies over {last.covers}")
    return None


def _targets(scene: Scene) -> tuple[Located, Located]:
    """One that was not looked for tells nothing. One named only after the action stands for both."""
    selector = scene.action.selector
    before, after = (page.target(selector) if page else None for page in (scene.before, scene.after))
    after = after or Located(understood=False)
    if before is None:
        untouched = not scene.inputs and not scene.has_new_document
        return (after, after) if untouched else (Located(understood=False),) * 2
    return before, after


def validation(account: Account) -> Judgement | None:
    """Two signs must agree: the browser's refusal, a field's mark, a message, the focus sent back."""
    scene = account.scene
    if account.form_was_taken():
        return None
    attempt = max(
        (each.began for each in scene.inputs if each.type in ("click", "keydown", "submit")), default=0
    )
    submitted = any(each.type == "submit" and each.began >= attempt for each in scene.inputs)
    errors = account.added(Tenor.ERROR)
    messages = errors or [line for line in account.added(Tenor.NONE, Tenor.DOUBT) if _is_message(line)]
    focused = {now.key for _, now in account.field_pairs() if now and now.focused}
    for refusal in (each for each in scene.inputs if each.type == "invalid" and each.began >= attempt):
        stopped = not submitted and any(each.submits and each.began >= attempt for each in scene.inputs)
        if refusal.field and (stopped or errors or (refusal.field.key in focused and not account.added())):
            # The browser's message can repeat what was typed.
            said = "" if refusal.field.secret else f": {quoted(refusal.message)}"
            return Judgement(Reason.VALIDATION_ERROR, f"the browser refused {refusal.label}{said}")
    if account.added(Tenor.SUCCESS) and not errors:
        return None
    for field in account.newly_invalid():
        if messages or field.key in focused or scene.submits:
            said = f": {quoted(messages[0].text)}" if messages else ""
            return Judgement(Reason.VALIDATION_ERROR, f'"{field.label or field.key}" is marked invalid{said}')
    kept = [now for _, now in account.field_pairs() if now]
    if not kept or account.added(Tenor.SUCCESS) or _changed_content(account):
        return None
    if errors and scene.submits:
        return Judgement(Reason.VALIDATION_ERROR, quoted(errors[0].text))
    return _still_invalid(account, kept) if scene.submits else None


def _still_invalid(account: Account, fields: list[Field]) -> Judgement | None:
    """A form that was marked before the step shows nothing new when it refuses again."""
    assert account.scene.after is not None
    if (account.own_changes() or account.own_requests()) and not account.unanswered_press():
        return None
    shown = [line for line in account.scene.after.lines() if line.tone == "error" or line.has_role("alert")]
    for field in fields:
        if field.invalid and (field.focused or any(line.has_role("form") for line in shown)):
            return Judgement(Reason.VALIDATION_ERROR, f'"{field.label or field.key}" is still marked invalid')
    return None


def _changed_content(account: Account) -> bool:
    """A list gained or lost an entry that is no message, so the step may have worked."""
    lines = (*account.added(Tenor.NONE), *account.removed())
    return any(is_content(line) and line.tone != "error" for line in lines)


def _is_message(line: TreeLine) -> bool:
    return line.role in ("text", *LIVE) and not is_content(line)


def page_error(account: Account) -> Judgement | None:
    """A new error that is announced or built as one, with nothing beside it to say that the step worked."""
    added = account.added()
    if account.added(Tenor.SUCCESS) or account.form_was_taken() or _changed_content(account):
        return None
    for line in account.added(Tenor.ERROR):
        signs = bool(line.tone) + line.has_role(*LIVE) + speaks_of_failure(line.text)
        if (signs >= 2 or line.tone == "error") and len(added) <= _MANY_LINES and not is_content(line):
            return Judgement(Reason.PAGE_ERROR, quoted(line.text))
    return None
