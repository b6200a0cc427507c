"""What a short message says of an outcome, by its words alone, in the major languages.

A statement ("Could not save") outweighs a mere word of failure ("invalid", "error"), which a success may
hold too. Quoted text, conditions and denials of failure say nothing.
"""

import re
from collections.abc import Iterable
from enum import Enum, IntEnum

LONGEST_MESSAGE = 500
_SHORTEST_ECHO = 4


class Wording(Enum):
    FAILURE = "failure"
    SUCCESS = "success"
    PENDING = "pending"
    NOTHING_CHANGED = "nothing-changed"
    MIXED = "mixed"
    """Of both success and failure, as in "Saved, but the mail could not be sent"."""


class Force(IntEnum):
    """How plainly a message speaks of failure."""

    NONE = 0
    HINT = 1
    """It may be just what was asked for: "Invitation declined"."""
    COMPLAINT = 2
    """A failure if it answers a write, and otherwise help: "Title is required"."""
    BAR = 3
    """It may have held all along: "You cannot edit this page"."""
    REPORT = 4
    """Something was tried and failed: "Could not save"."""


def _either(spaced: str, unspaced: str = "") -> str:
    """`spaced` patterns begin a word; `_` is a space, and `~` joins lines. `unspaced` ones stand anywhere."""
    starts = "|".join(re.sub(r"\s+~", "", spaced).split()).replace("_", " ")
    return "(?:" + "|".join([rf"\b(?:{starts})", *unspaced.split()]) + ")"


