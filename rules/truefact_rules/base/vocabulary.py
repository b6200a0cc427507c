"""The word lists and patterns in `data/`. Each entry there has its source, and examples that run as tests."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def entries(file: str) -> dict[str, Any]:
    return tomllib.loads(files("truefact_rules").joinpath(f"data/{file}.toml").read_text(encoding="utf-8"))


def words(file: str, entry: str) -> frozenset[str]:
    return frozenset(entries(file)[entry]["words"].split())


def phrases(file: str, entry: str) -> str:
    """One regular expression. `starts` begin a word, `anywhere` need not, and `_` stands for a space."""
    given = entries(file)[entry]
    starts = "|".join(given["starts"].split())
    either = "|".join([rf"\b(?:{starts})", *given.get("anywhere", "").split()]).replace("_", " ")
    # An entry may use another, as in `not_{done}`.
    return "(?:" + re.sub(r"\{([a-z-]+)\}", lambda used: phrases(file, used[1]), either) + ")"
