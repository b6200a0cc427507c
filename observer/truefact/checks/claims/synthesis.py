"""Every claim of a session against every page of it."""

import re
from collections.abc import Callable, Sequence
from urllib.parse import quote

from truefact.base.printable import counted, printable
from truefact.checks.claims.report import Report, outcome_of, page_facts
from truefact.checks.claims.session import ClaimSession
from truefact_rules.claims.inference import Models
from truefact_rules.claims.judge import judge
from truefact_rules.claims.outcome import ClaimVerdict

_SECTIONS = {
    "disputed": "Pages disagree",
    "evidence-supported": "Supported",
    "contradicted": "Contradicted",
    "insufficient-evidence": "Not settled",
}


def synthesize(
    session: ClaimSession,
    more_claims: Sequence[str],
    models: Models | None,
    on_each: Callable[[int], None] | None = None,
) -> Report:
    documents = list(session.pages.values())
    groups = []
    for number, claim in enumerate(dict.fromkeys((*session.claims, *more_claims))):
        if on_each:
            on_each(number)
        outcomes = [outcome_of(claim, judge(claim, each.index, models), each) for each in documents]
        supporting = [each for each in outcomes if each["verdict"] == ClaimVerdict.SUPPORTED]
        contradicting = [each for each in outcomes if each["verdict"] == ClaimVerdict.CONTRADICTED]
        settled = (*supporting, *contradicting)
        verdict = settled[0]["verdict"] if settled else ClaimVerdict.INSUFFICIENT.value
        groups.append(
            {
                "claim": claim,
                "verdict": "disputed" if supporting and contradicting else verdict,
                "reusable": not contradicting and any(each["reusable"] for each in supporting),
                "supportedBy": list(map(_cited, supporting)),
                "contradictedBy": list(map(_cited, contradicting)),
            }
        )
    return {
        "pages": list(map(page_facts, documents)),
        "claims": groups,
        "disagreements": [group for group in groups if group["verdict"] == "disputed"],
    }


def _cited(outcome: Report) -> Report:
    kept = ("citation", "primarySupportSnippet", "verdictExplanation", "reviewRecommended")
    return {name: outcome[name] for name in kept}


def as_markdown(synthesis: Report) -> str:
    pages, claims = synthesis["pages"], synthesis["claims"]
    numbers = {page["url"]: number for number, page in enumerate(pages, 1)}
    lines = [f"# {counted(len(claims), 'claim')} over {counted(len(pages), 'page')}"]
    for verdict, title in _SECTIONS.items():
        groups = [group for group in claims if group["verdict"] == verdict]
        lines += ["", f"## {title}", ""] if groups else []
        for group in groups:
            lines.append(f"- **{_inert(group['claim'])}**")
            for side, word in (("supportedBy", "Supported"), ("contradictedBy", "Contradicted")):
                for each in group[side]:
                    quoted = _inert(each["primarySupportSnippet"] or each["verdictExplanation"])
                    review = " (needs review)" * each["reviewRecommended"]
                    lines.append(f'  - {word} by [{numbers[each["citation"]["url"]]}]{review}: "{quoted}"')
    lines += ["", "## Sources", ""]
    for number, page in enumerate(pages, 1):
        title = f"{_inert(page['title'])}, " if page["title"] else ""
        address = quote(page["url"], safe=":/?#[]@!$&'()*+,;=%")
        lines.append(f"{number}. {title}<{address}>, retrieved {_inert(page['retrievedAt'])}")
    return "\n".join(lines)


def _inert(text: str) -> str:
    """A page's words must not become links, images or markup."""
    return re.sub(r"([\\`*\[\]<>&|]|(?<!\w)_|_(?!\w))", r"\\\1", printable(" ".join(text.split())))