_ENDS = r"(?=_?(?:$|[^\w\s'-]))"
_DEED = _either(
    r"""
    (?:saved|stored|created|added|updated|changed|modified|edited|deleted|removed|sent|submitted|placed|posted
    ~|published|uploaded|imported|copied|moved|renamed|applied|booked|confirmed|completed?|done|accepted
    ~|approved|received|recorded|registered|(?:un)?subscribed|archived|restored|cleared|inserted
    ~|processed|paid
    ~|installed|(?:de)?activated|enabled|disabled|assigned|marked|(?:logged|signed)_(?:in|out|up))\b
    gespeichert erstellt angelegt hinzugefügt aktualisiert geändert gelöscht entfernt gesendet versendet
    verschickt verschoben kopiert hochgeladen übernommen bestätigt abgeschlossen veröffentlicht
    (?:enregistr|sauvegard|cré|ajout|modifi|supprim|envoy|confirm|effectu|publi|termin)ée?s?\b mise?s?_à_jour
    (?:guard|cre|cri|agreg|adicion|actualiz|atualiz|modific|alter|elimin|borr|apag|envi|confirm|registr|public
    ~|complet|realiz)ad[oa]s?\b añadid excluíd removid concluíd salv[oa]s?\b
    (?:salv|cre|aggiorn|modific|elimin|invi|conferm|complet|pubblic)at[oaie]\b aggiunt[oaie]\b
    opgeslagen aangemaakt toegevoegd bijgewerkt gewijzigd verwijderd verzonden verstuurd
    zapisan dodan utworzon zaktualizowan zmienion usunięt wysłan
    сохран[её]н создан[аоы]?\b добавлен[аоы]?\b обновл[её]н[аоы]?\b измен[её]н[аоы]?\b удал[её]н[аоы]?\b
    отправлен[аоы]?\b выполнен[аоы]?\b готово збережено створено додано оновлено видалено надіслано
    kaydedildi oluşturuldu eklendi güncellendi silindi gönderildi tamamlandı
    spara[dt]e?s?\b skapa[dt]e?s?\b uppdatera[dt] gemt\b lagret tallennettu uložen[aoy]?\b mentve
    tersimpan disimpan đã_(?:lưu|tạo|thêm|xóa|gửi|cập_nhật)
    """,
    "しました されました 完了 完成 已(?:保存|添加|提交|更新|删除|刪除|创建|建立|新增|发送|修改|儲存) "
    "완료 되었습니다 됐습니다 했습니다 נשמר تم[ت]?\\s",
)
_SUCCEEDS = _either(
    r"""
    success succeeded ok(?:ay)?\W*$ erfolg(?:reich|\b) succès réussi éxito exitos correctamente sucesso succes
    correttamente riuscit gelukt geslaagd pomyślnie sukces успе[шх] успішно başarı(?:yla|lı) lyckades
    onnistui úspěšn siker(?:es|ült) berhasil thành_công
    """,
    "成功 성공 بنجاح בהצלחה सफलतापूर्वक สำเร็จ ✓ ✔ ✅",
)
_THANKS = _either(
    r"thank(?:s|_you) danke vielen_dank merci(?!_d[e']) gracias obrigad[oa] grazie bedankt dziękuj спасибо"
    r" дякуємо teşekkür",
    "ありがとう 谢谢 謝謝 감사합니다 شكرا",
)
# Their denials are mostly labels, such as "Not started", so these are no deeds.
_LESSER_DEED = _either(
    r"""
    (?:un)?(?:liked|shared|invited|revoked|(?:re)?started|(?:re)?scheduled|verified|merged|counted|flagged|followed
    ~|pinned|starred|resolved|reopened|retried|triggered|synced|linked|muted|attached|generated|joined)\W*$
    (?:password|settings)_(?:has_been_|have_been_|was_|were_)?reset\W*$ all_set\b
    (?<![\d.,])[1-9]\d*_(?:\w+_)?affected check_your_(?:e-?mail|inbox)_for you_are_now_(?:following|a_member)
    """
)
NEGATORS = tuple("not never nicht pas non não niet nie не inte ikke ei tidak không".split())
_NOT = rf"(?:\b(?:{'|'.join(NEGATORS)}|no (?:se|ha|han|fue|fueron))|n't)(?: \w+){{0,3}}? "
_STATES_FAILURE = _either(
    rf"""
    could_?n[o']?t (?:un|not_|n't_)able_to can(?:_?no|')t_(?!wait) went_wrong unsuccessful
    fail(?:ed|ure)(?:{_ENDS}|_(?:to|with|because|for|due|on|in|while|at)\b)
    (?:denied|declined|rejected|refused|forbidden|unauthori[sz]ed|aborted)(?:{_ENDS}|_(?:by|for|due
    ~|because|to)\b)
    (?<![\w]_)(?:(?:an?|fatal|internal|server|database|unknown|unexpected|validation|sql)_){{0,3}}
    ~error(?:{_ENDS}|_(?:\d|while|when|during|in\b|on\b|al\b
    ~|(?!handling|reporting|tracking|logging|monitoring)\w+ing\b))
    (?:error|problem|exception)s?_(?:has_|have_)?occurr?ed (?:was|were)_(?:an?_|some_)?(?:error|problem)
    not_(?:allowed|permitted|authori[sz]ed|possible) (?:not|n't)_have_(?:\w+_)?(?:permission|access|rights)
    no_permission insufficient_ (?:session|token)_(?:has_|is_)?(?:expired|timed_out)
    already_(?:exists|(?:been_)?taken|in_use) rolled_back (?:correct|fix)_the_(?:\w+_)?errors?\b
    (?:schief|fehl)_?(?:gelaufen|gegangen) problème_est_survenu mal_passé salió_mal salido_mal deu_errado
    correu_mal andato_storto mis_?gegaan fout_gegaan poszło_nie_tak пошло_не_так пішло_не_так ters_gitti
    gick_fel gik_galt gikk_galt
    fehlgeschlagen (?:konnten?|kann|können)_(?:\w+_){{0,5}}nicht nicht_(?:möglich|erlaubt|berechtigt|zulässig)
    verweigert abgelehnt fehler(?:{_ENDS}|_(?:beim?|aufgetreten)) keine_berechtigung existiert_bereits
    échec échoué impossible_d n'(?:a|ont|avons)_pas_pu ne_(?:peut|peuvent|pouvez)_pas refusée?s?\b
    erreur(?:{_ENDS}|_(?:lors|est_survenue|s'est)) existe_déjà non_autorisé
    no_se_(?:pudo|pudieron|ha_podido|han_podido|puede) no_(?:fue|es|ha_sido)_posible ha_fallado falló
    rechazad denegad (?:producido|ocurrido|ocurrió|hubo)_un_error ya_existe no_tienes?_permiso
    não_(?:foi|é)_possível não_pôde falhou falha_(?:ao|n[ao]) recusad negad[oa] erro(?:{_ENDS}|_ao)
    ocorreu_um_erro já_existe impossibile non_è_(?:stato_)?possibile fallit[oa] rifiutat negat[oa]\b
    errore(?:{_ENDS}|_(?:durante|nel)) verificato_un_errore esiste_già
    mislukt (?:kon|kan)_(?:\w+_){{0,5}}niet geweigerd fout(?:{_ENDS}|_(?:bij|opgetreden)) bestaat_al
    nie_(?:udało|można|powiodł) odmowa odrzucon błąd(?:{_ENDS}|_podczas) wystąpił_błąd brak_uprawnień
    не_(?:удалось|удается|удаётся|вдалося) невозможно неможливо отказано отклон[её]н запрещ[её]н
    (?:ошибка|помилка)(?:{_ENDS}|_при) произошла_ошибка уже_существует недостаточно
    başarısız reddedildi hata(?:{_ENDS}|_oluştu) \w{{2,20}}(?:[ae]m[ae]d[ıi]|[ae]m[ıi]yor)\b
    misslyckades kunde_inte nekad mislykkedes mislyktes kunne_ikke epäonnistui nepodařilo nelze sikertelen
    gagal ditolak tidak_dapat thất_bại không_thể
    """,
    "失敗 失败 できません 出来ません されませんでした エラーが発生 問題が発生 拒否されました "
    "権限がありません 无法 無法 未能 出了点问题 不成功 未成功 拒绝 拒絕 出错 发生错误 發生錯誤 "
    "已存在 没有权限 "
    "실패 수\\s없 못했습니다 지\\s않았습니다 거부 (?:오류|문제)가\\s발생 فشل تعذر נכשל विफल ไม่สำเร็จ ล้มเหลว",
)
_HINTS_AT_FAILURE = _either(
    r"""
    errors?\b fail(?:ed|ure|s)?\b invalid(?!at) incorrect wrong\b denied declined rejected refused blocked\b
    expired (?:deleted|removed|changed|modified|edited)_by_(?:another|someone|somebody)
    (?:is|are)_(?:required|missing|locked|read.only) missing\b (?:is|are)_already_[io]n_(?:the|this|your)\b
    no_longer_exists unavailable out_of_stock sold_out try_again
    not_(?:valid|available|found|enough|supported|exist|match) n't_(?:exist|match) no_such no_longer_available
    must_(?:be|not|have|contain|match|accept|agree) too_(?:many|long|short|large|big|small) exceed timed_out
    reached_(?:your|the|its)_(?:\w+_)?(?:limit|maximum|quota) (?:disk|storage)_(?:is_)?full out_of_memory
    (?:someone_else|another_user)_(?:has_)?(?:changed|modified|edited|updated|deleted)
    duplicate_(?:entry|key) please_(?:enter|provide|fill)\b
    limit_reached sorry oops unfortunately please_(?:log|sign)_?in
    fehler ungültig falsch erforderlich abgelaufen pflichtfeld nicht_(?:gefunden|verfügbar) leider
    erreur obligatoire introuvable expiré réessayer inválid obligatori no_válid no_encontrad caducad
    fall[oa]\b erro\b falha obrigatóri incorret não_encontrad errore errat[oa] non_(?:valid|trovat)
    obbligatori
    fout\b ongeldig onjuist verplicht niet_gevonden błąd błędn nieprawidłow wymagan nie_znaleziono
    ошибк неверн некорректн обязательн не_найден помилк hata(?:lı)?\b geçersiz ogiltig ugyldig virhe chyba
    hiba\b lỗi
    """,
    "エラー 必須 無効です 正しくありません 見つかりません 错误 錯誤 无效 無效 必填 不能 不存在 不正确 不足 "
    "오류 필수 잘못 خطأ שגיאה त्रुटि",
)
_BARS = _either(
    r"""
    can(?:_?no|')t not_(?:allowed|permitted|authori[sz]ed|possible) (?:not|n't)_have no_permission
    (?:is|are)_?n[o']t
    kann können nicht_(?:möglich|erlaubt|berechtigt|zulässig) keine_berechtigung ne_(?:peu|pouvez) no_se_puede
    no_es_posible no_tiene não_é non_è_possibile kan\b nie_można невозможно nelze tidak_dapat
    """,
    "できません 出来ません 수\\s없",
)
# A user can decline an invitation or block a member, and be told so.
_MAY_BE_ASKED_FOR = _either(
    r"""
    denied declined rejected refused aborted blocked expired (?:is|are)_(?:locked|read.only) sorry oops leider
    unfortunately errors?\b(?=_[a-z]) abgelehnt abgelaufen refusé expiré rechazad caducad recusad rifiutat
    geweigerd odrzucon отклон reddedildi ditolak (?:is|are)_now_[\w_]+
    failed_\w+s\b missing_\w+s_\w+ed\b
    """,
    "拒否されました 拒绝 拒絕 거부 無効",
)
_NOT_THE_USERS_TO_REFUSE = _either(
    r"""
    access permission card payment transaction connection login server zugriff karte zahlung accès carte
    paiement acceso tarjeta pago acesso cartão pagamento carta toegang dostęp доступ erişim
    """,
    "アクセス カード 访问 存取 접근",
)
_NOTHING = _either(
    rf"""
    nothing_(?:\w+_){{0,2}}(?:to_\w+|{_DEED}) (?<![.,])0_(?:out_)?of_\d+_(?:\w+_){{0,3}}{_DEED}
    no_(?:\w+_)?changes? unchanged not_(?:modified|changed){_ENDS}
    already_up.to.date no_matching
    (?<![\d.,])(?:no|0|zero)_(?!longer)(?:[a-z()]+_){{1,4}}(?:affected|matched|(?=\w+ed\b|sent){_DEED})
    (?:updated|deleted|removed|changed|saved|imported|added|affected):?_(?:0|no)\b(?![.,]\d)
    keine_änderung nichts_(?:zu_|\w+_)?(?:geändert|ändern|speichern) unverändert
    aucune?_(?:modification|changement)
    rien_à sin_cambios no_(?:hay|hubo|se_\w+(?:_\w+)?)_cambios ningún_cambio nenhuma_alteração sem_alterações
    nessuna_modifica geen_wijziging brak_zmian нет_изменений ничего_не без_изменений
    değişiklik_(?:yok|yapılmadı)
    """,
    "変更(?:は|が)?(?:ありません|なし) (?:没有|沒有|无|未)(?:任何)?(?:更改|修改|变更|變更|变化) "
    "변경\\s?사항이?\\s없",
)
_PENDING = _either(
    r"""
    pending queued processing in_progress awaiting please_wait being_(?:processed|\w+ed) are_you_sure
    (?:saving|sending|submitting|uploading|loading)\W*$ ausstehend in_bearbeitung wird_\w+(?:et|ert)\b
    bitte_warten en_(?:attente|cours|proceso|curso) pendiente procesando pendente processando em_andamento
    in_(?:attesa|corso|behandeling|afwachting) oczekuj w_trakcie в_(?:обработке|очереди) ожида обрабатывается
    beklemede işleniyor
    """,
    "処理中 保存中 送信中 保留中 处理中 處理中 正在 排队 처리\\s?중 대기\\s?중",
)
_FAULTS = (
    r"(?:errors?|failures?|failed|problems?|invalid|rejected|fehler\w*|erreurs?|errore?s|erros?|error[ei]"
    r"|fouten|błędów|ошибок)\b"
)
# What holds a word of failure or success and reports neither.
_SAYS_NOTHING = _either(
    rf"""
    (?<![\d.,])(?:no|0|zero|without|ohne|keine?|sans|aucune?|sin|sem|nenhum|senza|nessun|geen
    ~|zonder|bez|без|нет)
    ~_(?:[a-z]+_)?{_FAULTS}(?:_(?:occurred|aufgetreten))? {_FAULTS}_?[:=]_?(?:0|none)\b(?![.,]\d) error.free
    (?:can(?:_?no|')t|not)_be_(?:undone|reversed|recovered|restored)
    kann_(?:\w+_){{0,3}}nicht_(?:mehr_)?rückgängig
    (?:(?:not|n't)_(?:\w+_){{0,3}}yet|noch_nicht|pas_encore|(?:aún|todavía)_no|ainda_não|non_(?:\w+_)?ancora
    ~|nog_niet|jeszcze_nie|ещ[её]_не)\b[^.!;]* (?:will|would|may|might|should|won't)_[^.!;,]*
    do_not_(?!have|match)\w+_[^.!;]*
    (?:if|unless|in_case|wenn|falls|si|jeśli|если|indien)_[^.!;]*
    last_(?:saved|updated|modified|edited|failed) can(?:not|'t)_(?:find|see)_(?:it|them|the_e-?mail)\?
    """,
    "エラー(?:は|が)?(?:ありません|なし) (?:没有|无)错误 まだ[^。]* 尚未[^。]* 如果[^。]* 아직[^.]* "
    "元に戻(?:すことは)?(?:でき|せ)ません 无法(?:撤销|恢复)",
)
_QUOTED = re.compile(
    r'"[^"]*"|[“„][^“”„]*[”“]|«[^«»]*»|「[^「」]*」|‘[^‘’]*’|`[^`]*`|(?<!\w)\'[^\']*\'(?!\w)'
    r"|(?<!\S)[^\s@/]*[@/]\S+"
)

