"""A status earns landed only when the reply is what a success of that request looks like."""

import pytest

from tests.support.traffic import Traffic
from truefact_rules.base.verdict import Verdict

LANDED, FAILED, UNSURE = Verdict.LANDED, Verdict.DID_NOT_LAND, Verdict.INCONCLUSIVE
JSON, HTML = "application/json", "text/html"
SHELL = '<!doctype html><head><script src="/app.js"></script></head><body><div id="root"></div></body>'
FIREWALL = (
    "<html><head><title>Request Rejected</title></head>"
    "<body>The requested URL was rejected. Your support ID is 4417</body></html>"
)
PORTAL = "<html><head><title>Hotel Lux</title></head><body><h1>Bienvenue au Lux</h1><p>Chambre?</p>"


def verdict_of(traffic):
    (write,) = traffic.end()
    return write.judgement.verdict


def saved(answer, media_type=JSON, *, url="/api/notes", sent=None, status=200, to=None):
    traffic = Traffic()
    request = traffic.begin(url, sent or {"title": "Groceries"})
    if to:
        traffic.redirect(request, 302, to)
    traffic.answer(request, status, answer, media_type=media_type)
    return verdict_of(traffic)


def page(content=""):
    return (
        '<!doctype html><html><head><link rel="stylesheet" href="/site.css"></head><body>'
        f"<h1>Files</h1>{content}<p>Everything that your team has uploaded is listed here, by folder.</p>"
        "<ul><li>budget.ods</li><li>minutes.odt</li></ul></body></html>"
    )


def submitted(answer, *, to=None, before=""):
    traffic = Traffic()
    traffic.visit("/files", page(before))
    traffic.submit("/files/copy", {"target": "archive"}, answer, to=to)
    return verdict_of(traffic)


@pytest.mark.parametrize(
    ("answer", "media_type"),
    [
        ('toastr.success("Saved");', "text/javascript"),
        ('form.clearError("title"); Turbo.visit("/notes/7");', "text/javascript"),
    ],
)
def test_a_success_in_another_format_is_landed(answer, media_type):
    assert saved(answer, media_type) is LANDED


@pytest.mark.parametrize(
    ("whole_page", "verdict"),
    [(SHELL, UNSURE), (PORTAL, UNSURE), (FIREWALL, FAILED)],
    ids=["shell", "portal", "firewall"],
)
def test_a_whole_page_that_is_not_the_apps_is_never_landed(whole_page, verdict):
    assert saved(whole_page, HTML) is verdict
    assert submitted(whole_page) is verdict


@pytest.mark.parametrize(
    ("to", "answer", "verdict"),
    [
        ("/error", page(), UNSURE),
        ("/500.html", "", UNSURE),
        ("/notes?error=quota", "", UNSURE),
        ("https://gateway.test/welcome", PORTAL, UNSURE),
        ("https://login.corp.test/start?next=1", SHELL, FAILED),
        ("https://corp.test/oauth2/authorize?client_id=shop", SHELL, FAILED),
    ],
)
def test_a_json_save_that_is_led_astray_is_not_landed(to, answer, verdict):
    assert saved(answer, HTML, to=to) is verdict


def test_a_json_save_may_redirect_to_the_saved_thing():
    assert saved({"id": 7, "title": "Groceries"}, to="/api/notes/7") is LANDED


def test_a_form_may_hand_the_user_to_another_site():
    assert submitted(PORTAL, to="https://hotel.test/booking/7") is LANDED


@pytest.mark.parametrize("to", [None, "/files"])
@pytest.mark.parametrize(
    "words",
    [
        "Could not copy the file",
        "Access refused",
        "Die Datei konnte nicht kopiert werden",
        "Impossible de copier le fichier",
        "No se pudo copiar el archivo",
        "Не удалось скопировать файл",
        "ファイルのコピーに失敗しました",
    ],
)
def test_a_new_message_that_says_it_failed_did_not_land(words, to):
    assert submitted(page(f'<p class="message">{words}</p>'), to=to) is FAILED


def test_an_unmarked_line_of_failure_decides_only_on_a_page_that_was_seen_before():
    answer = page("<p>Could not copy the file</p>")
    assert submitted(answer, to="/files") is FAILED
    assert submitted(answer, to="/folders") is UNSURE
    rows = "".join(f"<h2>Folder {name}</h2>" for name in "ABCDE")
    assert submitted(page(f"<p>Could not copy the file</p>{rows}"), to="/files") is UNSURE


