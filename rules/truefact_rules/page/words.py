"""Wording in common languages. It only ever breaks a tie that roles and structure leave."""

import re


def _stems(spaced: str, unspaced: str = "") -> re.Pattern[str]:
    """`spaced` stems begin a word; `_` stands for a space. `unspaced` ones may stand anywhere."""
    starts = "|".join(spaced.split()).replace("_", r"\s")
    return re.compile("|".join([rf"\b(?:{starts})", *unspaced.split()]), re.IGNORECASE)


FAILURE = _stems(
    r"""
    (?<!no_)(?<!0_)(?<!without_)errors?\b (?<!\b0_)fail(?:ed|ure) invalid\b incorrect denied declined rejected
    unable_to could_?n.?t can_?n?.t\b went_wrong try_again is_required are_required expired unavailable
    not_(?:be_|been_)?(?:saved|sent|valid|allowed|available|found|placed|added|updated) out_of_stock
    sold_out unsuccessful must_(?:be|have|contain|match|accept|agree) do(?:es)?_not_match
    already_(?:taken|exists|in_use) fehler fehlgeschlagen ungültig erforderlich abgelehnt abgelaufen
    pflichtfeld nicht_(?:gespeichert|möglich) konnte_nicht erreur échec échoué invalide obligatoire
    impossible refusé expiré réessayer inválid obligatori no_se_(?:pudo|ha_podido|puede) rechazad
    caducad fall[oó]\b erro\b falh[ao] obrigatóri não_foi_possível errore non_valid obbligatori
    non_riuscit fout\b mislukt ongeldig verplicht błąd nieprawidłow nie_udało wymagan ошибк не_удалось
    неверн обязательн помилк hata\b başarısız geçersiz misslyckades ogiltig virhe epäonnistui chyba
    gagal lỗi thất_bại
    """,
    "エラー 失敗 できません 必須 無効 正しくありません 错误 錯誤 "
    "失败 无效 无法 必填 오류 실패 필수 خطأ فشل שגיאה त्रुटि विफल",
)
SUCCESS = _stems(
    r"""
    success saved\b thank(?:s|_you) confirmed placed\b added\b created\b updated\b deleted\b removed\b
    sent\b submitted complete(?:d\b|\W*$) done\b subscribed booked applied copied published received
    erfolgreich gespeichert danke vielen_dank hinzugefügt gesendet bestätigt gelöscht aktualisiert
    succès enregistrée?s?\b merci ajoutée?s?\b envoyée?s?\b confirmée?s?\b supprimée?s?\b éxito guardad
    gracias añadid agregad enviad confirmad eliminad actualizad sucesso salv[oa]s?\b obrigad[oa]\b
    adicionad salvat grazie aggiunt inviat confermat opgeslagen bedankt toegevoegd verzonden zapisan
    dziękuj dodan успешн сохранен сохранён спасибо добавлен отправлен збережен kaydedildi başarıyla
    teşekkür sparad sparat tallennettu uložen berhasil tersimpan thành_công đã_lưu
    """,
    "しました されました 完了 ありがとう 成功 已保存 已添加 "
    "已提交 已儲存 谢谢 완료 되었습니다 감사합니다 بنجاح شكرا נשמר ✓ ✔ ✅",
)
NEGATION = _stems(
    r"""
    not\b no\b never nothing \w+n['’]t\b nicht kein pas\b aucun non\b não niet geen nie\b не\b inte\b
    ei\b tidak không sorry please limit exceed too_(?:many|long|short|large) upgrade
    bitte veuillez por_favor
    """,
    "ません ください 未 不 没 请 않 못",
)
BUSY = re.compile(
    r"(?:\w\s?(?:…|\.\.\.)|中)\s*$"
    r"|^\W*(?:loading|saving|sending|processing|submitting|please wait|pending)\b",
    re.IGNORECASE,
)
SIGN_IN = _stems(
    r"""
    (?:log|sign)[-\s]?(?:in|on)\b anmelden einloggen se_connecter iniciar_sesión accedi inloggen zaloguj
    войти
    """,
    "ログイン サインイン 登录 登入 로그인",
)
ACCOUNT = _stems(
    r"""
    (?:log|sign)[-\s]?(?:in|on|out|off|up)\b regist passw account anmeld abmeld einlogg auslogg konto
    (?:dé)?connexion (?:dé)?connecter mot_de_passe compte sesión acceder contraseña cuenta entrar sair
    senha accedi esci inloggen uitloggen wachtwoord zaloguj wyloguj войти выйти вход пароль giriş çıkış
    logga
    """,
    "ログイン ログアウト サインイン パスワード 登录 登入 退出 密码 로그인 로그아웃 الدخول",
)
"""Controls that lead to a password field when they work."""
CHALLENGE = _stems(
    r"""
    (?:verify|confirm|prove|verifying)_(?:that_)?you(?:_are|.re)_(?:a_)?(?:human|not_a_(?:ro)?bot)
    not_a_robot are_you_(?:a_)?(?:human|robot) checking_your_browser unusual_traffic
    press_(?:&|and)_hold kein_roboter ein_mensch_sind pas_un_robot êtes_(?:un_)?humain no_soy_un_robot
    eres_(?:un_)?humano não_sou_um_robô non_sono_un_robot geen_robot не_робот
    """,
    "ロボットではありません 人間であること 人机验证 로봇이",
)
ASKS_FOR_INPUT = _stems(
    r"""
    required must_(?:be|have|contain|match) please_(?:enter|fill|select|choose|provide|type) enter_an?\b
    can(?:no|.)t_be_(?:blank|empty) pflichtfeld erforderlich obligat obrigatóri obbligatori verplicht
    wymagan обязательн
    """,
    "必須 入力してください 必填 请输入 필수",
)
"""What a page's own check of a form says."""
UNSAVED = _stems(
    r"""
    unsaved not_(?:been_)?saved_yet not_yet_(?:been_)?saved preview can(?:no|.)t_be_undone
    noch_nicht_gespeichert ungespeichert vorschau pas_encore_enregistr aperçu sin_guardar vista_previa
    """,
    "プレビュー 预览",
)
"""A reminder of what is still to be done, which is no failure."""
