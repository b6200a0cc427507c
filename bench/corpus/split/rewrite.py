"""A recording as it would have been under a layout."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterator
from urllib.parse import quote, urlsplit

from bench.corpus.scrub import BINARY_FRAME, each_text
from bench.corpus.split.layouts import (
    PAGE_HOST,
    TRACKER_HOST,
    TRACKER_SECONDS,
    TRACKER_STATUSES,
    Layout,
    is_script_call,
)

_PAGE = f"http://{PAGE_HOST}"
_CORS = {"Access-Control-Allow-Origin": _PAGE, "Access-Control-Allow-Credentials": "true"}
_SENT = "Network.requestWillBeSent"
_CONNECTION = {"connectionId": 9000, "remoteIPAddress": "127.0.0.1", "remotePort": 80, "protocol": "http/1.1"}
_TRACKER_CODE = {"functionName": "report", "url": f"http://{TRACKER_HOST}/t.js", "lineNumber": 8}


def rewritten(lines: list[dict], layout: Layout) -> list[dict]:
    lines = _at_page_host(lines)
    _move_calls(lines, layout)
    return list(_with_tracker(lines))


def _at_page_host(lines: list[dict]) -> list[dict]:
    pages = (line["params"]["frame"]["url"] for line in lines if line["method"] == "Page.frameNavigated")
    hosts = Counter(urlsplit(url).netloc.rpartition("@")[2] for url in pages if url.startswith("http"))
    [(app, _)] = hosts.most_common(1)
    address = re.compile(f"{re.escape(app)}|{re.escape(quote(app))}")
    return each_text(lines, lambda key, text: text if key == BINARY_FRAME else address.sub(PAGE_HOST, text))


def _move_calls(lines: list[dict], layout: Layout) -> None:
    sent = [line["params"] for line in lines if line["method"] == _SENT]
    # A form stays on the page's origin, and so does a service worker's relay of it.
    forms = {each["request"]["url"] for each in sent if each.get("type") == "Document"}
    relays = {
        each["requestId"] for each in sent if not each.get("loaderId") and each["request"]["url"] in forms
    }
    calls = {
        line["params"]["requestId"]
        for line in lines
        if is_script_call(line) and line["params"]["request"]["url"].startswith(_PAGE)
    } - relays
    moved = [line for line in lines if line["params"].get("requestId") in calls]
    signed_in = {
        line["params"]["requestId"]
        for line in moved
        if line["method"] == f"{_SENT}ExtraInfo" and "Cookie" in line["params"]["headers"]
    }
    api = f"http://{layout.api_host}"
    for line in moved:
        params = line["params"]
        request = params.get("request")
        replies = [params[key] for key in ("response", "redirectResponse") if key in params]
        for part in filter(None, (request, *replies)):
            part["url"] = part["url"].replace(_PAGE, api, 1)
        if line["method"] == f"{_SENT}ExtraInfo":
            request = params
            params["headers"] |= {
                "Host": layout.api_host,
                "Origin": _PAGE,
                "Sec-Fetch-Site": layout.fetch_site,
            }
        elif line["method"] == "Network.responseReceivedExtraInfo":
            replies = [params]
        if request and layout.uses_token and params["requestId"] in signed_in:
            request["headers"].pop("Cookie", None)
            request["headers"].setdefault("Authorization", "Bearer scrubbed")
        if "request" in params:
            request["isSameSite"] = not layout.uses_token
        for reply in replies:
            for name in {"Location", "location"} & reply["headers"].keys():
                reply["headers"][name] = reply["headers"][name].replace(_PAGE, api, 1)
            reply["headers"] |= _CORS


def _with_tracker(lines: list[dict]) -> Iterator[dict]:
    """It reports on load, on a timer, and just before each request that a click led to."""
    numbers = itertools.count()
    navigations: dict[str, dict] = {}
    page: dict = {}
    now = due = clicked = 0.0
    for line in lines:
        method, params = line["method"], line["params"]
        time = params.get("timestamp", now) if method.startswith("Network.") else now
        if page and page["sessionId"] == line.get("sessionId"):
            while due <= time:
                yield from _report(next(numbers), "tick", page, max(due, now))
                due += TRACKER_SECONDS
            if method == _SENT and params.get("hasUserGesture") and time - clicked > 1:
                clicked = time
                yield from _report(next(numbers), "click", page, time)
        now = max(now, time)
        yield line
        if method == _SENT and params.get("type") == "Document":
            navigations[params["loaderId"]] = line
        elif method == "Page.frameNavigated" and "parentId" not in params["frame"]:
            page = navigations.get(params["frame"]["loaderId"], {})
            due = now + TRACKER_SECONDS
            if page:
                yield _script_arrival(page, now)
                yield from _report(next(numbers), "load", page, now)


def _script_arrival(page: dict, time: float) -> dict:
    response = {"url": _TRACKER_CODE["url"], "status": 200, "mimeType": "text/javascript"}
    about = {
        "requestId": "tracker.js",
        "timestamp": time,
        "type": "Script",
        "frameId": page["params"]["frameId"],
    }
    return page | {"method": "Network.responseReceived", "params": about | {"response": response}}


def _report(number: int, event: str, page: dict, time: float) -> Iterator[dict]:
    """One call to the tracker, from the page that the navigation `page` loaded."""
    loaded = page["params"]
    wall_time = loaded["wallTime"] + time - loaded["timestamp"]
    status, with_cookie = TRACKER_STATUSES[number % len(TRACKER_STATUSES)], number % 2 == 0
    url = f"http://{TRACKER_HOST}{'/v1/visits' if with_cookie else '/e'}"
    headers = {"Content-Type": "application/json" if with_cookie else "text/plain;charset=UTF-8"}
    body = json.dumps({"event": event, "url": loaded["documentURL"], "ts": round(wall_time * 1000)})

    def line(method: str, **params: object) -> dict:
        about = {"requestId": f"tracker.{number}", "timestamp": time, "type": "Fetch"}
        return page | {"t": wall_time, "method": f"Network.{method}", "params": about | params}

    yield line(
        "requestWillBeSent",
        request={"method": "POST", "url": url, "headers": headers, "postData": body, "hasPostData": True},
        wallTime=wall_time,
        hasUserGesture=event == "click",
        initiator={"type": "script", "stack": {"callFrames": [_TRACKER_CODE]}},
        **{key: loaded[key] for key in ("documentURL", "frameId", "loaderId")},
    )
    cookie = {"Cookie": "visitor=scrubbed"} if with_cookie else {}
    on_wire = {"Host": TRACKER_HOST, "Origin": _PAGE, "Sec-Fetch-Site": "cross-site", **cookie}
    yield line("requestWillBeSentExtraInfo", headers=headers | on_wire)
    if not status:
        yield line("loadingFailed", errorText="net::ERR_EMPTY_RESPONSE")
        return
    reply_headers = {"Content-Type": "application/json", **_CORS}
    reply = {"url": url, "status": status, "headers": reply_headers, "mimeType": "application/json"}
    yield line("responseReceivedExtraInfo", statusCode=status, headers=reply_headers)
    yield line("responseReceived", response=reply | _CONNECTION, frameId=loaded["frameId"])
    answer = "" if status == 204 else json.dumps({"success": status == 200})
    yield line("getResponseBody") | {"result": {"body": answer, "base64Encoded": False}}
    yield line("loadingFinished")
