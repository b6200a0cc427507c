"""The verdict of the page alone, for a step that sent no write."""

from truefact_rules.base.urls import host_of, path_of
from truefact_rules.base.verdict import Judgement, Reason, Verdict
from truefact_rules.steps import words
from truefact_rules.steps.account import Account
from truefact_rules.steps.causes import Cause, request_of
from truefact_rules.steps.mechanisms import cover, obstruction, page_error, quoted, validation
from truefact_rules.steps.reading import TabReading, TreeLine
from truefact_rules.steps.scene import Scene
from truefact_rules.steps.tones import Tenor, is_content, tone_of
from truefact_rules.steps.values import judge_values
from truefact_rules.steps.walls import wall

DECLARE = "declare what should follow with expect: a text, an element or a probe"
_DIALOGS = ("dialog", "alertdialog")


def unclear(what: str) -> Judgement:
    return Judgement(Reason.UNCLEAR_CHANGE, f"{what}; {DECLARE}")


def judge_page(account: Account) -> Judgement:
    scene = account.scene
    if any(dialog.accepted is None for dialog in scene.dialogs):
        return Judgement(Reason.PAGE_UNREADABLE, "a browser dialog is open, and waits for an answer")
    if scene.before is None or scene.after is None:
        return Judgement(Reason.PAGE_UNREADABLE, "its tab closed" if scene.is_closed else "it did not answer")
    if (over := cover(scene)) and (scene.has_new_document or scene.popups):
        return unclear(f"{over} lay over the target, and took the click")
    values = judge_values(account)
    blocked = obstruction(account)
    if blocked and not (values and values.verdict is Verdict.LANDED):
        return blocked
    judgement = wall(account) or values or validation(account) or _moved(account) or _stayed(account)
    if judgement.verdict is Verdict.LANDED and (ignored := last_press_ignored(account)):
        return ignored
    if judgement.verdict is Verdict.LANDED and judgement.reason is not Reason.VALUE_SET:
        return failure_beside(account) or judgement
    return judgement


def last_press_ignored(account: Account) -> Judgement | None:
    press = account.unanswered_press()
    return unclear(f"nothing followed its last press, on {press.label}") if press else None


def failure_beside(account: Account) -> Judgement | None:
    """A request that has no verdict of its own in this step still keeps the page from confirming it."""
    scene = account.scene
    for write in scene.writes:
        causes = (account.cause_of(attempt.sent) for attempt in write.attempts)
        if write.judgement.verdict is not Verdict.LANDED and Cause.DOUBTFUL in causes:
            return unclear(
                f"{write.sent.method} {path_of(write.sent.url)} failed meanwhile, and may be the step's"
            )
    own = account.own_requests()
    for sent in scene.out_of_scope:
        if (
            (request := request_of(sent, scene.requests)) in own
            and request
            and (request.failed or not request.ended)
        ):
            host = host_of(sent.url)
            return Judgement(
                Reason.UNCLEAR_CHANGE, f"a write to {host} did not succeed; add --api-origins {host}"
            )
    for request in own:
        direct = request.is_read and not request.navigates and scene.is_direct(request.began)
        if direct and request.failed and scene.before and host_of(request.url) == host_of(scene.before.url):
            return unclear(
                f"its {request.method} {path_of(request.url)} failed ({request.status or request.error})"
            )
    return None


def judge_arrival(scene: Scene, page: TabReading) -> Judgement:
    loads = [
        each for each in scene.requests if each.number >= scene.first_request and each.navigates == page.tab
    ]
    if page.url.startswith("chrome-error:"):
        last = loads[-1] if loads else None
        return Judgement(Reason.NAVIGATION_FAILED, (last and (last.error or f"HTTP {last.status}")) or "")
    if page.top.status >= 400:
        return Judgement(Reason.NAVIGATION_FAILED, f"HTTP {page.top.status}")
    return Judgement(Reason.NAVIGATED, path_of(page.url) if page.url.startswith("http") else "")


