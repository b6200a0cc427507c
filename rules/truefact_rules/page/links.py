"""Telling a GET that acts, as a Delete link does, from one that only shows a page."""

import re

from truefact_rules.base.payload import parse_query
from truefact_rules.base.urls import path_of, query_of
from truefact_rules.base.vocabulary import words

_VERBS = "|".join(sorted(words("names", "link-verbs")))
_VERB = re.compile(rf"(?:[a-z]+[-_])?(?:{_VERBS})(?:[-_A-Z]\w*)?(?:\.\w{{2,4}})?")
_TOKEN = re.compile(r"csrf|xsrf|nonce|sectok|sesskey|^_?token$|authenticity", re.IGNORECASE)
_ROUTING = re.compile(r"_?(?:action|act|do|op|cmd|task|mode|method)")
_ID = re.compile(r".*\d.*|")


def names_an_action(url: str) -> bool:
    last = [each for each in path_of(url).split("/") if not _ID.fullmatch(each)][-1:]
    query = parse_query(query_of(url))
    routes = (value if _ROUTING.fullmatch(key) else key for key, value in query)
    return any(_VERB.fullmatch(each) for each in (*last, *routes))


def carries_a_token(url: str) -> bool:
    return any(_TOKEN.search(key) for key, _ in parse_query(query_of(url)))
