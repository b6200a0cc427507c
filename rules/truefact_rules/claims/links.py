"""The links worth opening when a page does not settle a claim."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from truefact_rules.base.urls import path_of
from truefact_rules.claims.english import lexicon
from truefact_rules.claims.english.tokens import fold
from truefact_rules.claims.page import Anchor, Outline
from truefact_rules.claims.statement import Statement

MAX_LINKS = 3
_MAX_CONSIDERED = 3000
_VAGUE = lexicon.LIGHT_VERBS | (lexicon.SORT_NOUNS - {"plan"}) | lexicon.terms("page site more all new html")


def link_terms(link: Anchor) -> set[str]:
    """Those of its text, and of the last part of its path."""
    leaf = unquote(path_of(link.url)).rstrip("/").rpartition("/")[2]
    return {lexicon.term_of(word) for word in re.findall(r"[^\W_]+", fold(f"{link.text[:120]} {leaf[:120]}"))}


def worth_opening(claim: Statement, page: Outline, missing: Iterable[int]) -> tuple[Anchor, ...]:
    """Those that have two of the claim's words, or one of its subject or of those that are `missing`."""
    prices = {"price"} if any(token.figure and token.text[0] in "$€£" for token in claim.tokens) else set()
    words = {claim.tokens[at].term for at in claim.content} - _VAGUE | prices
    unanswered = {claim.tokens[at].term for at in (*missing, *claim.subject)} - _VAGUE | prices
    prefixes = {prefix for term in words for prefix in lexicon.spellings(term)}
    scored: dict[str, tuple[float, Anchor]] = {}
    for link in page.links[:_MAX_CONSIDERED]:
        said, address = fold(f"{link.text} {link.url[-80:]}"), link.url.partition("#")[0]
        leads_away = (
            address.startswith(("http:", "https:", "file:")) and address != page.url.partition("#")[0]
        )
        if leads_away and any(prefix in said for prefix in prefixes):  # Stemming every link would be slow.
            terms = link_terms(link)
            if (score := len(terms & words) + len(terms & unanswered)) > 1:
                scored.setdefault(address, (score - len(terms) / 20, link))
    return tuple(link for _, link in sorted(scored.values(), key=lambda pair: -pair[0])[:MAX_LINKS])
