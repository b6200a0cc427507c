"""Getting a page, a style sheet or search results from the web."""

from collections.abc import Callable, Mapping
from functools import partial

import trio

from truefact.base import http
from truefact.base.errors import TrueFactError
from truefact.checks.claims.access import Access, public_addresses
from truefact.checks.claims.document import not_text, too_large
from truefact_rules.web.http import Reply

MAX_REDIRECTS = 10


async def fetch(
    url: str,
    access: Access,
    *,
    accepts: Callable[[str], bool],
    max_bytes: int,
    timeout: float,
    headers: Mapping[str, str] | None = None,
    follow: bool = True,
) -> Reply:
    """`accepts` is asked about the media type before any of the body is read."""
    shown = http.without_credentials(url)

    def wants_body(head: Reply) -> bool:
        trio.from_thread.check_cancelled()
        if not accepts(head.media_type):
            raise not_text(head.url, head.media_type)
        return True

    get = partial(
        http.fetch,
        url,
        timeout=timeout,
        max_bytes=max_bytes,
        headers=headers,
        max_redirects=MAX_REDIRECTS if follow else 0,
        wants_body=wants_body,
        addresses=None if access.private else public_addresses,
    )
    try:
        with trio.fail_after(timeout):  # A name server keeps to no limit.
            return await trio.to_thread.run_sync(get, abandon_on_cancel=True, limiter=trio.CapacityLimiter(1))
    except (trio.TooSlowError, http.TooSlow):
        cause, fix = f"did not finish its reply in {timeout:g} s", "Check the address, or raise --timeout."
    except http.TooLarge:
        raise too_large(shown, max_bytes) from None
    except http.BadUrl as error:
        cause, fix = f"is not a usable URL: {error}", "Check the address."
    except http.RedirectLoop as error:
        cause, fix = (
            f"is a redirect loop: {error}",
            "If it needs signing in, open it in Chrome and use --port.",
        )
    except http.FetchError as error:
        fix = "Check the address, and that the server is up."
        raise TrueFactError(f"cannot fetch {shown}: {error}", fix) from None
    raise TrueFactError(f"{shown} {cause}", fix)