_deed = re.compile(rf"(?<!\ba )(?<!\ban )(?<!already )(?<!be )(?<!bereits )(?<!déjà ){_DEED}")
_succeeds = re.compile(_SUCCEEDS)
_thanks = re.compile(_THANKS)
_lesser_deed = re.compile(_LESSER_DEED)
_qualified = re.compile(r"n't|\b(?:not?|never|already|be|only|must|please|until|yet)\b")
_states_failure = re.compile(rf"{_STATES_FAILURE}|{_NOT}(?:{_DEED}|{_SUCCEEDS})")
_hints_at_failure = re.compile(_HINTS_AT_FAILURE)
_bars = re.compile(_BARS)
_may_be_asked_for = re.compile(_MAY_BE_ASKED_FOR)
_not_the_users_to_refuse = re.compile(_NOT_THE_USERS_TO_REFUSE)
_nothing = re.compile(_NOTHING)
_pending = re.compile(_PENDING)
_says_nothing = re.compile(_SAYS_NOTHING)
_CONTRAST = re.compile(
    _either(r"(?:but|however|aber|jedoch|mais|pero|mas|ma|maar|ale|но|ancak)\b", "但 が、 지만")
)
_GREETS = re.compile(r"\W*(?:welcome|willkommen|bienven|bem-vind)")
_SENTENCE_END = re.compile(r"[.!;](?: |$)|[。！；]")


