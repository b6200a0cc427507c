"""Wording in common languages. It only ever breaks a tie that roles and structure leave."""

import re


def _stems(spaced: str, unspaced: str = "") -> re.Pattern[str]:
    """`spaced` stems begin a word; `_` stands for a space. `unspaced` ones may stand anywhere."""
    starts = "|".join(spaced.split()).replace("_", r"\s")
    return re.compile("|".join([rf"\b(?:{starts})", *unspaced.split()]), re.IGNORECASE)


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
