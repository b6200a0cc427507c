"""The addresses of the style sheets that a page links to, and that a sheet imports."""

import re

from truefact_rules.base.urls import resolve
from truefact_rules.claims.html.layout import base_of
from truefact_rules.web.nesting import parse_html
from truefact_rules.web.styles import imported_sheets, is_for_screen

_MAX_ADDRESSES = 200


def sheet_urls(html: str, url: str) -> list[str]:
    if not re.search("stylesheet|@import", html, re.I):
        return []
    head = parse_html("".join(re.findall(r"<(?:link|base)\b[^<>]*>", html, re.I)[:_MAX_ADDRESSES]))
    if head is None:
        return []
    links = head.css("link[rel~=stylesheet i][href]:not([rel~=alternate i]):not([disabled])")
    hrefs = [href for link in links if is_for_screen(link) and (href := link.attributes["href"])]
    inline = re.findall(r"<style\b[^<>]*>([^<{]*)", html, re.I) if "@import" in html else []
    hrefs += (href for sheet in inline[:_MAX_ADDRESSES] for href in imported_sheets(sheet))
    base = base_of(head, url)
    return [resolve(base, href) for href in hrefs[:_MAX_ADDRESSES]]


def import_urls(sheet: str, url: str) -> list[str]:
    return [resolve(url, href) for href in imported_sheets(sheet)[:_MAX_ADDRESSES]]
