"""Units of measure and currencies, by their spellings."""

from decimal import Decimal

from msgspec import Struct


class Unit(Struct, frozen=True):
    """Amounts convert only within a `scale`. Months and days, or two currencies, share just a `dimension`."""

    dimension: str
    scale: str
    factor: Decimal = Decimal(1)


# dimension, then "spellings" for a scale of its own, or "spellings=factor" on the dimension's common scale.
_TABLE = {
    "money": "$ us$ usd dollar, € eur euro, £ gbp, ¥ jpy yen, ₹ inr rupee, cad c$ ca$, aud a$ au$, chf, "
    "cny yuan, nzd nz$, sek, nok, dkk, pln zł, brl r$, mxn, krw ₩, rub ₽, ¢ cent",
    "share": "% percent pct",
    "time": "ms millisecond=0.001, s sec second=1, min minute=60, h hr hour=3600, day=86400, "
    "week wk=604800, business_day working_day, night",
    "calendar": "month mo=1, year yr=12, decade=120",
    "data": "bit, byte octet, kb kilobyte, mb megabyte, gb gigabyte, tb terabyte, pb petabyte, kib, mib, "
    "gib, tib, kilobit kbit, megabit mbit, gigabit gbit",
    "bandwidth": "kbps, mbps, gbps",
    "length": "mm millimeter millimetre=0.001, cm centimeter centimetre=0.01, m meter metre=1, "
    "km kilometer kilometre=1000, inch inches, ft foot feet, mi mile, yd yard, px pixel",
    "mass": "mg milligram=0.001, g gram=1, kg kilogram kilo=1000, lb pound, oz ounce, ton tonne",
    "volume": "ml milliliter millilitre=0.001, l liter litre=1, gal gallon",
    "speed": "mph, km/h kph",
    "temperature": "°c celsius, °f fahrenheit",
    "frequency": "hz=1, khz=1000, mhz=1000000, ghz=1000000000",
    "power": "w watt=1, kw kilowatt=1000",
    "energy": "wh=1, kwh=1000, mah, kcal calorie",
    "voltage": "v volt",
}


def _units() -> dict[str, Unit]:
    table = {}
    for dimension, entries in _TABLE.items():
        for entry in entries.split(","):
            spelt, _, factor = entry.partition("=")
            names = [name.replace("_", " ") for name in spelt.split()]
            unit = Unit(
                "time" if dimension == "calendar" else dimension,
                dimension if factor else names[0],
                Decimal(factor or 1),
            )
            for name in names:
                table[name] = unit
                if name[-1].isalpha() and (len(name) > 2 or name in ("lb", "hr", "yr")):
                    table.setdefault(name + "s", unit)
    return table


UNITS = _units()
# The attributes that a figure of each dimension states without naming them.
IMPLIED_ATTRIBUTES = {
    "money": "price charge pay sell",
    "mass": "weight",
    "time": "duration long",
    "data": "size",
    "length": "length",
}