def _moved(account: Account) -> Judgement | None:
    """For a step that loaded another document, here or in a new tab."""
    scene = account.scene
    assert scene.before is not None and scene.after is not None
    if not scene.has_new_document:
        opened = next((popup for popup in scene.popups if popup.url != "about:blank"), None)
        return judge_arrival(scene, opened) if opened and not account.own_changes() else None
    arrival = judge_arrival(scene, scene.after)
    if arrival.verdict is not Verdict.LANDED:
        return arrival
    news = [each for each in account.own_changes() if not each.difference.only_digits]
    if not news and path_of(scene.before.url) == path_of(scene.after.url):
        return Judgement(Reason.NO_CHANGE, f"the page only loaded again; {DECLARE}")
    errors = [
        line
        for line in account.added(Tenor.ERROR)
        if line.tone == "error" or line.role in ("alert", "heading")
    ]
    return unclear(f"the new page shows {quoted(errors[0].text)}") if errors else arrival


def _stayed(account: Account) -> Judgement:
    scene = account.scene
    assert scene.before is not None and scene.after is not None
    if said := _browser_dialog(account):
        return said
    if (error := page_error(account)) and _refuses_input(account):
        return Judgement(Reason.VALIDATION_ERROR, error.detail)
    if doubts := [line for line in account.added(Tenor.ERROR, Tenor.DOUBT) if not is_content(line)]:
        return unclear(f"it shows {quoted(doubts[0].text)}")
    if is_busy(account):
        return unclear("it is still busy")
    successes = account.added(Tenor.SUCCESS)
    if waiting := _awaits_answer(account):
        return waiting
    if successes and not any(map(_is_question, successes)):
        return Judgement(Reason.PAGE_CONFIRMED, quoted(successes[0].text))
    if change := _lifted_cover(account) or _plain_change(account) or _passed_message(scene.after):
        return change
    if any(request.method == "WS" for request in account.own_requests()):
        return unclear("it sent a frame on a socket, and the page shows no answer")
    if scene.before.url.rstrip("#") != scene.after.url.rstrip("#"):
        return unclear("only the address changed")
    if account.own_requests():
        return unclear("it sent no write that is judged, and the page shows nothing new")
    return Judgement(
        Reason.AMBIENT_CHANGE if account.changes or account.requests else Reason.NO_CHANGE, DECLARE
    )


def _refuses_input(account: Account) -> bool:
    """An error alone accuses nothing. It must be the whole answer, given at once, with fields to be wrong."""
    is_whole_answer = all(
        each.difference.tone is Tenor.ERROR or each.difference.line.has_role("alert")
        for each in account.own_changes()
        if each.difference.is_added
    )
    return is_whole_answer and account.reacted and any(now for _, now in account.field_pairs())


def _is_question(line: TreeLine) -> bool:
    return line.text.endswith(("?", "？", "؟")) and not is_content(line)


def _awaits_answer(account: Account) -> Judgement | None:
    added, has_success = account.added(), bool(account.added(Tenor.SUCCESS))
    dialog = [line for line in added if line.has_role(*_DIALOGS)]
    if any(line.role in _DIALOGS for line in dialog):
        was_meant = any(each.opens for each in account.scene.inputs)
        was_meant &= not any(line.role == "alertdialog" for line in dialog)
        counted = any(
            each.difference.only_digits for each in account.own_changes()
        )  # As a cart's drawer does.
        if any(map(_is_question, dialog)) or not (has_success or was_meant or counted):
            return unclear("a dialog opened, and may be waiting for an answer")
    question = next(filter(_is_question, added), None)
    is_done = has_success or account.form_was_taken()
    if question and not is_done and any(line.role == "button" for line in added):
        return unclear(f"it asks {quoted(question.text)}")
    return None


def _lifted_cover(account: Account) -> Judgement | None:
    """With no target declared, a click that closed an overlay may have been meant for what lay under it."""
    last = next((each for each in reversed(account.scene.inputs) if each.type == "pointerdown"), None)
    if last is None or not last.covers or last.on_target or account.added():
        return None
    if any(now and now.value != was.value for was, now in account.field_pairs()):
        return None
    return unclear(f"{last.label} lay over {last.covers}, and took the click")


