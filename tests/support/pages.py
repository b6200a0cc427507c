"""Making a page send things."""

from urllib.parse import urlencode


def api(name, **trap):
    """The path of a trap; see fixtures/traps/site.py."""
    return f"/api/{name}" + (f"?{urlencode(trap, doseq=True)}" if trap else "")


def send(page, url, **options):
    """A write that the page waits for and reads. Gives its status, or "failed"."""
    return page.evaluate(
        "([url, options]) => fetch(url, {method: 'POST', body: '{\"n\":1}', ...options})"
        ".then(async reply => (await reply.arrayBuffer(), reply.status)).catch(() => 'failed')",
        [url, options],
    )


def fire(page, url, **options):
    """A write that the page neither waits for nor reads."""
    page.evaluate(
        "([url, options]) => { fetch(url, {method: 'POST', body: '{\"n\":1}', ...options}).catch(() => {}) }",
        [url, options],
    )


def form(action, extra="", attributes=""):
    return (
        f'<!doctype html><form method=post action="{action}" {attributes}>{extra}'
        '<input name=title value="Quarterly plan"><button id=save>Save</button></form>'
    )


def submit(page, selector="#save"):
    with page.expect_navigation():
        page.click(selector)
