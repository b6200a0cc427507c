"""Small captures for tests, and the real ones made from the tour."""

import gzip
from datetime import UTC, datetime
from pathlib import Path

SITE = "https://shop.test"
START = 1_800_000_000
REFUSAL = '{"ok": false, "error": "Out of stock"}'


def toured(name):
    return gzip.decompress(
        (Path(__file__).parents[4] / "fixtures/recordings/tour" / f"{name}.gz").read_bytes()
    )


def har(*entries):
    return {"log": {"version": "1.2", "entries": list(entries)}}


def entry(
    method, url, status=200, *, at=0.0, sent=None, text="{}", asks=None, tells=None, reply=None, **more
):
    """`asks` and `tells` are the request's and the response's headers; `reply` joins the response."""
    kind = "text/html" if text and text.startswith("<") else "application/json"
    request = {"method": method, "url": url if "://" in url else SITE + url, "headers": _pairs(asks)}
    if sent is not None or method != "GET":
        request["postData"] = sent or {"mimeType": "application/json", "text": f'{{"at": {at}}}'}
    response = {"status": status, "headers": _pairs(tells), "content": {"mimeType": kind, "text": text}}
    return {
        "startedDateTime": datetime.fromtimestamp(START + at, UTC).isoformat(),
        "time": 20,
        "request": request,
        "response": response | (reply or {}),
        **more,
    }


def _pairs(headers):
    return [{"name": name, "value": value} for name, value in (headers or {}).items()]


def fetch_events(
    request_id="1", url=SITE + "/api/orders", *, at=0.0, document=SITE + "/", frame="top", status=200
):
    """An answered POST, as CDP tells it."""
    request = {"method": "POST", "url": url, "headers": {}, "postData": f'{{"n": {request_id}}}'}
    response = {"url": url, "status": status, "headers": {"Content-Type": "application/json"}}
    sent = {"request": request, "wallTime": START + at, "type": "Fetch", "documentURL": document}
    return [
        {"method": f"Network.{name}", "params": {"requestId": request_id, "timestamp": 50 + at, **params}}
        for name, params in (
            ("requestWillBeSent", {**sent, "frameId": frame}),
            ("responseReceived", {"response": response}),
            ("loadingFinished", {}),
        )
    ]