def tone_of_words(text: str, own_words: Iterable[str] = ()) -> Wording | None:
    """None when the words do not tell. `own_words` are what the user typed, which the message may repeat."""
    return _weigh(_said(text, own_words))


def plainly_fails(text: str, own_words: Iterable[str] = ()) -> bool:
    """Whether it states that something failed, as help text, a label or a heading would not."""
    return force_of_failure(text, own_words) >= Force.BAR


def plainly_succeeds(text: str) -> bool:
    """Whether it uses the very word, as "Your account is disabled" does not."""
    said = _said(text, ())
    return _weigh(said) is Wording.SUCCESS and _succeeds.search(said) is not None and not is_qualified(said)


def greets(text: str) -> bool:
    return _GREETS.match(text.lower()) is not None


def force_of_failure(text: str, own_words: Iterable[str] = ()) -> Force:
    said = _said(text, own_words)
    if _weigh(said) is not Wording.FAILURE:
        return Force.NONE
    if stated := [found.start() for found in _states_failure.finditer(said)]:
        if not _not_the_users_to_refuse.search(said):
            stated = [
                at for at in stated if said.startswith("error", at) or not _may_be_asked_for.match(said, at)
            ]
        if stated:
            return Force.BAR if _bars.search(said) and len(stated) == 1 else Force.REPORT
    return Force.COMPLAINT if _hints_at_failure.search(_may_be_asked_for.sub("", said)) else Force.HINT


