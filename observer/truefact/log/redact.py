"""What never reaches the log: credentials, tokens, keys, email addresses, and sensitive fields' values."""

import re
from base64 import b64decode
from collections.abc import Callable, Iterable
from functools import lru_cache
from urllib.parse import unquote, unquote_plus

from truefact.base.errors import TrueFactError
from truefact.log.parameters import is_harmless
from truefact_rules.base.blanks import REDACTED, filled_in
from truefact_rules.base.checksums import without_account_numbers
from truefact_rules.base.masking import Mask, starred
from truefact_rules.base.patterns import user_pattern
from truefact_rules.base.sensitive import KnownSecrets, is_sensitive_name, without_named_numbers

# Readers depend on these, so they stay whole even when a hidden value is "2026" or "land".
_OWN_WORDING = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z|landed|did-not-land|inconclusive")
_SECRET_NAME = re.compile(
    r"token|secret|passw|passphrase|passcode|credential|signature|session|cookie|csrf|xsrf|nonce|jwt|bearer"
    r"|assertion|verifier|authoriz|saml|(?:api|access|private|auth|license|app|write)[-_]?key|sessid"
    r"|pwd|(?:auth|access|reset|verify|verification|confirmation|otp)(?:code|key)"
    r"|(?:reset|invit(?:e|ation)|verification)[-_]?id$"
    r"|(?:^|[^a-z])(?:key|sig|sid|auth|pass|pwd|pw|pin|otp|code|state|ticket|hmac|hash|ssn|cvv|cvc)$",
    re.IGNORECASE,
)
# In prose and data, "state" and "code" are ordinary words; only these names mark a secret there.
_CREDENTIAL = (
    r"pass(?:word|wd|phrase)|secret|token|(?:api|access|private|secret)[-_]?key|authorization|cookie"
)
_CREDENTIAL_WORD = re.compile(_CREDENTIAL)
_CREDENTIAL_KEY = re.compile(
    rf"(?:{_CREDENTIAL}|pwd|cvv|cvc)(?:[-_]?(?:hash|digest|confirm|confirmation|again|repeat|\d))?\]?$",
    re.IGNORECASE,
)
_ASSIGNED_CREDENTIAL = re.compile(
    rf"""((?:{_CREDENTIAL})(?:["']\s?[:=]\s?|\s?=\s?|:\s?(?=["']|[^\s\d]{{0,64}}\d)))"""
    r"""(?!\[redacted\]|["']?\*)("[^"]*"|'[^']*'|[^\s"'&,;)}#]+)""",
    re.IGNORECASE,
)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^\s/?#]+@")
_PARAMETER = re.compile(r"([?&#;])([^\s?&#;=]{1,200})=([^\s&#\"<>]*)")
_NAMELESS_VALUE = re.compile(r"(?<=[?&])(?!\d++(?![\w-]))(?=[A-Za-z_-]{0,64}\d)[\w-]{8,}+(?![^\s&#])")
_ENDS_A_SENTENCE = ".,:;)'…"
_PARAMETERS_OF_A_TEST = re.compile(r"(?=\[)|\Z")
_LONGEST_KEPT = 1000
_KNOWN_SECRET = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]{0,30}PRIVATE KEY-----|$)"
    r"|\b[Bb]earer (?=[A-Za-z]{0,64}(?:[\d_~+/=-]|\.\w)|[A-Za-z]{20})[\w.~+/=-]{8,}"
    r"|(?<![\w-])eyJ[\w-]{6,}\.[\w-]{4,}\.[\w-]*"
    r"|(?<![A-Za-z0-9])(?:[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|ya29\."
    r"|shp(?:at|ss)_|sk-(?:ant|proj|live|test)-)[\w-]{8,}"
    # Slugs and names begin with these too, so more must show that it is a key.
    r"|(?<![\w-])(?:sk-|hf_|npm_)(?=[A-Za-z0-9]{20}|(?=[a-z]{0,20}[\dA-Z])[A-Za-z0-9]{10})[\w-]+"
    r"|(?:(?<=[/_-]reset/)|(?<=reset[_-]password/)|(?<=/token/)|(?<=/magic-link/))"
    r"(?=[\w-]{0,64}\d)[\w-]{12,}"
    r"|\b(?:AKIA|ASIA)[0-9A-Z]{16}\b"
    r"|(?<=_secret_)[A-Za-z0-9]{10,}"
)
# Every match of _KNOWN_SECRET and _BASIC holds one of these, which are far quicker to look for.
_MAY_HOLD_KNOWN_SECRET = re.compile(r"_|-|earer |Basic |eyJ|AIza|ya29|AKIA|ASIA|reset/|token/")
_BASIC = re.compile(r"\bBasic (?![A-Z]?[a-z]+\b)([A-Za-z0-9+/]{8,})=*")
_EMAIL = re.compile(
    r"(?<![\w.+%-])[\w.+%-]+(?:@|%40|%2540)(?!\dx\.(?:png|jpe?g|gif|webp|avif)\b)"
    r"(?:[\w-]{1,63}+\.){1,9}[^\W\d_]{2,}"
)
# Whoever has such a link can use it. A short segment, such as the user's number, may come first.
_TOKEN_IN_PATH = re.compile(
    r"((?:invit(?:e|ation)s?|reset(?:[_-]?password)?|confirm(?:ation)?|verif(?:y|ication)|activat(?:e|ion)"
    r"|magic(?:[_-]?link)?|unsubscribe|tokens?|share[ds]?|join|accept|recover[y]?|unlock|redeem|otp|mfa|2fa"
    r"|sign[_-]?in|log[_-]?in|sessions?|secrets?|hooks?)(?:[_-](?:e?mail|account|link|code))?/"
    r"(?:[\w-]{1,5}/|(?:verif(?:y|ication)|confirm|accept)/)?)([\w=~-]{6,}+)(?!\.\w)",
    re.IGNORECASE,
)
_TAKES_A_CODE = re.compile(r"verif|otp|mfa|2fa|code|token", re.IGNORECASE)
_LONG_WORD = re.compile(r"[A-Za-z0-9_-]{24,}")
_HEX_RUN = re.compile(r"[0-9a-fA-F]{32,}")
_BEFORE_A_COMMIT = ("/commit/", "/commits/", "/blob/", "/tree/")
_SCRAP = re.compile(
    r"(?<=[A-Za-z])\d+(?=[A-Za-z])"  # digits between letters
    r"|(?<=[a-z\d])[A-Z](?![a-z])"  # a capital that begins no word
    r"|(?<=\d)[a-z]{1,2}(?![a-z])"  # a stub after digits
    r"|(?<=[A-Z])[b-df-hj-np-tv-xz]+(?![a-z])"  # a word with no vowel
)
# UUIDs and ULIDs name things; they do not unlock them.
_ID = re.compile(r"(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})|(?<![^_-])01[0-9A-HJKMNP-TV-Z]{24}$")


