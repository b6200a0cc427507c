"""What one field of a JSON reply says. Key names are in `data/replies.toml`, and words in the lexicon."""

import re
from functools import lru_cache

from truefact_rules.base.payload import MAX_ITEMS, fold, whole_number
from truefact_rules.base.vocabulary import words
from truefact_rules.web.names import words_of
from truefact_rules.web.resources import Asked
from truefact_rules.web.wording import Wording, pattern, speaks_of_failure, wording_of

SUCCESS_FLAGS = words("replies", "success-flags")
ERROR_FLAGS = words("replies", "error-flags")
ERROR_FIELDS = words("replies", "error-fields")
STATES = words("replies", "states")
CODES = words("replies", "codes")
_NO_ERROR = words("replies", "no-error")
_TROUBLE_FIELDS = words("replies", "trouble-fields")
_SUFFIXES = words("replies", "suffixes")
_STEP = "|".join(words("replies", "further-step"))
_ASKS_FOR_STEP = re.compile(rf"(?:requires?|needs?)(?:{_STEP})|(?:{_STEP})(?:required|needed)")
_CODE = re.compile(r"[^\W\d][\w.-]{0,59}")


def holds_error(value: object) -> bool:
    """False for the many spellings of no error: null, "", 0, "none", [], {"title": []}, {"code": 0}."""
    if isinstance(value, str):
        word = fold(value[:40].replace(" ", "")).rstrip(".!")
        return (
            bool(word.strip("0\r\n\t")) and word not in _NO_ERROR and not pattern("succeeds").fullmatch(word)
        )
    is_good_code = isinstance(value, dict) and value.get("code") in (0, "0", 200) and len(value) <= 2
    return not is_good_code and value != 200 and _has_content(value)


def _has_content(value: object, depth: int = 4) -> bool:
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key != "__typename"]
    if isinstance(value, list) and depth:
        return any(_has_content(item, depth - 1) for item in value[:MAX_ITEMS])
    return bool(value) and value != "$undefined"


def says_error(key: str, value: object) -> bool:
    """As `ok: false`, `error: "Taken"` and `status: "validation_failed"` do."""
    if key in SUCCESS_FLAGS:
        return value in (False, "false", "0")
    if key in ERROR_FIELDS or key.endswith("usererrors"):
        return holds_error(value)
    if key in STATES:
        code = spelled_out(value)
        is_error = code.rpartition(" ")[2] in ERROR_FLAGS and not re.search(r"\d", str(value))
        return is_error and (" " not in code or speaks_of_failure(code))  # Not `no_error`.
    return key in ERROR_FLAGS and value is True


def says_success(key: str, value: object) -> bool:
    if key in SUCCESS_FLAGS:
        return value in (True, "true", "1")
    return key in STATES and wording_of(spelled_out(value)) is Wording.SUCCESS


def is_http_error(key: str, value: object) -> bool:
    return key in CODES and 400 <= (whole_number(value) or 0) < 600


def spelled_out(value: object) -> str:
    """A code such as `NotFound` as words. Empty for anything that is no code."""
    if not isinstance(value, str) or not _CODE.fullmatch(value):
        return ""
    return " ".join(words_of(value)) or value.lower()


def names_trouble(name: object, asked: Asked) -> bool:
    """For a key or a code that was not asked for, as `issues` is by /issues, and `locked` by /lock."""
    if not isinstance(name, str) or not (trouble := _trouble_in(name[:80])):
        return False
    route = {word.removesuffix("s") for word in words_of(f"{asked.path} {asked.name}")}
    return not (asked.mentions(name) or asked.orders(trouble) or trouble.removesuffix("s") in route)


@lru_cache(maxsize=4096)
def _trouble_in(name: str) -> str:
    """What a name is about comes last: `quotaExceeded` is trouble, and `blockedUsers` is not."""
    said = spelled_out(name).split()
    while len(said) > 1 and said[-1] in _SUFFIXES:
        said.pop()
    for start in range(len(said) - 1, max(len(said) - 4, -1), -1):
        ending = said[start:]
        if "".join(ending) in _TROUBLE_FIELDS or speaks_of_failure(" ".join(ending)):
            is_about_it = not speaks_of_failure(" ".join(ending[:-1])) and said[0] not in (
                "last",
                "no",
                "max",
            )
            return " ".join(ending) if is_about_it else ""
    return ""


@lru_cache(maxsize=4096)
def counts_changes(key: str) -> bool:
    """As `imported`, `deletedCount` and `affected_rows` do."""
    verbs = [word for word in words_of(key) if word not in _SUFFIXES]
    return len(verbs) == 1 and wording_of(f"0 rows {verbs[0]}") is Wording.NOTHING_CHANGED


def asks_for_step(name: object) -> bool:
    return isinstance(name, str) and _ASKS_FOR_STEP.fullmatch(fold(name[:60])) is not None
