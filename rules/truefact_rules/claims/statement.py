"""A claim as tokens, and a compound claim as its parts."""

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.claims.english.framing import unframed, without_successfully
from truefact_rules.claims.english.lexicon import ARTICLES, PREPOSITIONS, VERBS
from truefact_rules.claims.english.sentences import split_sentences
from truefact_rules.claims.english.tokens import Lexeme, Tokens, tokenize


class Statement(Struct, frozen=True):
    text: str
    tokens: Tokens
    content: tuple[int, ...]
    terms: frozenset[str]
    verb: int | None  # Where the predicate begins.
    says_successfully: bool = False

    @property
    def subject(self) -> tuple[int, ...]:
        before_verb = tuple(at for at in self.content if self.verb is not None and at < self.verb)
        return before_verb or (self.content[:1] if self.verb is None else ())

    @property
    def negations(self) -> int:
        return sum(token.kind is Lexeme.NEGATOR for token in self.tokens)

    @property
    def is_past(self) -> bool:
        """Whether it says that something has happened."""
        verb = self.tokens[self.verb] if self.verb is not None else None
        perfect = self.says("has", "have", "had") and any(token.verb and token.past for token in self.tokens)
        return perfect or bool(verb and (verb.past or verb.word in ("was", "were", "did")))

    def says(self, *words: str) -> bool:
        return any(token.word in words for token in self.tokens)


def read_statement(claim: str) -> Statement:
    whole = unframed(claim)
    text = without_successfully(whole)
    tokens = _with_verb(tokenize(text))
    content = tuple(at for at, token in enumerate(tokens) if token.content)
    terms = frozenset(token.term for token in tokens if token.term)
    return Statement(text, tokens, content, terms, _first_verb(tokens), text != whole)


def parts_of(whole: Statement) -> list[Statement]:
    """ "Pro costs $20 and has 5 seats" is two claims about Pro. Empty for a claim that is only one."""
    return [replace(part, says_successfully=whole.says_successfully) for part in _parts(whole)]


def _parts(whole: Statement) -> list[Statement]:
    sentences = split_sentences(whole.text)
    if len(sentences) > 1:
        return [read_statement(sentence) for sentence in sentences]
    tokens, verb = whole.tokens, whole.verb
    if verb is None or whole.says("if", "unless", "when", "only", "between"):
        return []
    for at in range(verb + 2, len(tokens) - 1):
        if tokens[at].word not in ("and", "but", "while", "whereas", ";") or tokens[at].aside:
            continue
        left, right = tokens[:at], tokens[at + 1 :]
        if right[0].word in ("later", "earlier", "above", "below", "up", "over", "under", "newer"):
            continue
        own_verb = _first_verb(right)
        if right[0].word in ("it", "they") or own_verb == 0:
            right = (*tokens[:verb], *right[right[0].word in ("it", "they") :])
        elif own_verb is None:
            if any(token.kind is Lexeme.NEGATOR for token in left):
                continue
            right = (*tokens[: _end_of_verb(tokens, verb)], *right)
        rest = read_statement(_spelt(right))
        return [read_statement(_spelt(left)), *(_parts(rest) or [rest])]
    return []


def _with_verb(tokens: Tokens) -> Tokens:
    """A claim is a sentence, so if no word plainly is its verb, one that can be must be."""
    able = [
        at
        for at in range(1, len(tokens) - 1)
        if tokens[at].kind is Lexeme.WORD and not tokens[at].name and tokens[at - 1].word not in ARTICLES
    ]
    known = [at for at in able if tokens[at].term in VERBS]
    able = known or [at for at in able if tokens[at].word.endswith("s")]
    if _first_verb(tokens) is not None or not able:
        return tokens
    return (*tokens[: able[0]], replace(tokens[able[0]], verb=True), *tokens[able[0] + 1 :])


def _end_of_verb(tokens: Tokens, at: int) -> int:
    while at < len(tokens) and (tokens[at].verb or tokens[at].word in PREPOSITIONS):
        at += 1
    return at


def _first_verb(tokens: Tokens) -> int | None:
    return next((at for at, token in enumerate(tokens) if token.verb and not token.aside), None)


def _spelt(tokens: Tokens) -> str:
    # "unavailable" is two tokens with one text.
    return " ".join(token.text for token in tokens if token.word != "un").replace(" 's", "'s")
