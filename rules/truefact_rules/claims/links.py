"""The links worth opening when a page does not settle a claim."""

import re
from urllib.parse import unquote

from truefact_rules.base.urls import path_of
from truefact_rules.claims.english import lexicon
from truefact_rules.claims.english.figures import Amount
from truefact_rules.claims.english.tokens import Lexeme, fold
from truefact_rules.claims.page import Anchor, Outline
from truefact_rules.claims.statement import Statement

MAX_LINKS = 3
_MAX_CONSIDERED = 3000
# What a claim is about, and what sites call the page for it.
_TOPICS = [
    (lexicon.terms(about), lexicon.terms(called))
    for about, called in (
        ("price fee subscription plan tier", "pricing plans"),
        ("refund return exchange", "refunds returns"),
        ("ship deliver postage", "shipping delivery"),
        ("warranty guarantee", "warranty guarantee"),
        ("phone email address", "contact"),
        ("founded headquarters ceo employees", "about"),
        ("cookies gdpr privacy", "privacy"),
        ("released", "changelog releases"),
    )
]
_VAGUE = lexicon.LIGHT_VERBS | (lexicon.SORT_NOUNS - {"plan"}) | lexicon.terms("page site more all new html")


def link_terms(link: Anchor) -> tuple[set[str], set[str]]:
    """Those of its text, and those of the last part of its path."""
    leaf = unquote(path_of(link.url)).rstrip("/").rpartition("/")[2] if "/" in link.url else ""
    texts = (link.text[:120], leaf[:120])
    text, path = ({lexicon.term_of(word) for word in re.findall(r"[^\W_]+", fold(each))} for each in texts)
    return text, path


def worth_opening(claim: Statement, page: Outline, unanswered: set[str]) -> tuple[Anchor, ...]:
    """`unanswered` are the claim's terms that the closest passage lacks."""
    words = {token.term for token in claim.tokens if token.kind in (Lexeme.WORD, Lexeme.CODE)} - _VAGUE
    figures = [token.figure for token in claim.tokens if isinstance(token.figure, Amount)]
    if any(figure.unit and figure.unit.dimension == "money" for figure in figures):
        words.add("price")
    topics = {term for about, called in _TOPICS if words & about for term in called}
    prefixes = tuple({prefix for term in words | topics for prefix in lexicon.spellings(term)})
    here = page.url.partition("#")[0]
    scored: dict[str, tuple[float, Anchor]] = {}
    for link in page.links[:_MAX_CONSIDERED]:
        said = fold(f"{link.text} {link.url[-80:]}")
        if not link.url.startswith(("http:", "https:", "file:")) or not any(p in said for p in prefixes):
            continue
        address = link.url.partition("#")[0]
        text, path = link_terms(link)
        shared, on_topic = words & (text | path), bool(topics & (text | path))
        is_about_it = len(shared) > 1 or (shared & unanswered and len(text - lexicon.FUNCTION_WORDS) <= 3)
        score = len(shared) + len(shared & unanswered) + 2 * on_topic - len(text) / 20
        if address != here and (on_topic or is_about_it) and score > scored.get(address, (0,))[0]:
            scored[address] = (score, link)
    return tuple(link for _, link in sorted(scored.values(), key=lambda pair: -pair[0])[:MAX_LINKS])
