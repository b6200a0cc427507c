"""A page's main content as Markdown."""

import re
import warnings

from truefact.checks.claims.document import Document

# Past this, trafilatura takes minutes.
_MAX_EXTRACTED_TAGS = 60_000
_TOUCHING = re.compile(r"(?<=[a-z:]</span>)(?=<span)")
_LABEL_AND_VALUE = re.compile(r"<div[^<>]*>\s*<p[^<>]*>([^<]{1,60})</p>\s*<p[^<>]*>([^<]{1,60})</p>\s*</div>")
_LEAF_DIV = re.compile(
    r"<div(\s[^<>]*|)>((?:[^<]|</?(?:span|a|b|i|em|strong|small|code|time|br)\b[^<>]*>){1,2000}+)</div>"
)


def read_view(document: Document) -> str:
    """Hidden text is removed first. A page that the extractor makes nothing of is given whole."""
    with warnings.catch_warnings(action="ignore"):  # urllib3 remarks on an optional package as it loads.
        import trafilatura

    html = document.visible_html
    markdown = None
    if html.count("<") <= _MAX_EXTRACTED_TAGS:
        markdown = trafilatura.extract(
            _in_paragraphs(html),
            url=document.url,
            output_format="markdown",
            include_links=True,
            include_comments=False,
            favor_recall=True,
        )
    lines = [line for line in document.page.lines if not line.chrome] or document.page.lines
    # With little to go on, the extractor drops all structure and may keep the menus.
    if not markdown or (sum(len(line.text) for line in lines) < 400 and "\n\n" not in markdown):
        return "\n\n".join(f"{'#' * line.level} {line.text}".lstrip() for line in lines)
    title = next((line.text for line in lines if line.level == 1), "")
    return (
        f"# {title}\n\n{markdown}"
        if title and not markdown.startswith("# ") and f"# {title}" not in markdown
        else markdown
    )


def _in_paragraphs(html: str) -> str:
    """The extractor keeps short text in a paragraph and drops it in a div, where shops put their totals."""
    html = _LEAF_DIV.sub(lambda div: f"<p{div[1]}>{_TOUCHING.sub(' ', div[2])}</p>", html)
    return _LABEL_AND_VALUE.sub(r"<p>\1 \2</p>", html)