@pytest.mark.parametrize("to", [None, "/files"])
@pytest.mark.parametrize(
    "content",
    [
        '<p class="message">The file was copied</p>',
        '<p class="message">Die Datei wurde kopiert</p>',
        '<p class="message">Query executed, 1 row affected</p>',
        '<p class="message">Copied "Could not sleep.txt"</p>',
        '<p class="help">You cannot undo this</p>',
        "<p>If the copy failed, ask us</p>",
        "<table><tr><td>Monday</td><td>Backup failed</td></tr></table>",
    ],
)
def test_words_that_are_not_this_writes_failure_leave_it_landed(content, to):
    assert submitted(page(content), to=to) is LANDED


@pytest.mark.parametrize("to", [None, "/files"])
@pytest.mark.parametrize(
    "content",
    [
        '<p class="message">This needs a paid plan</p>',
        '<p class="message">Ekki tókst að vista</p>',
        '<p class="message">Someone else changed it meanwhile</p>',
    ],
)
def test_a_message_that_is_all_that_changed_has_to_be_understood(content, to):
    assert submitted(page(content), to=to) is UNSURE


def test_a_table_that_lays_the_page_out_hides_no_failure_but_a_row_of_data_is_content():
    rows = "".join(f"<tr><td>Folder {name}</td></tr>" for name in "ABCDE")
    said = "<div>Could not copy the file</div>"
    layout = f"<table><tr><td>{said}<table>{rows}</table></td></tr></table>"
    assert submitted(page(layout), to="/files") is UNSURE
    assert submitted(page(f"<table><tr><td>{said}</td></tr>{rows}</table>"), to="/files") is LANDED


def test_an_unmarked_line_can_say_that_nothing_changed():
    assert submitted(page("<p>No changes were made</p>"), to="/files") is UNSURE


def test_a_message_may_be_unclear_when_the_page_shows_the_effect_or_it_names_what_was_asked():
    assert submitted(page('<p class="message">Afritað</p><h2>archive</h2>'), to="/files") is LANDED
    traffic = Traffic()
    traffic.visit("/files", page())
    traffic.submit(
        "/invitations/4/decline", {}, page('<p class="message">Invitation declined</p>'), to="/files"
    )
    assert verdict_of(traffic) is LANDED


@pytest.mark.parametrize("words", ["Algo salió mal.", "Etwas ist schiefgelaufen.", "Что-то пошло не так."])
def test_something_went_wrong_is_a_failure_in_other_languages_too(words):
    assert submitted(page(f'<p class="message">{words}</p>'), to="/files") is FAILED


def test_a_standing_line_of_failure_is_not_this_writes():
    standing = '<p class="message">Could not check for updates</p>'
    assert submitted(page(standing), to="/files", before=standing) is LANDED


def test_the_first_page_after_signing_in_may_have_troubles_of_its_own():
    traffic = Traffic()
    traffic.visit("/login", page())
    home = page('<p class="message">Could not check for updates</p>')
    traffic.submit("/login", {"user": "ada", "password": "secret"}, home, to="/home")
    assert verdict_of(traffic) is UNSURE


@pytest.mark.parametrize("to", ["/", "/dashboard"])
def test_a_sign_in_that_leads_to_a_bare_shell_does_not_tell(to):
    traffic = Traffic()
    traffic.submit("/login", {"user": "ada", "password": "secret"}, SHELL, to=to)
    assert verdict_of(traffic) is UNSURE


@pytest.mark.parametrize(
    ("answer", "media_type"),
    [
        ('alert("Could not save the note");', "text/javascript"),
        ('if (bad) alert("Could not save");', "text/javascript"),
        ('toastr.error("Levy on täynnä");', "text/javascript"),
        ({"action": "save", "exec": 'this.display_message("Levy on täynnä","error",0);'}, JSON),
        ({"action": "save", "exec": "app.quota_error(7);"}, JSON),
    ],
    ids=str,
)
def test_a_script_is_not_run_so_its_errors_only_cast_doubt(answer, media_type):
    assert saved(answer, media_type) is UNSURE


def test_a_script_that_leads_to_sign_in_did_not_land():
    assert saved('Turbo.visit("/users/sign_in");', "text/javascript") is FAILED


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        ("INTERNET_DISCONNECTED", "connection-lost"),
        ("ADDRESS_UNREACHABLE", "connection-lost"),
        ("NAME_NOT_RESOLVED", "never-sent"),
    ],
)
def test_losing_the_network_does_not_prove_that_nothing_was_sent(error, reason):
    traffic = Traffic()
    traffic.fail(traffic.begin("/api/notes"), f"ERR_{error}")
    assert traffic.reasons() == [reason]
