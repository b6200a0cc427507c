"""Making a recording fit to commit: no secrets, no local paths, none of the apps' bulky scripts or artwork.

A secret is replaced by the same stand-in wherever it appears, so that a token in a page still equals the
one its form sends. Markup is otherwise kept byte for byte.
"""

import base64
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import quote, unquote

from bench.apps.install import CACHE

_ASSETS = {"Script", "Stylesheet", "Image", "Font", "Media", "Manifest", "TextTrack"}
_NOISE = {"Network.resourceChangedPriority", "Network.policyUpdated"}
_BULK = {"timing", "associatedCookies", "blockedCookies", "exemptedCookies", "headersText"}
_NOT_INPUT = re.compile(
    r"'(load\w*|DOMContentLoaded|readystatechange|progress|message|scroll|resize|set(Timeout|Interval)"
    r"|request\w+|(mouse|pointer)(move|over|out|enter|leave)|(animation|transition)\w+)' handler"
)
_EMBEDDED = re.compile(r"(<(script|style|svg)\b[^>]*(?<!/)>)(.*?)(</\2\s*>)", re.S | re.I)
_SHORT_SCRIPT = 8192  # Some apps answer a write with a script.
_SMALL_READ = 8192
BINARY_FRAME = "binary frame"
_DATA_URL = re.compile(r"(data:[\w/+.;=-]*,)[^\"')\s]{40,}")
_NAME = r"[\w\[\]%@-]{0,40}?(?:token|csrf|xsrf|nonce|sectok)[\w\[\]%-]{0,40}"
_VALUE = r"([\w+/=%.:|-]{8,})"
_NAMED_SECRET = re.compile(
    rf"""{_NAME}(?:=|["']?\s*:\s*["']|["'][^<>]{{0,80}}?(?:value|content)=["']|"\r\n\r\n){_VALUE}""", re.I
)
_PATH_SPELLINGS = str, lambda path: quote(path, safe=""), lambda path: path.replace("/", "\\/")
_COOKIE = re.compile(r"([^=;\s]+)=([^;\n]*)")


def scrub(lines: list[dict]) -> list[dict]:
    assets = {line["params"].get("requestId") for line in lines if _is_asset(line["params"])}
    bulky = _bulky_reads(lines)
    browser_ui = {
        line["params"]["sessionId"]
        for line in lines
        if line["method"] == "Target.attachedToTarget"
        and line["params"]["targetInfo"]["type"] == "browser_ui"
    }
    kept = [
        _arrival(line) if _is_script_reply(line) else _without_bulk(line)
        for line in lines
        if not _is_noise(line, bulky)
        and (line["params"].get("requestId", "") not in assets or _is_script_reply(line))
        and browser_ui.isdisjoint((line.get("sessionId"), line["params"].get("sessionId")))
    ]
    stand_ins = {spell(str(path)): spell("/srv") for path in _local_folders() for spell in _PATH_SPELLINGS}
    for number, secret in enumerate(dict.fromkeys(_secrets(kept))):
        for spelling in secret, quote(secret, safe=""), quote(secret):
            stand_ins.setdefault(spelling, f"scrubbed{number:04}")
    pattern = re.compile("|".join(map(re.escape, sorted(stand_ins, key=len, reverse=True))))

    def replace(key: str, text: str) -> str:
        if key == BINARY_FRAME:  # Its fields carry their lengths.
            return pattern.sub(
                lambda found: stand_ins[found[0]].rjust(len(found[0]), "_")[-len(found[0]) :], text
            )
        return pattern.sub(lambda found: stand_ins[found[0]], text)

    return each_text(kept, replace)


def _is_noise(line: dict, bulky: set[str]) -> bool:
    method, params = line["method"], line["params"]
    if method == "Network.dataReceived":
        return not params.get("data") or params["requestId"] in bulky
    if method == "Log.entryAdded":
        return bool(_NOT_INPUT.match(params["entry"]["text"]))
    return method in _NOISE or (method == "Network.getResponseBody" and params.get("requestId") in bulky)


def _is_script_reply(line: dict) -> bool:
    return line["method"] == "Network.responseReceived" and line["params"].get("type") == "Script"


