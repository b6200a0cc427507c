"""Getting a page, a style sheet or search results from the web."""

import time
from collections.abc import Callable, Mapping
from functools import partial

import trio

from truefact.base import http
from truefact.base.errors import TrueFactError
from truefact.checks.claims.access import Access, public_addresses
from truefact.checks.claims.document import not_text, too_large
from truefact_rules.web.http import Reply

MAX_REDIRECTS = 10
# A reply that has dripped for this long, this slowly, is a stream and not a page.
_DRIP_S, _DRIP_BYTES_PER_S = 5, 8000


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
    shown, began = http.without_credentials(url), 0.0

    def wants_body(head: Reply, received: int) -> bool:
        nonlocal began
        trio.from_thread.check_cancelled()
        if not accepts(head.media_type):
            raise not_text(head.url, head.media_type)
        began = began or time.monotonic()
        is_slow = (elapsed := time.monotonic() - began) > _DRIP_S and received < elapsed * _DRIP_BYTES_PER_S
        if is_slow and "content-length" not in head.headers:
            raise TrueFactError(f"{head.url} keeps sending and does not end", "Give a page, not a stream.")
        return True

    get = partial(
        http.get,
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
