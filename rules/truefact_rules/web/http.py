"""A request and a reply, as every rule sees them. Parsed views are computed once, on first use."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from msgspec import Struct

from truefact_rules.base.payload import Fields, parse_fields, parse_json, parse_query
from truefact_rules.base.urls import path_of, query_of

_CHARSET = re.compile(r'charset="?([\w-]+)', re.IGNORECASE)


class Message(Struct, frozen=True, dict=True, kw_only=True):
    """Header names are in lower case. `body` is b"" when empty and None when it could not be had."""

    url: str
    headers: Mapping[str, str] = {}
    body: bytes | None = b""

    @cached_property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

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
        body = self.body or b""
        try:
            return body.decode()  # Chrome hands text over as UTF-8, whatever the server sent.
        except UnicodeDecodeError:
            declared = _CHARSET.search(self.headers.get("content-type", ""))
        try:
            return body.decode(declared[1] if declared else "utf-8", errors="replace")
        except (LookupError, UnicodeError):
            return body.decode(errors="replace")


class Request(Message, frozen=True, kw_only=True):
    """`resource_type` is Chrome's: Document, Fetch, XHR, Ping, Preflight, CSPViolationReport and so on."""

    method: str
    resource_type: str = "Fetch"

    @cached_property
    def fields(self) -> Fields:
        return parse_fields(self.body, self.headers.get("content-type", ""))

    @cached_property
    def form(self) -> dict[str, str]:
        return dict(self.fields)


class Reply(Message, frozen=True, kw_only=True):
    status: int

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300
