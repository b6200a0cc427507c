import pytest

from truefact_rules.web.wording import Wording, wording_of

STATED_FAILURES = """
Could not copy the file | Access refused | Could not change plan: your card was declined. | Error: disk full
Your changes were not saved | The page hasn't been updated | Failed to update the saved search | Upload failed
Could not save. The item was deleted by another user. | Something went wrong | That name already exists
An error occurred | Error saving the note | You do not have permission to do that | Couldn’t send it
Die Datei konnte nicht kopiert werden | Nicht gespeichert | SMTP Fehler (550): Empfänger unbekannt
Impossible de copier le fichier | Le message n'a pas été envoyé | No se pudo guardar | No se ha guardado
Não foi possível salvar | Salvataggio non riuscito | Opslaan mislukt | Nie udało się zapisać
Не удалось сохранить | Файл не сохранён | Dosya kaydedilemedi | 保存に失敗しました | 保存できませんでした
保存失败 | 저장에 실패했습니다 | Kunde inte spara | Gagal menyimpan | Login was not successful
"""
BAD_INPUTS = "Title is required | Invalid date | Must be 8 characters | Ungültige Eingabe"
TROUBLES = "Build failed | Invitation declined | Could not load the comments | Report an error here"
SUCCESSES = """
Saved | OK | Profile updated successfully | Imported with no errors | 12 imported, 0 failed | Saved. Errors: 0
The page "Could not connect" was added | Deleted. This cannot be undone. | Thank you!
3 updated, 0 rows deleted
Sent. If it could not be delivered, try again. | Saved /logs/error | Erfolgreich gespeichert
Profil mis à jour
Guardado correctamente | Salvo com sucesso | Modifiche salvate
Opgeslagen | Zapisano
Изменения сохранены
Kaydedildi | 保存しました | 操作成功 | 저장되었습니다 | Item no carrinho adicionado | Updated 10 rows
"""
NOTHING = """
No changes were made | Nothing to update | 0 rows updated | No records were deleted | Updated 0 rows
Keine Änderungen | Aucune modification | 変更はありません | Success: nothing was changed
"""
PENDING = "Payment pending | Saving… | Your export is queued | En cours | 处理中"
MIXED = """
Saved, but the mail could not be sent | The mail could not be sent, but the user was created
Error log cleared | Failed jobs deleted | 3 imported, 2 failed | Order placed. Could not send the receipt.
"""
SILENT = """
Exports are a paid feature.
This is a preview. It is not saved yet. | Noch nicht gespeichert | Last saved at noon
Your address will not be published | Terror in the aisles | You have unsaved work | We can't wait to see you
"""


def each(table):
    return [text.strip() for line in table.strip().splitlines() for text in line.split("|")]


@pytest.mark.parametrize(
    ("table", "tone"),
    [
        (STATED_FAILURES, Wording.FAILURE),
        (BAD_INPUTS, Wording.BAD_INPUT),
        (TROUBLES, Wording.TROUBLE),
        (SUCCESSES, Wording.SUCCESS),
        (NOTHING, Wording.NOTHING_CHANGED),
        (PENDING, Wording.PENDING),
        (MIXED, Wording.MIXED),
        (SILENT, None),
    ],
    ids=["stated", "input", "troubles", "successes", "nothing", "pending", "mixed", "silent"],
)
def test_a_message_has_the_tone_of_its_words(table, tone):
    assert {text: wording_of(text) for text in each(table) if wording_of(text) is not tone} == {}


@pytest.mark.parametrize(("action", "wanted"), [("build", Wording.FAILURE), ("notes", Wording.TROUBLE)])
def test_a_thing_that_failed_is_the_action_only_if_the_request_names_it(action, wanted):
    assert wording_of("Build failed", action=[action]) is wanted


def test_the_users_own_words_say_nothing():
    assert wording_of("Added Upload failed", ["upload failed"]) is Wording.SUCCESS


def test_a_long_text_is_no_message():
    assert wording_of("Could not save. " * 100) is None
