"""Making recordings fit to commit: no secrets, no local paths, none of the apps' scripts, styles or artwork.

A secret is replaced by the same stand-in wherever it appears, so that a token in a page still equals the
one its form sends. No stand-in is longer than what it replaces, so a reply still fits its `dataLength`s.
"""

import base64
import lzma
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import quote, unquote

import click
import msgspec

from bench.apps.install import CACHE
from bench.corpus import store
from bench.corpus.recorder import SNAPSHOT, STREAM

BINARY_FRAME = "binary frame"
_SECOND_COPIES = {"associatedCookies", "blockedCookies", "exemptedCookies", "headersText"}
_BODIES = "Network.getResponseBody", "Network.dataReceived", STREAM
_SMALL_READ = 8192
_EMBEDDED = re.compile(r"(<(script|style|svg)\b[^>]*(?<!/)>).*?(</\2\s*>)", re.S | re.I)
_DRAWING_ATTRIBUTES = "d", "points"
_DATA_URL = re.compile(r"(data:[\w/+.;=-]*,)[^\")\s]{40,}")
_NAME = r"[\w\[\]%@-]{0,40}?(?:token|csrf|xsrf|nonce|sectok)[\w\[\]%-]{0,40}"
_VALUE = r"([\w+/=%.:|-]{8,})"
_NAMED_SECRET = re.compile(
    rf"""{_NAME}(?:=|["']?\s*:\s*["']|["'][^<>]{{0,80}}?(?:value|content)=["']|"\r\n\r\n){_VALUE}""", re.I
)
_PATH_SPELLINGS = str, lambda path: quote(path, safe=""), lambda path: path.replace("/", "\\/")
_COOKIE = re.compile(r"([^=;\s]+)=([^;\n]*)")


def scrub(lines: list[dict]) -> list[dict]:
    bulky = _bulky_reads(lines)
    kept = [
        _slimmed(line | {"result": _without_code(line["result"])} if line["method"] == SNAPSHOT else line)
        for line in lines
        if not (line["method"] in _BODIES and line["params"]["requestId"] in bulky)
    ]
    stand_ins = {spell(str(path)): spell("/srv") for path in _local_folders() for spell in _PATH_SPELLINGS}
    for number, secret in enumerate(dict.fromkeys(_secrets(kept))):
        for spelling in secret, quote(secret, safe=""), quote(secret):
            stand_ins.setdefault(spelling, f"scrub{number:03x}")
    pattern = re.compile("|".join(map(re.escape, sorted(stand_ins, key=len, reverse=True))))

    def replace(key: str, text: str) -> str:
        if key == BINARY_FRAME:  # Its fields carry their lengths.
            return pattern.sub(lambda found: stand_ins[found[0]].rjust(len(found[0]), "_"), text)
        if text.lstrip().startswith("<"):
            text = _EMBEDDED.sub(r"\1\3", text)
        return pattern.sub(lambda found: stand_ins[found[0]], _DATA_URL.sub(r"\1", text))

    return each_text(kept, replace)


def _bulky_reads(lines: list[dict]) -> set[str]:
    """Code, schemas, translations and the like, which scripts fetch as data. Their bodies are left out."""
    methods, types, sizes = {}, {}, Counter()
    for line in lines:
        params, request = line["params"], line["params"].get("requestId")
        if line["method"] == "Network.requestWillBeSent":
            methods.setdefault(request, params["request"]["method"])
        elif line["method"] == "Network.responseReceived":
            types[request] = params["response"]["mimeType"]
        elif line["method"] == "Network.dataReceived":
            sizes[request] += params["dataLength"]
    return {
        request
        for request, kind in types.items()
        if methods.get(request) == "GET"
        and kind not in ("text/html", "text/event-stream")
        and (sizes[request] > _SMALL_READ or "javascript" in kind)
    }


def _without_code(snapshot: dict) -> dict:
    """Blanks the text of scripts and style sheets, and the outlines of drawings."""
    strings = list(snapshot["strings"])
    for document in snapshot["documents"]:
        nodes = document["nodes"]
        names = [snapshot["strings"][index].lower() for index in nodes["nodeName"]]
        for parent, text in zip(nodes["parentIndex"], nodes["nodeValue"], strict=True):
            if text >= 0 and names[parent] in ("script", "style") and strings[text].strip():
                strings[text] = ""
        for attributes in nodes["attributes"]:
            for name, value in zip(attributes[::2], attributes[1::2], strict=True):
                if value >= 0 and strings[name] in _DRAWING_ATTRIBUTES:
                    strings[value] = ""
    return snapshot | {"strings": strings}


def _local_folders() -> set[Path]:
    checkout = Path(__file__).resolve().parents[2]
    shared = Path(tempfile.gettempdir(), "truefact-bench-apps")
    return {checkout, CACHE, Path(sys.base_prefix, "lib"), shared}


def _slimmed(value):
    """Without the second copies that Chrome gives of cookies and headers."""
    if isinstance(value, list):
        return [_slimmed(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: _slimmed(item) for key, item in value.items() if key not in _SECOND_COPIES}


def _secrets(lines: list[dict]) -> Iterator[str]:
    texts: list[tuple[str, str]] = []
    each_text(lines, lambda key, text: texts.append((key.lower(), text)) or text)
    texts += (("", tag) for line in lines if line["method"] == SNAPSHOT for tag in _fields(line["result"]))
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


def _fields(snapshot: dict) -> Iterator[str]:
    """The attributes of each named element as markup, since a snapshot keeps names apart from values."""
    for document in snapshot["documents"]:
        for indexes in document["nodes"]["attributes"]:
            words = [snapshot["strings"][index] if index >= 0 else "" for index in indexes]
            if "name" in words:
                yield " ".join(
                    f'{name}="{value}"' for name, value in zip(words[::2], words[1::2], strict=True)
                )


def _is_base64(name: str, holder: dict) -> bool:
    if name in ("body", "postData"):
        return bool(holder.get("base64Encoded"))
    if name == "payloadData":
        return holder.get("opcode") == 2
    return name in ("bytes", "bufferedData") or (name == "data" and "dataLength" in holder)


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


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
def main(sources: tuple[str, ...]) -> None:
    """Write scrubbed copies of recorded sources, such as `scripted/trac`, to fixtures/corpus."""
    for source in sources:
        paths = store.recordings(source) if source in store.sources() else []
        if not paths or not paths[0].is_relative_to(store.RECORDINGS):
            raise click.ClickException(
                f"{source} is not in the cache. Record it: python -m bench.corpus.record {source}"
            )
        folder = store.COMMITTED / source
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for path in paths:
            lines = msgspec.json.Encoder().encode_lines(scrub(list(store.read_lines(path))))
            (folder / path.name).with_suffix(".xz").write_bytes(lzma.compress(lines))
        click.echo(f"{source}: {sum(file.stat().st_size for file in folder.iterdir()) >> 10} KiB")


if __name__ == "__main__":
    main()
