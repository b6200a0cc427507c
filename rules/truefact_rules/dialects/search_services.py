"""Algolia, Meilisearch and Typesense, whose searches are POSTs."""

import re

from truefact_rules.base.payload import list_at, text_at
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.interface import Dialect, Intent
from truefact_rules.web.http import Request

_SEARCH = re.compile(
    r"/1/indexes/(?:[^/]+/(?:query|browse|facets/[^/]+/query)|(?:\*|%2A)/(?:queries|objects|recommendations))$"
    r"|/indexes/[^/]+/(?:search|facet-search|similar|documents/fetch)$|/multi[-_]search$"
)


def _is_passed_on(request: Request) -> bool:
    """InstantSearch's queries, sent through the app's own server."""
    queries = list_at(request.json, "requests")
    return bool(queries) and all(
        text_at(each, "indexName") and not text_at(each, "action") for each in queries
    )


def _recognise(request: Request) -> Intent | None:
    return Intent(excluded=Exclusion.READ) if _SEARCH.search(request.path) or _is_passed_on(request) else None


DIALECT = Dialect(name="search-service", recognise=_recognise, read=lambda call: None)