def is_qualified(lowered: str) -> bool:
    """Whether a deed in it may be denied, old or still to do: "not verified", "already closed"."""
    return _qualified.search(lowered) is not None


def _said(text: str, own_words: Iterable[str]) -> str:
    if len(text) > LONGEST_MESSAGE:
        return ""
    text = " ".join(text.lower().split())
    for echo in own_words:
        if (
            _SHORTEST_ECHO <= len(echo) <= LONGEST_MESSAGE
            and (echo := " ".join(echo.lower().split())) in text
        ):
            text = re.sub(rf"(?<![a-z]){re.escape(echo or 'x')}(?![a-z])", "x", text)
    text = _QUOTED.sub("x", re.sub(r"(?<=\w)’(?=\w)", "'", text))
    return _says_nothing.sub("", text)


def _weigh(said: str) -> Wording | None:
    if stated := _states_failure.search(said):
        if (nothing := _nothing.search(said)) and nothing.start() <= stated.start() < nothing.end():
            return Wording.NOTHING_CHANGED
        return Wording.MIXED if _also_succeeds(said, stated) else Wording.FAILURE
    rest, nothings = _nothing.subn("", said)
    succeeds = _deed.search(rest) or _succeeds.search(rest)
    if nothings and not _deed.search(rest):
        return Wording.NOTHING_CHANGED
    if _hints_at_failure.search(rest):
        return Wording.MIXED if succeeds or _thanks.search(rest) else Wording.FAILURE
    if succeeds:
        return Wording.SUCCESS
    if _pending.search(rest):
        return Wording.PENDING
    is_done = _lesser_deed.search(rest) and not is_qualified(rest)
    return Wording.SUCCESS if is_done or _thanks.search(rest) else None


def _also_succeeds(said: str, failure: re.Match[str]) -> bool:
    """What follows a failure explains it ("Could not save. It was deleted"), unless it is set against it."""
    before, after = said[: failure.start()], _states_failure.sub("", said[failure.end() :])
    earlier_clauses = re.sub(r"[^.!;,:。！；，、]*$", "", before[-200:])
    if _deed.search(earlier_clauses) or _succeeds.search(before) or _thanks.search(earlier_clauses):
        return True
    if _lesser_deed.search(before.removesuffix(" and ").partition(". ")[0]) and not is_qualified(before):
        return True
    if _CONTRAST.search(said) and _deed.search(f"{before} {after}"):
        return True
    later = "".join(_SENTENCE_END.split(after, maxsplit=1)[1:])
    return (
        _succeeds.search(later) is not None or re.search(r"\bsaved\b|\b[1-9]\d* \w+ed\b", later) is not None
    )
