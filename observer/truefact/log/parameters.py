"""Which values in a URL may be stored. No list of secret names is ever whole, so the harmless are listed."""

import re
from functools import lru_cache

from truefact_rules.base.echoes import COMMON_WORDS
from truefact_rules.web.names import has_writing_verb, vocabulary, words_of

# Each goes by the last word of a parameter's name.
_COUNTS = vocabulary(
    "page p pg paged offset limit start end skip take first last size count per from to since until before"
    " after n i index seq t ts time timestamp date year month day v ver version rev revision w h width height"
    " qty quantity max min rows length timeout delay ms cb nocache rand random line step"
)
_IDS = vocabulary(
    "id ids pk uuid guid uid pid tid cid oid oldid objectid sku slug item product variant order post comment"
    " issue ticket task project board category cat tag group team org folder parent node row record invoice"
    " cart doc document revision rev version v ver branch ref"
)
_CHOICES = vocabulary(
    "action act do op operation cmd command method call fn func function task intent event"
    " ajax route r controller module mod handler service endpoint page view tab section screen step mode type"
    " kind status sort sortby orderby order by dir direction format fmt output lang language locale currency"
    " fields include expand embed select columns table db schema collection model resource entity title file"
    " filename path namespace template theme layout transport protocol scope source target conflict mbox data"
)
_NUMBER = re.compile(r"-?\d{1,3}(?:\.\d{1,2})?")
_COUNT = re.compile(r"-?\d[\d.:TZ-]{0,25}")
_ID = re.compile(r"(?:[\w.:-]{1,40},?){1,20}+")
_FILTER = re.compile(r"(?:eq|neq|in|is|gte?|lte?)\.\(?([^()]*)\)?")
_CHOICE = re.compile(r"[\w./:,*$@()+-]{1,120}")
_PLACE = re.compile(r"(?:https?://[\w.:-]+)?(?:/[\w.~:-]*)*")
_WORDS = re.compile(r"[a-zA-Z]+(?:[_./,-][a-zA-Z]+){0,3}")


def is_harmless(name: str, value: str) -> bool:
    """Both are unescaped, and the name is not that of a secret."""
    if compared := _FILTER.fullmatch(value):
        value = compared[1]
    if len(value) <= 1 or _NUMBER.fullmatch(value) or _is_action_word(value):
        return True
    word = _last_word(name)
    return bool(
        ((not word or word in _COUNTS) and _COUNT.fullmatch(value))
        or (word in _IDS and _ID.fullmatch(value))
        or (word in _CHOICES and _CHOICE.fullmatch(value))
        or _PLACE.fullmatch(value)
    )


@lru_cache(maxsize=1024)
def _last_word(name: str) -> str:
    """In `order_number` and `operationName` it is the one before."""
    words = ["", *words_of(name)]
    is_qualified = words[-1] in ("number", "no", "name") and (words[-2] in _IDS or words[-2] in _CHOICES)
    return words[-2] if is_qualified else words[-1]


def _is_action_word(value: str) -> bool:
    if not _WORDS.fullmatch(value):
        return False
    return all(word in COMMON_WORDS or has_writing_verb(word) for word in words_of(value))
