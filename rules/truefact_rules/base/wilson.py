"""Rates with their uncertainty."""

from math import sqrt

_Z = 1.959963984540054


def wilson_bounds(hits: int, total: int) -> tuple[float, float]:
    """The 95% Wilson score interval."""
    if not total:
        return 0.0, 1.0
    centre = (hits + _Z**2 / 2) / (total + _Z**2)
    spread = _Z * sqrt(hits * (total - hits) / total + _Z**2 / 4) / (total + _Z**2)
    return (centre - spread if hits else 0.0), (centre + spread if hits < total else 1.0)


def rate_text(hits: int, total: int) -> str:
    """Such as `3/40 (7.5%, 2.6-19.9%)`."""
    if not total:
        return "0/0"
    low, high = wilson_bounds(hits, total)
    return f"{hits}/{total} ({hits / total:.1%}, {low * 100:.1f}-{high:.1%})"
