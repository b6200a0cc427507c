"""Whether the claim names another row or section better than the one that seems to support it."""

from truefact_rules.claims.english.lexicon import SORT_NOUNS
from truefact_rules.claims.english.tokens import Tokens
from truefact_rules.claims.match.align import Alignment
from truefact_rules.claims.match.surroundings import Nearness

_COLUMN_NAMES = (Nearness.HEADER, Nearness.KEY_HEADER)


def better_named(fit: Alignment, others: list[Alignment]) -> str | None:
    """That row's or section's label."""
    return _shorter_label(fit, others) or _sibling_row(fit, others)


def _terms(tokens: Tokens) -> set[str]:
    return {token.term for token in tokens if token.content and not token.aside}


def _shorter_label(fit: Alignment, others: list[Alignment]) -> str | None:
    """A claim about "Team" is not about "Team Annual" when the page has both."""
    said, own = _terms(fit.claim.tokens) - SORT_NOUNS, {source.text for source in fit.sources}
    for source, _ in fit.borrowed.values():
        label = _terms(source.tokens) - SORT_NOUNS
        if source.place not in (Nearness.KEY, Nearness.NEAR) or label <= said or label.isdisjoint(said):
            continue
        for other in (each for alignment in others for each in alignment.sources):
            rival = other.place is source.place and other.text not in own
            if rival and _terms(other.tokens) - SORT_NOUNS == label & said:
                return other.text
    return None


def _sibling_row(fit: Alignment, others: list[Alignment]) -> str | None:
    """The claim's subject is the label of another row, and only happens to occur in or above this one."""
    if not fit.key or not fit.passage.row[0].header:
        return None
    subject = {fit.claim.tokens[mine].term for mine in fit.claim.subject}
    if _terms(fit.key) <= subject:
        return None
    headers = {token.term for source, token in fit.around.values() if source.place in _COLUMN_NAMES}
    for other in others:
        same_table = other.passage.snippets[-1] == fit.passage.snippets[-1]
        label = _terms(other.key)
        if same_table and label - _terms(fit.key) and label <= subject - headers:
            return other.passage.row[0].text
    return None
