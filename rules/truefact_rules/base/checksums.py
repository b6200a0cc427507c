"""Card numbers, IBANs and national ids, which their check digits or shape give away wherever they stand."""

import re

_GAP = r"(?:[ \u00a0\u2009\u202f.+_\u2010-\u2013-]{1,3}|%20|%2520|%C2%A0|&nbsp;)"
_NO_DIGIT_BEFORE = r"(?:(?<!\d)(?<!\d\.)|(?<=%[2-7]\d))"
_CARD = re.compile(
    rf"(?=[2-6]){_NO_DIGIT_BEFORE}"
    rf"(?=(\d{{13,19}}|\d{{4}}(?:{_GAP}\d{{4}}){{3}}|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}})(?!\d)({_GAP}\d{{3}}(?!\d))?)"
)
# One number in ten has a sound check digit, so it must also begin and end as a network's numbers do.
_NETWORK = re.compile(
    r"4\d{12}|(?:4\d|5[0-8]|2[2-7]|6\d|35)\d{14}|3[47]\d{13}|3[0689]\d{12}|(?:4\d|6[0257])\d{17}"
)
_IBAN_LENGTHS = {
    country: length
    for length, countries in {
        15: "NO",
        16: "BE",
        18: "DK FI FK FO GL NL SD",
        19: "MK SI",
        20: "AT BA EE KZ LT LU MN XK",
        21: "CH HR LI LV",
        22: "BG BH CR DE GB GE IE ME RS VA",
        23: "AE GI IL IQ OM SO TL",
        24: "AD CZ ES MD PK RO SA SE SK TN VG",
        25: "LY PT ST",
        26: "IS TR",
        27: "BI DJ FR GR IT MC MR SM",
        28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
        29: "BR EG PS QA UA",
        30: "JO KW MU YE",
        31: "MT SC",
        32: "LC",
        33: "RU",
    }.items()
    for country in countries.split()
}
_IBAN_START = re.compile(r"(?:(?<![A-Za-z0-9])|(?<=%[2-7][0-9A-F])|(?<=IBAN))([A-Za-z]{2})(?= ?[0-9]{2})")
# Only those whose grouping no other number has: the SSN, Brazil's CPF and the UK's National Insurance number.
_NATIONAL_ID = re.compile(
    rf"{_NO_DIGIT_BEFORE}(?:\d{{3}}-\d\d-\d{{4}}|\d{{3}}\.\d{{3}}\.\d{{3}}-\d\d)(?!\d)"
    r"|\b[A-Z]{2}(?: ?\d\d){3} ?[A-D]\b"
)
_MAY_HOLD_ONE = re.compile(r"\d\d ?\d")


def without_account_numbers(text: str) -> str:
    """Each becomes as many stars."""
    if len(text) < 9 or not _MAY_HOLD_ONE.search(text):
        return text
    spans = [found.span() for found in _NATIONAL_ID.finditer(text)]
    for found in _CARD.finditer(text):
        ends = [end for end in (found.end(2), found.end(1)) if end > 0]
        spans += [(found.start(), end) for end in ends if _is_card(text[found.start() : end])][:1]
    for found in _IBAN_START.finditer(text):
        if length := _IBAN_LENGTHS.get(found[1].upper()):
            rest = re.compile(rf"(?:{_GAP}?[A-Za-z0-9]){{{length - 2}}}(?![A-Za-z0-9])")
            if (whole := rest.match(text, found.end())) and _is_iban(text[found.start() : whole.end()]):
                spans.append((found.start(), whole.end()))
    for start, end in spans:
        text = text[:start] + "*" * (end - start) + text[end:]
    return text


def _is_card(written: str) -> bool:
    digits = re.sub(_GAP, "", written)
    doubled = (sum(divmod(int(digit) << place % 2, 10)) for place, digit in enumerate(reversed(digits)))
    return _NETWORK.fullmatch(digits) is not None and sum(doubled) % 10 == 0


def _is_iban(written: str) -> bool:
    text = re.sub(_GAP, "", written)
    return int("".join(str(int(each, 36)) for each in text[4:] + text[:4])) % 97 == 1
