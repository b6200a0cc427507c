"""What is found of one claim."""

from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.base.verdict import Reason
from truefact_rules.claims.page import Anchor


class ClaimVerdict(StrEnum):
    SUPPORTED = "evidence-supported"
    CONTRADICTED = "contradicted"
    INSUFFICIENT = "insufficient-evidence"
    NEEDS_BROWSING = "needs-more-browsing"


class Appraisal(Struct, frozen=True):
    verdict: ClaimVerdict
    why: str
    review: bool = True
    snippets: tuple[str, ...] = ()
    signals: tuple[str, ...] = ()
    links: tuple[Anchor, ...] = ()

    @property
    def reusable(self) -> bool:
        return self.verdict is ClaimVerdict.SUPPORTED and not self.review

    @property
    def settled(self) -> bool:
        return self.verdict in (ClaimVerdict.SUPPORTED, ClaimVerdict.CONTRADICTED)

    @property
    def confidence(self) -> str:
        return "low" if not self.settled else "medium" if self.review else "high"

    @property
    def reason(self) -> Reason:
        if self.verdict is ClaimVerdict.SUPPORTED:
            return Reason.CLAIM_NEEDS_REVIEW if self.review else Reason.CLAIM_SUPPORTED
        return Reason.CLAIM_CONTRADICTED if self.settled else Reason.CLAIM_UNSUPPORTED

    @property
    def next_action(self) -> str:
        if self.verdict is ClaimVerdict.SUPPORTED:
            return (
                "Read the snippet before reusing the claim." if self.review else "Reuse it with its citation."
            )
        if self.verdict is ClaimVerdict.CONTRADICTED:
            return "Do not reuse it. Correct the claim from the snippet."
        if self.links:
            return f"Open {self.links[0].url} and check the claim there."
        return "Do not reuse it. Reword it closer to the page, or find another source."


def joined(parts: list[Appraisal]) -> Appraisal:
    """A compound claim is as good as its worst part."""
    worst = min(
        parts, key=lambda part: (part.verdict is not ClaimVerdict.CONTRADICTED, part.settled, not part.review)
    )
    cited = parts if worst.verdict is ClaimVerdict.SUPPORTED else []
    snippets = (
        *(each for part in (worst, *cited) for each in part.snippets[:1]),
        *(each for part in (worst, *cited) for each in part.snippets),
    )
    return replace(
        worst,
        why="the page states each part of it" if worst.reusable else f"for one part of it, {worst.why}",
        snippets=tuple(dict.fromkeys(snippets)),
        signals=(*worst.signals, "checked-in-parts"),
    )