def _passed_message(page: TabReading) -> Judgement | None:
    """The last word of those that came in answer and are gone again."""
    said = [line for line in page.passed() if line.touch and line.touch.ever_direct]
    tone = tone_of(said[-1]) if said else Tenor.NONE
    if tone is Tenor.SUCCESS:
        return Judgement(Reason.PAGE_CONFIRMED, quoted(said[-1].text))
    return unclear(f"it showed {quoted(said[-1].text)}") if tone in (Tenor.ERROR, Tenor.DOUBT) else None


def is_busy(account: Account) -> bool:
    return bool(account.added(Tenor.BUSY)) and not account.added(Tenor.SUCCESS)


def _browser_dialog(account: Account) -> Judgement | None:
    for dialog in account.scene.dialogs:
        tone = tone_of(TreeLine("alert", dialog.message))
        if dialog.type != "alert":
            if not dialog.accepted and not account.own_changes():
                return unclear(f"its {dialog.type} dialog {quoted(dialog.message)} was dismissed")
        elif tone is Tenor.ERROR and not account.own_changes():
            if any(now for _, now in account.field_pairs()) and not account.form_was_taken():
                return Judgement(Reason.VALIDATION_ERROR, quoted(dialog.message))
            return unclear(f"it raised the alert {quoted(dialog.message)}")
        elif tone is Tenor.SUCCESS:
            return Judgement(Reason.PAGE_CONFIRMED, quoted(dialog.message))
        elif tone is not Tenor.NONE or not account.own_changes():
            return unclear(f"it raised the alert {quoted(dialog.message)}")
    return None


def _plain_change(account: Account) -> Judgement | None:
    """With no tone to go by, a change of structure or state is an answer. A lone new sentence may be a no."""
    scene = account.scene
    assert scene.before is not None and scene.after is not None
    added, removed = account.added(), account.removed()
    # A control that only turned disabled is waiting for something.
    waiting = {(line.role, line.text) for line in added if "disabled" in line.state}
    if len(added) == len(removed) == len(waiting) == 1 and added[0].id == removed[0].id:
        waiting.add((removed[0].role, removed[0].text))  # Its new label may be any language's "sending".
    else:
        waiting &= {(line.role, line.text) for line in removed}
    added, removed = (
        [line for line in lines if (line.role, line.text) not in waiting] for lines in (added, removed)
    )
    stored = account.reacted and scene.before.top.storage != scene.after.top.storage
    edited = bool(scene.inputs) and any(now and now.value != was.value for was, now in account.field_pairs())
    grew = account.reacted and sum(1 for _ in scene.after.fields()) > sum(1 for _ in scene.before.fields())
    if not added and not removed:
        if edited and scene.submits:
            return unclear("the form was emptied, and nothing shows where its values went")
        if waiting:
            return unclear("a control was disabled, and nothing followed")
        return Judgement(Reason.PAGE_CHANGED, "its fields changed") if edited or grew else None
    sentences = [line for line in added if line.role in ("text", "alert", "status") and not is_content(line)]
    numeric = {each.difference.line for each in account.own_changes() if each.difference.only_digits}
    sentences = [line for line in sentences if line not in numeric]
    taken = stored or account.form_was_taken()
    if sentences and len(sentences) == len(added) <= 3 and not taken:
        refuses = any(line.has_role("alert") or words.NEGATION.search(line.text) for line in sentences)
        announced = all(line.has_role("status") for line in sentences)
        if refuses or not (announced or (removed and not scene.submits)):
            return unclear(f"it shows {quoted(sentences[0].text)}")
    shown = f"{quoted(str(added[0]))} appeared" if added else f"{quoted(str(removed[0]))} is gone"
    return Judgement(Reason.PAGE_CHANGED, shown)