def _arrival(line: dict) -> dict:
    """Of a script, only when it came and from where."""
    response = {key: line["params"]["response"][key] for key in ("url", "status", "mimeType")}
    return line | {"params": line["params"] | {"response": response}}


def _is_asset(params: dict) -> bool:
    request = params.get("request", {})
    is_icon = params.get("type") == "Other" and "icon" in request.get("url", "")
    return request.get("method") == "GET" and (params.get("type") in _ASSETS or is_icon)


def _bulky_reads(lines: list[dict]) -> set[str]:
    """Schemas, translations and the like, which scripts fetch as data. Only their bodies are left out."""
    methods, data, sizes = {}, set(), Counter()
    for line in lines:
        params, request = line["params"], line["params"].get("requestId")
        if line["method"] == "Network.requestWillBeSent":
            methods.setdefault(request, params["request"]["method"])
        elif line["method"] == "Network.responseReceived":
            if params["response"]["mimeType"] not in ("text/html", "text/event-stream"):
                data.add(request)
        else:
            sizes[request] += len(line.get("result", {}).get("body", "")) + len(params.get("data", ""))
    return {request for request in data if methods.get(request) == "GET" and sizes[request] > _SMALL_READ}


def _local_folders() -> set[Path]:
    checkout = Path(__file__).resolve().parents[2]
    shared = Path(tempfile.gettempdir(), "truefact-bench-apps")
    return {checkout, CACHE, Path(sys.base_prefix, "lib"), shared}


def _without_bulk(value):
    if isinstance(value, list):
        return [_without_bulk(item) for item in value]
    if not isinstance(value, dict):
        return value
    slim = {key: _without_bulk(item) for key, item in value.items() if key not in _BULK}
    if "callFrames" in slim:  # The outermost frame tells whose code began it.
        slim["callFrames"] = slim["callFrames"][-1:]
    if "postData" in slim:
        slim.pop("postDataEntries", None)
    if slim.get("base64Encoded") is False and slim.get("body", "").lstrip().startswith("<"):
        slim["body"] = _DATA_URL.sub(r"\1", _EMBEDDED.sub(_emptied, slim["body"]))
    return slim


def _emptied(element: re.Match) -> str:
    opening, name, content, closing = element.groups()
    return element[0] if name.lower() == "script" and len(content) <= _SHORT_SCRIPT else opening + closing


def _secrets(lines: list[dict]) -> Iterator[str]:
    texts: list[tuple[str, str]] = []
    each_text(lines, lambda key, text: texts.append((key.lower(), text)) or text)
    for key, text in dict.fromkeys(texts):
        if key in ("cookie", "set-cookie"):
            pairs = _COOKIE.findall(text if key == "cookie" else re.sub(";.*", "", text))
            # A flash cookie is a message to the user, and part of what the reply says.
            found = [value for name, value in pairs if "flash" not in name.lower()]
        elif key == "authorization" or re.fullmatch(_NAME, key):
            found = text.split()[-1:]
        else:
            found = [value for value in _NAMED_SECRET.findall(text) if re.search(r"\d", value)]
        yield from (form for value in found if len(value) >= 8 for form in (unquote(value), value))


def _is_base64(name: str, holder: dict) -> bool:
    if name in ("body", "postData"):
        return bool(holder.get("base64Encoded"))
    if name == "payloadData":
        return holder.get("opcode") == 2
    return name == "bytes" or (name == "data" and "dataLength" in holder)


def each_text(value, change: Callable[[str, str], str], key: str = ""):
    """A copy with every string changed, those inside base64 included."""
    if isinstance(value, list):
        return [each_text(item, change, key) for item in value]
    if not isinstance(value, dict):
        return change(key, value) if isinstance(value, str) else value
    copy = {}
    for name, item in value.items():
        if _is_base64(name, value):
            text = change(
                BINARY_FRAME if name == "payloadData" else name, base64.b64decode(item).decode("latin-1")
            )
            copy[name] = base64.b64encode(text.encode("latin-1")).decode()
        else:
            copy[name] = each_text(item, change, name)
    return copy