class Redactor:
    """`fields` are names, in any case, or `/regular expressions/`."""

    def __init__(self, fields: Iterable[str | re.Pattern[str]] = ()) -> None:
        self._fields = [_field_pattern(field) for field in ([fields] if isinstance(fields, str) else fields)]
        self._hidden: set[str] = set()
        self._typed = KnownSecrets()
        self._star_hidden: Callable[[str], str] = str
        self._cached_scrub = lru_cache(maxsize=512)(self._scrub)

    def hide(self, values: Iterable[str]) -> None:
        """From now on, star out these very values, however a URL, a page or JSON spells them."""
        if new := set(values) - self._hidden:
            self._hidden |= new
            self._star_hidden = Mask.of_values(self._hidden).text
            self._typed.learn(new)
            self._forget_scrubbed()

    def learn(
        self, values: Iterable[str], earlier: Iterable[str] = (), *, are_credentials: bool = False
    ) -> None:
        """The same for what was entered in sensitive fields, unless it turns up by mere chance.

        `earlier` are addresses and text that the app had before, though no record has named them.
        """
        if self._typed.learn(values, earlier, are_credentials=are_credentials):
            self._forget_scrubbed()

    def learn_named(self, entries: Iterable[tuple[str, str]]) -> None:
        """Those of a request's values that are in fields which the user named."""
        if self._fields:
            self.learn(value for name, value in entries if any(map(self._is_named, name.split(" "))))

    def without_typed(self, text: str) -> str:
        """The part of `scrub` that must come before a text is cut."""
        return without_named_numbers(self._typed.mask(without_account_numbers(text)))

    def scrub_id(self, text: str) -> str:
        """For a request's id, which may look as random as it likes."""
        return _KNOWN_SECRET.sub(REDACTED, self.without_typed(self._star_hidden(text)))

    def scrub_test(self, name: str) -> str:
        """A test's name was written before anything was typed. Only its parameters are data."""
        title, parameters = _PARAMETERS_OF_A_TEST.split(name, 1) if "::" in name else (name, "")
        title = self._typed.mask(self._star_hidden(title), spares_words=True)
        return _UNCONFIGURED.scrub(title) + self.scrub(parameters)

    def _forget_scrubbed(self) -> None:
        # A new cache, since another thread may still be filling the old one.
        self._cached_scrub = lru_cache(maxsize=512)(self._scrub)

    def scrub(self, text: str) -> str:
        """The text without its secrets."""
        return self._cached_scrub(text) if len(text) < 2048 else self._scrub(text)

    def masks(self, name: str) -> bool:
        """Whether a field or key of this name has its value masked."""
        return names_a_credential(name) or self._is_named(name)

    def _is_named(self, name: str) -> bool:
        return any(field.search(name) for field in self._fields)

    def _scrub(self, text: str) -> str:
        if _OWN_WORDING.fullmatch(text):
            return text
        text = self._star_hidden(text)
        if "@" in text:
            text = _URL_CREDENTIALS.sub("", text)
        if "=" in text:
            text = _PARAMETER.sub(self._scrub_parameter, text)
        if "?" in text:
            text = _NAMELESS_VALUE.sub(REDACTED, text)
        if "@" in text or "%" in text:
            text = _EMAIL.sub(REDACTED, text)
        text = self.without_typed(text)
        if "/" in text:
            self._typed.note_addresses(text)
            text = _TOKEN_IN_PATH.sub(_scrub_path_token, text)
        if _MAY_HOLD_KNOWN_SECRET.search(text):
            text = _BASIC.sub(_scrub_basic, _KNOWN_SECRET.sub(REDACTED, text))
        if _CREDENTIAL_WORD.search(text.lower()):
            text = _ASSIGNED_CREDENTIAL.sub(rf"\1{REDACTED}", text)
        return _LONG_WORD.sub(_scrub_word, text)

    def _scrub_parameter(self, parameter: re.Match[str]) -> str:
        separator, name, value = parameter.groups()
        plain_name = unquote_plus(name)
        if self._is_named(plain_name):
            value = starred(unquote_plus(value))
        elif value.strip("*") and (_names_a_secret(plain_name) or self._nests_secret(value)):
            value = REDACTED
        elif not self._is_harmless(plain_name, value.rstrip(_ENDS_A_SENTENCE)):
            # The delimiters stay, so that a pattern which has some can tell that it might have matched.
            value = re.sub(r"[^/?=]+", REDACTED, value)
        return f"{separator}{name}={value}"

    def _is_harmless(self, name: str, value: str) -> bool:
        """An address within a value, as in `?next=/orders%3Fpage%3D2`, is judged as any other."""
        plain_value = filled_in(unquote_plus(value))
        place, _, query = plain_value.partition("?")
        if len(plain_value) > _LONGEST_KEPT or "?" in query or not is_harmless(name, place):
            return False
        if query and not all(is_harmless(*pair.partition("=")[::2]) for pair in query.split("&")):
            return False
        return "%" not in value or not _TOKEN_IN_PATH.search(place)

    def _nests_secret(self, value: str) -> bool:
        """A URL or JSON inside a parameter, as in `?next=%2Freset%3Ftoken%3D...`."""
        if value.isdigit():
            return False
        for _ in range(3):
            value = unquote(value)
        names = re.findall(r"[?&#;\"]([\w.\[\]-]{1,64})(?:=|\":)", value)
        return (
            any(_SECRET_NAME.search(name) or self._is_named(name) for name in names)
            or _URL_CREDENTIALS.search(value) is not None
            or _KNOWN_SECRET.search(value) is not None
        )


