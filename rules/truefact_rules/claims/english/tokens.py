"""Text as tokens that know their phrase, their clause and the negation over them.

A phrase ends at a comma, a bracket, "and" or the like. A clause ends at a semicolon, "but" or the like.
"""

import re
import unicodedata
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache

from msgspec import Struct

from truefact_rules.claims.english import lexicon
from truefact_rules.claims.english.figures import Figure, find_figures


class Lexeme(Enum):
    WORD = auto()
    CODE = auto()  # An identifier, such as A-1042, mod_dir.c or a lone letter. It matches only itself.
    FIGURE = auto()
    FUNCTION = auto()
    NEGATOR = auto()
    MARK = auto()


_CONTENT = (Lexeme.WORD, Lexeme.CODE, Lexeme.FIGURE)


class Token(Struct, gc=False):
    """Filled in by `tokenize`, and read-only after."""

    text: str
    word: str
    term: str
    kind: Lexeme
    figure: Figure | None = None
    name: bool = False
    verb: bool = False
    phrase: int = 0
    clause: int = 0
    aside: bool = False
    negator: int | None = None  # The index of the token that negates this one.

    @property
    def content(self) -> bool:
        return self.kind in _CONTENT

    @property
    def past(self) -> bool:
        """Whether it has the form of a past tense or a participle."""
        regular = self.word.endswith("ed") and not self.word.endswith("eed") and len(self.word) > 3
        return regular or self.word in lexicon.IRREGULAR_VERBS


Tokens = tuple[Token, ...]

IDEOGRAPHS = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_PIECE = re.compile(
    rf"[{IDEOGRAPHS}]|'s\b|(?<!\w)--?(?=[a-zA-Z])[\w-]+|(?<![\w/])[/.](?=[a-zA-Z])[\w./-]*\w"
    rf"|[^\W{IDEOGRAPHS}]+(?:(?:[-./:@+]|'(?!s\b))[^\W{IDEOGRAPHS}]+)*(?:\+\+|#)?|--|[<>=!]=|\S"
)
_PLAIN = str.maketrans("’‘“”‑‐", "''\"\"--", "\u200b\u200c\u200d\u2060\ufeff\u00ad\ufe0f¶®™")
_PERIODS = {"month": "monthly", "mo": "monthly", "year": "yearly", "yr": "yearly", "annum": "yearly"} | {
    "week": "weekly",
    "day": "daily",
    "hour": "hourly",
    "hr": "hourly",
    **dict.fromkeys(("minute", "min"), "per_minute"),
    **dict.fromkeys(("second", "sec"), "per_second"),
}
_REWRITES = [
    (re.compile(pattern, re.I), replacement)
    for pattern, replacement in (
        (r"\[\d{1,3}\]|\bnot only\b(?=.{0,200}\bbut\b)|\bwhether or not\b", " "),
        (r"\bcan(?:no|')t\b", "can not"),
        (
            r"\b(?:can|must|may|should|shall) not (?:exceed|be (?:more|greater|larger|longer) than)\b",
            "is at most",
        ),
        (r"\bwon't\b", "will not"),
        (r"n't\b", " not"),
        (r"'(?:re|ve|ll|m|d)\b", ""),
        (r"\b(?:no|nr)\. ?(?=#?\w*\d)", "number "),
        (r"\bno longer\b(?! than)|\binstead of\b|\brather than\b", "not"),
        (r"\b(?:out of stock|sold out)\b", "not in stock"),
        (r"\b(?:other than|apart from)\b", "except"),
        (r"\b(?:free of charge|at no (?:extra |additional )?(?:cost|charge))\b", "free"),
        (r"\bas well as\b", "and"),
        (r"\b(?:has|have|had) to\b", "must"),
        (r"\bused to be\b", "formerly was"),
        (r"\b(we|they|it|he|she) used to\b", r"\1 formerly"),
        (r"\b(?:log|sign)[- ]?(?:in|on)\b|\b(?:logging|signing) in\b", "login"),
        (r"\b(?:log|sign)[- ]?(?:out|off)\b", "logout"),
        (r"\bsign[- ]?up\b", "signup"),
        (r"\be-mail", "email"),
        (r"\b(?:the )?United States(?: of America)?\b|\bU\.S\.(?:A\.)?|\b(?-i:US)\b(?!\$)", "USA"),
        (r"\b(?:the )?United Kingdom\b|\bU\.K\.", "UK"),
    )
]
_PERIOD = re.compile(
    rf"(?:(?<![a-z])/ ?|(?<=user)/|(?<=seat)/|\b(?:per|each|every) |(?<=\d )an? )({'|'.join(_PERIODS)})\b",
    re.I,
)
_PHRASE_MARKS = frozenset(",:()[]—–|•·=") | {"--", "-"}
_SYMBOLS = frozenset("<>@!?*%^~+=") | {"<=", ">=", "==", "!="}
_PHRASE_WORDS = lexicon.CONJUNCTIONS | {"which", "who", "whose", "where", "because", "so"}
_NOT_BEFORE_VERB = lexicon.ARTICLES | (lexicon.PREPOSITIONS - {"to"}) | {"its", "their", "our", "your", "'s"}


