"""A request and a reply, as every rule sees them. Parsed views are computed once, on first use."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from msgspec import Struct

from truefact_rules.base.payload import Fields, parse_fields, parse_json, parse_query
from truefact_rules.base.text import text_of
from truefact_rules.base.urls import path_of, query_of
from truefact_rules.web.entries import entries_of

_CHARSET = re.compile(r'charset="?([\w-]+)', re.IGNORECASE)


def is_stream(media_type: str) -> bool:
    return media_type.endswith(("event-stream", "ndjson", "jsonl", "json-seq", "stream+json"))


class Message(Struct, frozen=True, dict=True, kw_only=True):
    """Header names are in lower case. `body` is b"" when empty and None when it could not be had."""

    url: str
    headers: Mapping[str, str] = {}
    body: bytes | None = b""
    is_raw: bool = False
    """The body is as the server sent it. Chrome hands most text over as UTF-8, whatever its label."""

    @cached_property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def charset(self) -> str | None:
        declared = _CHARSET.search(self.headers.get("content-type", ""))
        return declared[1] if declared else None

    @cached_property
    def path(self) -> str:
        return path_of(self.url)

    @cached_property
    def query(self) -> dict[str, str]:
        return dict(parse_query(query)) if (query := query_of(self.url)) else {}

    @cached_property
    def json(self) -> Any:
        """The body as JSON whatever its label, or None."""
        return parse_json(self.body)

    @cached_property
    def text(self) -> str:
        return text_of(self.body or b"", self.charset if self.is_raw else None)


class Request(Message, frozen=True, kw_only=True):
    """`resource_type` is Chrome's: Document, Fetch, XHR, Ping, Preflight, CSPViolationReport and so on."""

    method: str
    resource_type: str = "Fetch"

    @cached_property
    def fields(self) -> Fields:
        return parse_fields(self.body, self.headers.get("content-type", ""))

    @cached_property
    def entries(self) -> Fields:
        """Each value in its body, whatever the format."""
        return entries_of(self.body or b"", self.json, self.fields)

    @cached_property
    def form(self) -> dict[str, str]:
        return dict(self.fields)


class Reply(Message, frozen=True, kw_only=True):
    status: int

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_download(self) -> bool:
        return self.status == 200 and self.headers.get("content-disposition", "").startswith("attachment")
