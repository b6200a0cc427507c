"""The GET behind an `http` check."""

import base64
import time
from urllib.error import URLError
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request

from truefact.base.time_limit import Overdue
from truefact.base.version import VERSION
from truefact_rules.checks.contracts.findings import Reply
from truefact_rules.checks.contracts.model import Http, Unverifiable
from truefact_rules.web.signin import is_sign_in_url

MAX_BODY_BYTES = 16 << 20
_MAX_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)


def fetch(check: Http, deadline: float) -> Reply:
    try:
        return _get(check, deadline)
    except OSError as error:
        cause = error.reason if isinstance(error, URLError) else error
        if isinstance(cause, TimeoutError):
            raise Overdue from None
        raise Unverifiable(f"the GET failed: {cause}") from None


def _get(check: Http, deadline: float) -> Reply:
    parts = urlsplit(check.url)
    url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    headers = {
        "User-Agent": f"truefact/{VERSION}",
        "Accept": "application/json, */*",
        "Cache-Control": "no-cache",
    }
    if parts.username is not None:
        credentials = unquote(f"{parts.username}:{parts.password or ''}")
        headers["Authorization"] = f"Basic {base64.b64encode(credentials.encode()).decode()}"
    opener = OpenerDirector()  # With only these handlers it knows no file: or ftp:, and follows nothing.
    is_local = parts.hostname in ("localhost", "127.0.0.1", "::1")
    for handler in (ProxyHandler({} if is_local else None), HTTPHandler(), HTTPSHandler()):
        opener.add_handler(handler)
    for _ in range(_MAX_REDIRECTS + 1):
        with opener.open(Request(url, headers=headers), timeout=_left(deadline)) as response:
            location = response.headers.get("Location")
            if response.status in _REDIRECTS and location and response.status != check.status:
                url = _redirected(url, urljoin(url, location))
                continue
            body = bytearray()
            while check.json_path is not None and (chunk := response.read1(1 << 16)):
                body += chunk
                _left(deadline)
                if len(body) > MAX_BODY_BYTES:
                    raise Unverifiable(f"the reply is over {MAX_BODY_BYTES >> 20} MiB")
            return Reply(response.status, bytes(body))
    raise Unverifiable(f"the GET was redirected more than {_MAX_REDIRECTS} times")


def _redirected(url: str, target: str) -> str:
    here, there = urlsplit(url), urlsplit(target)
    if there.netloc.lower() != here.netloc.lower() or there.scheme not in (here.scheme, "https"):
        raise Unverifiable("the GET was redirected to another host")
    if is_sign_in_url(target) and not is_sign_in_url(url):
        raise Unverifiable("the GET was redirected to sign-in")
    return target


def _left(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise Overdue
    return seconds