@lru_cache(maxsize=4096)
def tokenize(text: str) -> Tokens:
    text = plainly_worded(text)
    tokens: list[Token] = []
    start = 0
    for begin, end, figure in find_figures(text):
        tokens += _words(text[start:begin])
        spelt = text[begin:end].strip()
        tokens.append(Token(spelt, spelt.lower(), spelt.lower(), Lexeme.FIGURE, figure))
        start = end
    tokens += _words(text[start:])
    _refine(tokens)
    _divide(tokens)
    _negate(tokens)
    return tuple(tokens)


def has_verb(tokens: Tokens) -> bool:
    return any(token.verb and not token.aside for token in tokens)


def plainly_worded(text: str) -> str:
    """Contractions and set phrases in one spelling each."""
    text = unicodedata.normalize("NFC", text).translate(_PLAIN)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return _PERIOD.sub(lambda found: f" {_PERIODS[found[1].casefold()]}", text)


def fold(text: str) -> str:
    """Lower case, without the accents of Latin letters."""
    if text.isascii():
        return text.lower()
    return re.sub("(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", text.casefold()))


def _words(text: str) -> Iterator[Token]:
    for piece in _PIECE.findall(text):
        is_compound = re.fullmatch(r"[^\W\d_]+(?:[-/][^\W\d_]+)+", piece)
        for part in re.split("[-/]", piece) if is_compound else (piece,):
            yield from _classified(part)


def _classified(text: str) -> Iterator[Token]:
    word = fold(text)
    if word in lexicon.NEGATIVE_WORDS:
        yield Token(text, "un", "", Lexeme.NEGATOR)
        word = lexicon.NEGATIVE_WORDS[word]
    if word in lexicon.NEGATORS or text.lower() in lexicon.FOREIGN_NEGATORS:
        yield Token(text, word, "", Lexeme.NEGATOR)
    elif word in lexicon.FUNCTION_WORDS:
        yield Token(text, word, word, Lexeme.FUNCTION, verb=word in lexicon.AUXILIARIES)
    elif not any(map(str.isalnum, word)):
        yield Token(text, word, word, Lexeme.MARK)
    elif word in ("per_minute", "per_second"):
        yield Token(word.replace("_", " "), word, lexicon.term_of(word), Lexeme.WORD)
    elif len(text) == 1 and text.isascii():
        yield Token(text, word, text, Lexeme.CODE)
    elif word.replace("'", "").isalpha() or not re.search(r"[\d_./:@+#-]", word):
        term = lexicon.term_of(word)
        yield Token(
            text, word, term, Lexeme.CODE if term[0].isdigit() else Lexeme.WORD, name=text != text.lower()
        )
    else:
        yield Token(text, word, text if text[0] == "-" else word, Lexeme.CODE)


