"""A page in few tokens: one line for each heading, text, link and control, each behind a ref.

A ref is a hash of what its line shows, so it outlasts changes elsewhere on the page.
"""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from truefact_rules.base.urls import origin_of
from truefact_rules.claims.page import Anchor, FormControl, Outline, TextRun

_SHARE = 0.29  # Under a third, with room for tokenizers that count differently.
_LEAST = (1200, 400)  # Characters and tokens that even the smallest page may use.
_TEXT_LIMITS = (100_000, 400, 240, 160, 110)
_SHORT_LINE, _MERGED_LINE = 40, 200
_TOKEN = re.compile(r"[^\W\d_]{1,8}|\d{1,3}|[^\w\s]{1,2}|_")


class Compact(Struct, frozen=True):
    text: str
    shortened: int
    omitted: int


class _Entry(Struct, frozen=True):
    lead: str
    body: str
    rank: int  # The highest goes first when there is no room.
    is_text: bool = False

    def line(self, limit: int) -> str:
        cut = self.is_text and len(self.body) > limit
        return self.lead + (self.body[:limit].rsplit(" ", 1)[0] + "…" if cut else self.body)


def count_tokens(text: str) -> int:
    """An estimate that needs no vocabulary."""
    return sum(1 for _ in _TOKEN.finditer(text))


def compact_view(page: Outline, html: str, *, full: bool = False, at_most: float = math.inf) -> Compact:
    """`at_most` is in characters."""
    entries = list(_entries(page))
    head = page.title[:120]
    characters = min(at_most, max(_LEAST[0], len(html) * _SHARE)) - len(head) - 60
    tokens = max(_LEAST[1], count_tokens(html) * _SHARE) - count_tokens(head) - 20
    for limit in _TEXT_LIMITS:
        lines = [entry.line(limit) for entry in entries]
        text = "\n".join(lines)
        if full or (len(text) <= characters and count_tokens(text) + len(lines) <= tokens):
            break
    kept = set()
    for at in sorted(range(len(entries)), key=lambda at: entries[at].rank):
        cost = len(lines[at]) + 1, count_tokens(lines[at]) + 1
        if full or (cost[0] <= characters and cost[1] <= tokens):
            characters, tokens = characters - cost[0], tokens - cost[1]
            kept.add(at)
    shortened = sum(entries[at].is_text and len(entries[at].body) > limit for at in kept)
    omitted = len(entries) - len(kept)
    note = f"({shortened} lines shortened, {omitted} left out)" if shortened or omitted else ""
    return Compact(
        "\n".join(filter(None, [head, *(lines[at] for at in sorted(kept)), note])), shortened, omitted
    )


def _entries(page: Outline) -> Iterator[_Entry]:
    taken: set[str] = set()
    repeats: Counter[str] = Counter()

    def lead(kind: str, identity: str) -> str:
        repeats[kind + identity] += 1
        digest = hashlib.sha256(
            f"{identity}\n{repeats[kind + identity]}".encode(errors="replace")
        ).hexdigest()
        ref = next(kind + digest[:size] for size in range(4, 65) if kind + digest[:size] not in taken)
        taken.add(ref)
        return ref + " "

    linked: set[str] = set()
    in_section = 0
    for item in _merged(_without_repeats(page)):
        if isinstance(item, FormControl):
            state = " disabled" * item.disabled
            body = f"[{item.role}{state}] {(item.label or item.name)[:60]}".rstrip()
            yield _Entry(lead("c", f"{item.role} {item.label} {item.name}"), body, 0)
        elif isinstance(item, Anchor):
            if item.text and item.url not in linked and not item.url.startswith(("javascript:", "data:")):
                linked.add(item.url)
                address = _short_address(item.url, page.url)
                rank = 5 if address.startswith("#") else 1 if len(linked) <= 20 else 3
                if item.text != "¶":
                    yield _Entry(lead("l", item.url), f"[{item.text[:60]}]({address})", rank)
        elif item.level:
            in_section = 0
            yield _Entry(lead("h", item.text), f"{'#' * item.level} {item.text[:120]}", 0)
        else:
            in_section += 1
            yield _Entry(lead("t", item.text), item.text, 4 if item.chrome or in_section > 3 else 2, True)


def _without_repeats(page: Outline) -> Iterator[TextRun | Anchor | FormControl]:
    """A line of nothing but links and labels says no more than they do."""
    everywhere = {control.label for control in page.controls}
    labels: list[str] = []  # Links and controls come before the line that holds them.
    for item in page.items:
        if not isinstance(item, TextRun):
            labels.append(item.text if isinstance(item, Anchor) else item.label)
            yield item
            continue
        rest = item.text
        for label in labels[:100]:
            rest = rest.replace(label, "", 1)
        labels = []
        said_already = item.text in everywhere or (rest != item.text and not any(map(str.isalnum, rest)))
        if item.level or not said_already:
            yield item


def _merged(items: Iterator[TextRun | Anchor | FormControl]) -> Iterator[TextRun | Anchor | FormControl]:
    """Short lines in a row, such as a table's cells, become one."""
    run: TextRun | None = None
    for item in items:
        short = (
            item if isinstance(item, TextRun) and not item.level and len(item.text) <= _SHORT_LINE else None
        )
        if run and short and len(run.text) < _MERGED_LINE:
            run = TextRun(f"{run.text} | {short.text}", chrome=run.chrome)
            continue
        yield from filter(None, (run, None if short else item))
        run = short
    if run:
        yield run


def _short_address(url: str, page_url: str) -> str:
    """Relative to the page, where that is shorter."""
    here = page_url.partition("#")[0]
    if url.startswith(here + "#"):
        return url[len(here) :]
    origin = origin_of(here)
    folder = here.partition("?")[0].rpartition("/")[0] + "/"
    if len(folder) > len(origin) + 1 and url.startswith(folder) and url[len(folder) :][:1].isalnum():
        return url[len(folder) :]
    return url[len(origin) :] if url.startswith(origin + "/") and "//" not in url[len(origin) :] else url
