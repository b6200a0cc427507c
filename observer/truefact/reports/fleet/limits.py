"""Reading --since and --max-failure-rate, and holding a report to the latter."""

import re
from datetime import UTC, datetime, timedelta
from fractions import Fraction

from truefact.base.errors import TrueFactError
from truefact.log.records import Json
from truefact_rules.base.wilson import rate_text

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def parse_since(text: str) -> str:
    """As a record's timestamp is spelt, so that the two compare as text."""
    now = datetime.now(UTC)
    try:
        if ago := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", text.strip()):
            moment = now - timedelta(**{_UNITS[ago[2]]: float(ago[1])})
        else:
            moment = datetime.fromisoformat(text.strip())
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        raise TrueFactError(
            f"--since {text!r} is not a time",
            "Give how long ago, as 30m, 24h or 7d, or a time in UTC, as 2026-09-22 or 2026-09-22T14:30.",
        ) from None
    return moment.replace(tzinfo=None).isoformat(timespec="milliseconds") + "Z"


def parse_rate(text: str) -> Fraction:
    number = re.fullmatch(r"(\d{0,9}\.?\d{1,9}) ?(%?)", text.strip())
    if number and (rate := Fraction(number[1]) / (100 if number[2] else 1)) <= 1:
        return rate
    raise TrueFactError(f"--max-failure-rate {text!r} is not a rate", "Give 5% or 0.05, up to 100% or 1.")


def rate_problem(report: Json, most: Fraction) -> str | None:
    """No writes is no pass."""
    failed, writes = report["writeVerdicts"]["did-not-land"]["count"], report["writes"]
    if not writes:
        return "there are no writes to hold to --max-failure-rate"
    if Fraction(failed, writes) > most:
        return f"{rate_text(failed, writes)} of writes did not land, which is over {float(most * 100):g}%"
    return None