def _refine(tokens: list[Token]) -> None:
    """What only a token's neighbours can tell."""
    blank = Token("", "", "", Lexeme.MARK)
    for before, token, after in zip([blank, *tokens], tokens, [*tokens[1:], blank], strict=False):
        quoted = before.word in ("'", '"', "`") and after.word == before.word
        ends = after.word in ("", ".", ",") and before is not blank
        alone = before is blank and after is blank
        if token.text == "None" and (alone or before.word not in ("", ":")) and after.word != "of":
            token.kind, token.term, token.name = Lexeme.WORD, "none", True  # A value, as in "returns None".
        elif token.kind is Lexeme.WORD and quoted:
            token.name = True
        elif token.word in lexicon.NEGATES_BEFORE_TO and after.word == "to":
            token.kind, token.word, token.verb = Lexeme.NEGATOR, "not", True
        elif token.word in _SYMBOLS and (quoted or alone or (token.word not in "!?*" and after.content)):
            token.kind = Lexeme.CODE if quoted or alone or token.word != "=" else Lexeme.MARK
        elif token.word in ("a", "i") and (quoted or alone or ends or (token.text == "A" and before.content)):
            token.kind, token.term = Lexeme.CODE, token.text
        elif token.word == "on" and (ends or alone):
            token.kind = Lexeme.WORD
        elif token.kind is Lexeme.WORD and (not token.name or before is blank):
            token.verb = before.word not in _NOT_BEFORE_VERB and _reads_as_verb(before, token, after)


def _reads_as_verb(before: Token, token: Token, after: Token) -> bool:
    if token.past or token.word == "must":
        return not (token.name and token.word in lexicon.IRREGULAR_VERBS)
    if before.word in lexicon.AUXILIARIES - lexicon.COPULAS - {"has", "have", "had"}:
        return True
    if after.word in lexicon.AUXILIARIES or after.word == "of" or token.word.endswith("ing"):
        return False
    takes_object = after.word in lexicon.ARTICLES or after.kind is Lexeme.FIGURE
    if token.word.endswith("s") and not token.word.endswith("ss"):
        return before.word != "" and not before.figure and (takes_object or token.term in lexicon.VERBS)
    plural_subject = before.word in ("we", "you", "they", "not") or (
        before.content and before.word[-1] == "s"
    )
    return token.term in lexicon.VERBS and plural_subject and not before.verb


def _divide(tokens: list[Token]) -> None:
    phrase = clause = latest = 0
    outer: list[int] = []  # A bracket interrupts a phrase, which then goes on.
    for at, token in enumerate(tokens):
        divides = not token.content or token.word == "because"
        if token.word in ("(", "[") and divides:
            outer.append(phrase)
            phrase = latest = latest + 1
        elif token.word in (")", "]") and outer:
            phrase = outer.pop()
        elif divides and (token.word in _PHRASE_MARKS or token.word in _PHRASE_WORDS):
            phrase = latest = latest + 1
        elif divides and (token.word == ";" or token.word in lexicon.CONTRASTS):
            phrase = latest = latest + 1
            elliptical = token.word == "but" and any(each.word == "not" for each in tokens[at + 1 : at + 2])
            clause += not outer and not elliptical
        token.phrase, token.clause, token.aside = phrase, clause, bool(outer)


def _negate(tokens: list[Token]) -> None:
    for index, negator in enumerate(tokens):
        answers = index == 0 and any(each.kind is Lexeme.MARK for each in tokens[1:2])  # "No, we ..."
        if negator.kind is not Lexeme.NEGATOR or answers:
            continue
        # "not" governs the rest of its clause; "without a receipt" and "with no ads" only their noun.
        nominal = negator.word in ("without", "except", "excluding") or (negator.word == "no" and index > 0)
        seen_content = False
        for position in range(index + 1, len(tokens)):
            token = tokens[position]
            if token.clause != negator.clause or (negator.aside and not token.aside):
                break
            if token.aside and not negator.aside:
                continue
            opens = token.phrase != negator.phrase and token.phrase != tokens[position - 1].phrase
            if (opens and _starts_statement(tokens, position)) or (nominal and seen_content and token.verb):
                break
            if token.kind is Lexeme.NEGATOR and seen_content:
                break
            token.negator = index
            seen_content = seen_content or token.content
            if negator.word == "non" and token.content:
                break


def _starts_statement(tokens: list[Token], start: int) -> bool:
    """Whether the phrase that opens here says something of its own, and is not one more item of a list."""
    if tokens[start].word in ("or", "nor"):
        return False
    phrase = tokens[start].phrase
    return any(token.verb for token in tokens[start : start + 12] if token.phrase == phrase)
