"""How much of a page the rules will read. Past any of these, the page is refused whole."""

MAX_DEPTH = 300
MAX_TAGS = 1_000_000
MAX_PASSAGES = 500_000
MAX_CELLS = 500_000  # Counting each row and column that a cell spans.
MAX_STYLE_RULES = 100_000
MAX_STYLE_STEPS = 200_000_000  # Elements that selectors are tried on.

TOO_DEEP = f"nests its markup more than {MAX_DEPTH} deep, or has absurd tags"


class TooComplex(ValueError):
    """Its text completes "The page ..."."""


class Allowance:
    def __init__(self, limit: int, refusal: str) -> None:
        self.left = limit
        self._refusal = refusal.format(f"{limit:,}")

    def spend(self, amount: int) -> None:
        self.left -= amount
        if self.left < 0:
            raise TooComplex(self._refusal)
