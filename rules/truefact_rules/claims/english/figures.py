"""Finding amounts, ranges, dates and times in text, and telling whether two of them agree."""

import re
from collections.abc import Iterator
from decimal import Decimal
from enum import Enum, StrEnum, auto

from msgspec import Struct

from truefact_rules.claims.english.units import UNITS, Unit


class Bound(StrEnum):
    EXACT = "exactly"
    AT_MOST = "at most"
    AT_LEAST = "at least"
    UNDER = "less than"
    OVER = "more than"
    ABOUT = "about"
    WITHIN = "within"


class Amount(Struct, frozen=True):
    low: Decimal
    high: Decimal
    unit: Unit | None
    bound: Bound
    spelling: str  # Tells version 3.10 from 3.1, and room 007 from 7.


class When(Struct, frozen=True):
    """A date or a time of day. A part that was not stated is None."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    minute: int | None = None


Figure = Amount | When


class Fit(Enum):
    AGREES = auto()
    LOOSELY = auto()  # Compatible, but not what the page says.
    DISAGREES = auto()
    UNRELATED = auto()


def _table(text: str) -> dict[str, int]:
    return {word: number for number, word in enumerate(text.split())}


_SMALL = _table(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = _table("twenty thirty forty fifty sixty seventy eighty ninety")
_SPELT = _SMALL | {word: 20 + 10 * index for word, index in _TENS.items()}
_SCALES = {"hundred": 2, "thousand": 3, "k": 3, "million": 6, "mn": 6, "billion": 9, "bn": 9, "trillion": 12}
_MONTHS = _table("_ jan feb mar apr may jun jul aug sep oct nov dec")
_BEFORE = {
    Bound.AT_MOST: "up to,at most,no more than,not more than,a maximum of,maximum of,max,max.,as many as,"
    "as much as,as large as,no longer than,no greater than,not exceeding,≤,<=",
    Bound.AT_LEAST: "at least,no less than,no fewer than,not less than,a minimum of,minimum of,min.,"
    "starting at,starting from,starts at,start at,starts from,start from,as low as,as little as,≥,>=",
    Bound.UNDER: "less than,fewer than,under,below,lower than,smaller than,shorter than",
    Bound.OVER: "more than,over,above,greater than,in excess of,higher than,larger than,longer than,"
    "exceeding,exceeds,exceed",
    Bound.ABOUT: "about,around,approximately,approx.,roughly,nearly,almost,circa,~",
    Bound.WITHIN: "within",
    Bound.EXACT: "exactly",
}
_AFTER = {
    Bound.AT_MOST: "or less,or fewer,or under,and under,or below,or earlier,and earlier,at most,max,maximum",
    Bound.AT_LEAST: "or more,or over,and over,or above,and above,and up,or higher,or later,and later,"
    "or newer,or older,or greater,minimum,+",
}
_BOUNDS = {
    phrase: bound for side in (_BEFORE, _AFTER) for bound, text in side.items() for phrase in text.split(",")
}


def _either(options: Iterator[str] | list[str]) -> str:
    return "|".join(map(re.escape, sorted(options, key=len, reverse=True)))


_CURRENCY = _either(
    name for name, unit in UNITS.items() if unit.dimension == "money" and len(name) <= 3 and name != "¢"
)
_NUMBER = (
    r"\d{1,3}(?:,\d{3}){1,9}(?:\.\d{1,20})?|\d{1,3}(?:\.\d{3}){1,9},\d\d?|\d{1,3}(?:\.\d{3}){2,9}"
    rf"|\d{{1,3}}(?: \d{{3}}){{1,4}}(?:,\d\d)?(?= ?(?:{_CURRENCY}))|\d{{1,30}}(?:\.\d{{1,20}}|,\d\d?(?!\d))?"
    rf"|(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(list(_SMALL)[1:10])}))?"
    rf"|(?!one of\b)(?<!the )(?<!no )(?:{_either(list(_SMALL))})"
)


def _one_amount(tag: str) -> str:
    return (
        rf"(?P<sign{tag}>[-+−])?(?:(?P<currency{tag}>{_CURRENCY}) ?)?(?P<number{tag}>{_NUMBER})"
        rf"(?:(?: ?(?P<scale{tag}>{_either(list(_SCALES))}|(?-i:[MB]))\b))?(?P<plus{tag}>\+(?!\d))?"
        rf"(?:[ -]?(?:calendar )?(?P<unit{tag}>{_either(list(UNITS))})(?![\w']))?"
    )


_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?\b"
_FIGURE = re.compile(
    rf"""(?<![\w.:^@])(?<!\w[-/+])(?:
      (?P<iso>\d{{4}}[-/]\d\d[-/]\d\d)(?![\d-])
    | (?P<numeric>\d\d?[/.]\d\d?[/.]\d{{4}})\b
    | (?P<named>{_DAY}[ -](?:of[ ])?{_MONTH}(?:\.?[ ]?,?[ -]\d{{4}}\b)?
        | {_MONTH}\.?[ ]{_DAY}(?![:.]\d)(?:[ ]?,?[ ]\d{{4}}\b)?
        | {_MONTH}\.?[ ]?,?[ ](?:of[ ])?\d{{4}}\b
        | (?-i:January|February|March|April|June|July|August|September|October|November|December)\b
        | (?<=in[ ])(?-i:May)\b)
    | (?P<clock>\d\d?(?:[:.][0-5]\d)?[ ]?[ap]\.?m\b|\d\d?:[0-5]\d(?![:\d])|noon\b|midnight\b)
    )""",
    re.I | re.X,
)
_LEADING, _TRAILING = (
    _either(phrase for text in side.values() for phrase in text.split(",") if phrase != "+")
    for side in (_BEFORE, _AFTER)
)
_AMOUNT = re.compile(
    rf"(?<![\w.:^@])(?<![^\W_][-/+])(?:(?P<before>{_LEADING}|from|between) ?)?{_one_amount('')}"
    rf"(?:(?P<range> ?[-–] ?| to | through |(?P<both>(?: \([^()\d]{{1,40}}\))? and )){_one_amount('2')})?"
    rf"(?!\w|[-./:,+^]\d|\.[a-z]\b)(?: (?P<after>{_TRAILING})\b(?! than))?",
    re.I,
)
_MAY_HOLD_AMOUNT = re.compile(rf"\d|\b(?:{'|'.join(_SPELT)})\b", re.I)


def find_figures(text: str) -> Iterator[tuple[int, int, Figure]]:
    """Each figure with its span, in order."""
    start = 0
    for found in _FIGURE.finditer(text):
        if moment := _moment(found):
            yield from _amounts(text, start, found.start())
            yield found.start(), found.end(), moment
            start = found.end()
    yield from _amounts(text, start, len(text))


def _moment(found: re.Match[str]) -> When | None:
    text = found[0].lower()
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    if found["iso"]:
        return When(*numbers)
    if found["numeric"]:
        first, second, year = numbers
        # 01/02/2024 could be either of two days, so it stays a code that matches only itself.
        unambiguous = first == second or max(first, second) > 12
        return When(year, min(first, second), max(first, second)) if unambiguous else None
    if found["named"]:
        month = next(number for name, number in _MONTHS.items() if name in text)
        day = next((number for number in numbers if number <= 31), None)
        return When(next((number for number in numbers if number > 31), None), month, day)
    hour, minute, *_ = [*numbers, 0] if numbers else [12 * (text == "noon"), 0]
    if numbers and text.endswith("m"):
        hour = hour % 12 + 12 * ("p" in text)
    return When(minute=hour * 60 + minute)


def _amounts(text: str, start: int, end: int) -> Iterator[tuple[int, int, Figure]]:
    if not _MAY_HOLD_AMOUNT.search(text, start, end):
        return
    while found := _AMOUNT.search(text, start, end):
        before = (found["before"] or "").lower()
        units = [_value(found, tag)[1] for tag in ("", "2") if found[f"number{tag}"]]
        is_mixed = len({unit.dimension for unit in units if unit}) > 1
        if is_mixed or (found["both"] and before != "between"):  # Two amounts, not a range.
            found = _AMOUNT.search(text, found.start(), found.start("range")) or found
        start = found.end()
        (low, unit), ranged = _value(found, ""), bool(found["number2"])
        high, high_unit = _value(found, "2") if ranged else (low, unit)
        if ranged and found["scale2"] and not found["scale"]:
            low = low.scaleb(_SCALES.get(found["scale2"].lower(), 0))
        if unit and high_unit and unit.scale == high_unit.scale:
            high = high * high_unit.factor / unit.factor
        bound = _BOUNDS.get(before or (found["after"] or found["plus"] or "").lower(), Bound.EXACT)
        if before == "from" and not ranged and unit and unit.dimension == "money":
            bound = Bound.AT_LEAST
        plain = before in ("from", "between") and not ranged and bound is Bound.EXACT
        begin = found.end("before") if plain else found.start()
        yield begin, start, Amount(low, high, unit or high_unit, bound, found["number"])


def _value(found: re.Match[str], tag: str) -> tuple[Decimal, Unit | None]:
    digits = found[f"number{tag}"].lower()
    if digits[0].isalpha():
        value = Decimal(sum(_SPELT.get(word, 0) for word in re.split("[- ]", digits)))
    elif re.search(r",\d\d?$", digits) or digits.count(".") > 1:
        value = Decimal(re.sub("[. ]", "", digits).replace(",", "."))
    else:
        value = Decimal(re.sub("[, ]", "", digits))
    scale = (found[f"scale{tag}"] or "").lower()
    currency, suffix = (UNITS.get((found[f"{part}{tag}"] or "").lower()) for part in ("currency", "unit"))
    unit = suffix if suffix and (not currency or suffix.dimension == "money") else currency
    if scale in ("m", "b") and not currency:
        unit = UNITS["byte"] if scale == "b" else unit
        scale = "million" if scale == "m" else ""
    value = value.scaleb(_SCALES.get({"m": "mn", "b": "bn"}.get(scale, scale), 0)) if scale else value
    return (value.copy_negate() if found[f"sign{tag}"] in ("-", "−") else value), unit


def as_year(figure: Figure) -> When | None:
    if isinstance(figure, When):
        return figure
    plain = figure.unit is None and figure.low == figure.high and figure.bound is Bound.EXACT
    return When(int(figure.low)) if plain and re.fullmatch(r"1\d{3}|2[01]\d\d", figure.spelling) else None


def compare(claimed: Figure, stated: Figure) -> Fit:
    if isinstance(claimed, Amount) and isinstance(stated, Amount):
        return _compare_amounts(claimed, stated)
    mine, theirs = as_year(claimed), as_year(stated)
    if mine is None or theirs is None:
        return Fit.UNRELATED
    parts = [(getattr(mine, name), getattr(theirs, name)) for name in When.__struct_fields__]
    shared = [(one, other) for one, other in parts if one is not None and other is not None]
    if not shared:
        return Fit.UNRELATED
    if any(one != other for one, other in shared):
        return Fit.DISAGREES
    return Fit.AGREES if all(other is not None for one, other in parts if one is not None) else Fit.LOOSELY


def _compare_amounts(claimed: Amount, stated: Amount) -> Fit:
    mine, theirs = claimed.unit, stated.unit
    low, high = claimed.low, claimed.high
    if mine and theirs:
        if mine.dimension != theirs.dimension:
            return Fit.UNRELATED
        if mine.scale != theirs.scale:  # 30 days may be a month; 32 GB is never 32 TB.
            return Fit.DISAGREES if low == stated.low or mine.dimension == "data" else Fit.LOOSELY
        low, high = (value * mine.factor / theirs.factor for value in (low, high))
    same = (low, high) == (stated.low, stated.high)
    if (mine is None) != (theirs is None):
        if not same:
            return Fit.UNRELATED
        if mine:
            return Fit.LOOSELY
    if same and not mine and not theirs and _spelt_apart(claimed.spelling, stated.spelling):
        return Fit.DISAGREES
    return _compare_bounds(claimed.bound, low, high, stated)


def _spelt_apart(one: str, other: str) -> bool:
    if not (one[0].isdigit() and other[0].isdigit()):
        return False
    one, other = (re.sub(r"\.0+$|,", "", spelling) for spelling in (one, other))
    return one != other and (one.rstrip("0") == other.rstrip("0") or one.lstrip("0") == other.lstrip("0"))


_UPPER, _LOWER = (Bound.AT_MOST, Bound.UNDER, Bound.WITHIN), (Bound.AT_LEAST, Bound.OVER)
_INTERCHANGEABLE = ({Bound.WITHIN, Bound.EXACT}, {Bound.WITHIN, Bound.AT_MOST})


def _compare_bounds(bound: Bound, low: Decimal, high: Decimal, stated: Amount) -> Fit:
    pair = {bound, stated.bound}
    is_opposed = bool(pair & set(_UPPER) and pair & set(_LOWER))
    if (low, high) == (stated.low, stated.high):
        if len(pair) == 1 or pair in _INTERCHANGEABLE or (bound, stated.bound) == (Bound.ABOUT, Bound.EXACT):
            return Fit.AGREES
        return Fit.DISAGREES if is_opposed else Fit.LOOSELY
    if Bound.ABOUT in pair:
        return Fit.LOOSELY if abs(low - stated.low) <= abs(stated.low) / 10 else Fit.DISAGREES
    if low != high or (stated.low == stated.high and (len(pair) == 1 or pair in _INTERCHANGEABLE)):
        return Fit.DISAGREES  # Another range, or the same limit with another number.
    (least, most), (floor, ceiling) = (
        _allowed(bound, low, high),
        _allowed(stated.bound, stated.low, stated.high),
    )
    return Fit.LOOSELY if least <= ceiling and floor <= most else Fit.DISAGREES


def _allowed(bound: Bound, low: Decimal, high: Decimal) -> tuple[Decimal, Decimal]:
    return Decimal("-inf") if bound in _UPPER else low, Decimal("inf") if bound in _LOWER else high
