"""The GET behind an `http` check."""

import time

from truefact.base import http
from truefact.base.time_limit import Overdue
from truefact_rules.checks.contracts.model import Http, Unverifiable
from truefact_rules.web.http import Reply
from truefact_rules.web.signin import is_sign_in_url

MAX_BODY_BYTES = 16 << 20
_MAX_REDIRECTS = 5


def fetch(check: Http, deadline: float) -> Reply:
    def follows(redirect: Reply, target: str) -> bool:
        if redirect.status == check.status:
            return False
        if not http.stays_at_host(redirect.url, target):
            raise Unverifiable("the GET was redirected to another host")
        if is_sign_in_url(target) and not is_sign_in_url(redirect.url):
            raise Unverifiable("the GET was redirected to sign-in")
        return True

    try:
        return http.fetch(
            check.url,
            timeout=deadline - time.monotonic(),
            max_bytes=MAX_BODY_BYTES,
            headers={"Accept": "application/json, */*", "Cache-Control": "no-cache"},
            max_redirects=_MAX_REDIRECTS,
            follows=follows,
            wants_body=lambda _: check.json_path is not None,
        )
    except http.TooSlow:
        raise Overdue from None
    except http.TooLarge:
        raise Unverifiable(f"the reply is over {MAX_BODY_BYTES >> 20} MiB") from None
    except http.FetchError as error:
        raise Unverifiable(f"the GET failed: {error}") from None
