"""Posting failures, gaps and the run's summary to a webhook, from a thread, so that nothing waits for it.

The URL is a secret, so nothing here says it, nor quotes an error that might.
"""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from msgspec.structs import replace

from truefact.base.environment import WEBHOOK_VARIABLE
from truefact.base.errors import TrueFactError
from truefact.base.http import FetchError, TooSlow, fetch, is_web_url
from truefact.base.printable import counted, json_line
from truefact.base.time_limit import Overdue, call_on_helper
from truefact.log.records import LogRecord
from truefact.watch.alerts import Alert, Alerts

MAX_QUEUED = 1000
RETRY_AFTER_S = (1.0, 4.0)
_MAX_RETRY_AFTER_S = 30
_TIMEOUT_S = 10
_DRAIN_S, _SUMMARY_S = 3.0, 2.0
_WORTH_RETRYING = (408, 425, 429)
_JSON = {"Content-Type": "application/json"}


def webhook_url(given: str | None) -> str:
    """From the option, or else the environment."""
    name, url = (
        ("--webhook", given) if given is not None else (WEBHOOK_VARIABLE, os.environ[WEBHOOK_VARIABLE])
    )
    if not (url := url.strip()):
        raise TrueFactError(
            f"{name} is empty, as it is when a CI secret is missing", "Give a URL, or drop it."
        )
    if not is_web_url(url):
        raise TrueFactError(f"{name} is not an http or https URL", "Give the whole URL, with its scheme.")
    return url


class Webhook:
    def __init__(self, url: str, remark: Callable[[str], None]) -> None:
        self._url = url
        self._remark = remark
        self._alerts = Alerts()
        self._queue: SimpleQueue[Alert | None] = SimpleQueue()
        self._summary: Alert | None = None
        self._made = self._delivered = 0
        self._problem = ""
        self._is_closing = False
        self._given_up = threading.Event()
        self._thread = threading.Thread(target=self._post_all, daemon=True)
        self._thread.start()

    def on_record(self, record: LogRecord) -> None:
        if (alert := self._alerts.about(record)) is None:
            return
        if alert.event == "summary":
            self._summary = alert
            return
        self._made += 1
        if self._queue.qsize() < MAX_QUEUED:
            self._queue.put(alert)

    def close(self) -> None:
        """The summary has time of its own, since it says how many of the others were dropped."""
        self._is_closing = True
        self._queue.put(None)
        self._thread.join(_DRAIN_S)
        self._given_up.set()
        if self._summary:
            summary = replace(self._summary, dropped=self._made - self._delivered)
            self._made += 1
            deadline = time.monotonic() + _SUMMARY_S
            with suppress(Overdue):
                call_on_helper(lambda: self._deliver(summary, threading.Event(), deadline), _SUMMARY_S)
        if dropped := self._made - self._delivered:
            why = self._problem or "it was too slow to take them"
            self._remark(f"note: the webhook missed {dropped:,} of {counted(self._made, 'message')}: {why}")

    def _post_all(self) -> None:
        while (alert := self._queue.get()) and not self._given_up.is_set():
            self._deliver(alert, self._given_up, float("inf"))

    def _deliver(self, alert: Alert, given_up: threading.Event, deadline: float) -> None:
        body = json_line(alert.payload()).encode()
        for pause in (*RETRY_AFTER_S, None):
            problem, asked = self._post(body)
            if not problem:
                self._delivered += 1
                return
            wait = None if pause is None or asked is None else max(pause, asked)
            if wait is None or time.monotonic() + wait > deadline or given_up.wait(wait):
                break
        if not self._problem and not self._is_closing:
            self._remark(f"note: a message to the webhook was dropped: {problem}")
        self._problem = problem

    def _post(self, body: bytes) -> tuple[str, float | None]:
        """What went wrong, and how long the receiver asks us to wait; None if trying again is of no use."""
        try:
            reply = fetch(
                self._url,
                timeout=_TIMEOUT_S,
                max_bytes=0,
                body=body,
                headers=_JSON,
                wants_body=lambda _: False,
            )
        except TooSlow:
            return f"it did not answer in {_TIMEOUT_S} s", 0
        except FetchError as error:
            is_untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
            return (
                ("its certificate is not trusted", None) if is_untrusted else ("it could not be reached", 0)
            )
        if 200 <= reply.status < 300:
            return "", None
        asked = reply.headers.get("retry-after", "")
        wait = min(float(asked), _MAX_RETRY_AFTER_S) if asked.isdecimal() else 0
        may_pass = reply.status >= 500 or reply.status in _WORTH_RETRYING
        return f"it answered HTTP {reply.status}", wait if may_pass else None
