"""What buttons and fields are called. Most apps that speak another language still name them in English."""

import re


def _any(english: str, others: str = "") -> re.Pattern[str]:
    """English words count whole, also inside `snake_case` and `camelCase`. The others count anywhere."""
    whole = "|".join(english.split())
    parts = "".join(f"|{word}" for word in others.split())
    return re.compile(rf"(?:(?<![a-zA-Z])|(?<=[a-z])(?=[A-Z]))(?i:{whole})(?![a-z])|(?i:(?!){parts})")


SAVE = _any(
    "save submit apply update commit publish rename comment ok set",
    "speichern enregistrer publier сохранить 保存 更新 送信",
)
NEW = _any(
    "new add create insert register",
    "neue hinzufügen erstellen anlegen ajouter créer nouve добавить создать новая 新しい 作成 追加",
)
EDIT = _any("edit change rename modify pencil", "bearbeiten modifier редактировать изменить 編集")
DELETE = _any("delete del deletelink remove trash drop destroy", "löschen supprimer стереть удалить 削除")
CONFIRM = _any("yes ok confirm sure ja oui да")
CANCEL = _any("cancel discard close", "abbrechen annuler отмена キャンセル")
MENU = _any("menu more actions options ellipsis kebab dropdown")
SETTINGS = _any("settings? admin manage preferences profile account config")
NOT_SAVE = _any(
    "preview diff search filter refresh back previous upload", "vorschau aperçu suche поиск プレビュー"
)
SEARCH = re.compile(r"search|filter|(^|\s)(q|query)(\s|$)|suche|recherche|поиск|検索", re.I)

# These end the session or the server, or have the server call another machine.
AVOID = _any(
    "log.?(out|off|in) sign.?(out|off|in) shut.?down restart reboot quit forgot reset 2fa totp language "
    "install upgrade plugins? themes? extensions? marketplace import export download backup "
    "send invite test smtp ldap oauth2? openid (web)?hooks? mirror migrate",
    "abmelden senden déconnect выйти ログアウト",
)
OTHER_MACHINE = _any("host(name)? server port proxy smtp imap ldap dsn")

EMAIL = _any("e?mail", "e-mail courriel")
URL = _any("url uri link website homepage address endpoint feed")
NUMBER = _any(
    "amount price quantity qty count number stock height weight limit size order hours numeric decimal phone"
)
DATE = _any("date deadline due birthday")
JSON = _any("json")
