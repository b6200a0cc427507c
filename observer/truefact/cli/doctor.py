"""Each check says what it found and, when that is wrong, the fix. None changes anything."""

import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from typing import Any

import trio
from msgspec import Struct
from msgspec.structs import replace

from truefact.base.environment import KEY_VARIABLE
from truefact.base.errors import TrueFactError
from truefact.checks.claims.models import describe as describe_models
from truefact.chrome.connection import open_connection
from truefact.chrome.endpoint import Endpoint
from truefact.chrome.find import find_browser
from truefact.chrome.launch import launch_chrome
from truefact.log.file import LogFile
from truefact.log.keys import load_signing_key, public_key_text
from truefact.watch.locate import locate_now, locator
from truefact.watch.watcher import product_of

# Older versions cannot hand over a reply that the page never reads.
OLDEST_CHROME = 120


class Diagnosis(Struct, frozen=True):
    name: str
    ok: bool
    found: str
    fix: str = ""
    optional: bool = False


def run_checks(browser: dict[str, Any], jsonl: str | None, signing_key: str | None) -> Iterator[Diagnosis]:
    endpoints: list[Endpoint] = []

    def port() -> str:
        endpoints.append(locate_now(locator(**browser)))
        return f"a debugging endpoint is at {endpoints[0].place}"

    reached = _check("port", port)
    # A browser that is reached need not be installed here.
    yield replace(_check("browser", find_browser), optional=reached.ok)
    yield reached
    yield _check("version", partial(_version, endpoints[0] if endpoints else None))
    yield _check("key", partial(_key, signing_key))
    yield _check("log", partial(_log, jsonl))
    available, found = describe_models()
    yield Diagnosis("models", available, found, optional=True)


def _check(name: str, look: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis(name, True, look())
    except TrueFactError as error:
        return Diagnosis(name, False, error.cause, error.fix)


def _version(endpoint: Endpoint | None) -> str:
    if endpoint and endpoint.needs_approval:
        return "144 or newer, since it asks its user about each connection"
    with nullcontext(endpoint) if endpoint else launch_chrome() as browser:
        product = trio.run(_product, browser.url)
    major = re.search(r"/(\d+)", product)
    if major and int(major[1]) < OLDEST_CHROME:
        raise TrueFactError(
            f"{product} is too old", f"Update the browser to version {OLDEST_CHROME} or newer."
        )
    return product if endpoint else f"{product} is installed, and starts"


async def _product(url: str) -> str:
    async with open_connection(url) as connection:
        return await product_of(connection, Endpoint(url))


def _key(source: str | None) -> str:
    key = load_signing_key(source)
    if key is None:
        return f"none, so logs are chained but unsigned (see `truefact keygen` and {KEY_VARIABLE})"
    return f"ed25519, public key {public_key_text(key.public_key())}"


def _log(path: str | None) -> str:
    if path is None:
        return "none given, so nothing would be stored (see --jsonl)"
    log = LogFile(path)
    log.close()
    state = f"holds {log.next_seq:,} records and can be continued" if log.last else "can be written"
    return f"{path} {state}" + ("; its torn last line will be set aside" if log.torn else "")
