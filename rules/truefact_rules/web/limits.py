"""Counting the work that a page causes, so that no page can cause too much."""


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