_UNCONFIGURED = Redactor()


def is_redacted(text: str) -> bool:
    """Whether every log would store it otherwise."""
    return _UNCONFIGURED.scrub(text) != text


def names_a_credential(name: str) -> bool:
    return _CREDENTIAL_KEY.search(name) is not None


@lru_cache(maxsize=1024)
def _names_a_secret(parameter: str) -> bool:
    return _SECRET_NAME.search(parameter.rstrip("]")) is not None or is_sensitive_name(parameter)


def _scrub_path_token(found: re.Match[str]) -> str:
    """A word, a slug or a row's number after such a name is no token."""
    name, segment = found.groups()
    if segment.isdigit():
        is_token = len(segment) > 11 or _TAKES_A_CODE.search(name) is not None
    else:
        pieces = re.split("[-_]", segment)
        is_token = bool(_ID.fullmatch(segment)) or (
            all(len(piece) < 32 for piece in pieces) and any(map(_SCRAP.search, pieces)) and len(segment) >= 8
        )
    return name + REDACTED if is_token else found[0]


def _scrub_word(found: re.Match[str]) -> str:
    word = found[0]
    if _looks_random(_HEX_RUN.sub("", _ID.sub("", word))):
        return REDACTED
    is_commit = found.string.endswith(_BEFORE_A_COMMIT, 0, found.start())
    return word if is_commit else _HEX_RUN.sub(REDACTED, word)


def _looks_random(word: str) -> bool:
    """Names and slugs are made of syllables, with a number here and there. Tokens are made of scraps."""
    pieces = re.split("[-_]", word)
    longest = max(map(len, pieces))
    # Lower case and no longer than this is how databases write ids.
    if len(word) < 24 or longest < (26 if word.islower() else 9):
        return False
    scraps = sum(len(_SCRAP.findall(piece)) for piece in pieces if len(piece) > 4)
    in_one_case = longest >= 24 and (word.islower() or word.isupper())
    return scraps >= 2 if in_one_case else scraps * 7 > len(word)


def _scrub_basic(found: re.Match[str]) -> str:
    """HTTP's `Basic user:password`, and not "Basic information"."""
    return REDACTED if b":" in b64decode(found[1][: len(found[1]) // 4 * 4]) else found[0]


def _field_pattern(field: str | re.Pattern[str]) -> re.Pattern[str]:
    if isinstance(field, re.Pattern):
        return field
    written = re.fullmatch(r"/(.+)/i?", field)
    try:
        return user_pattern(
            re.compile, written[1] if written else rf"(?:^|[.\[]){re.escape(field)}\]?$", re.I
        )
    except ValueError as error:
        raise TrueFactError(
            f"the field to redact {field} is not a valid regular expression: {error}",
            "Give a plain name, or correct the pattern between the slashes.",
        ) from None
