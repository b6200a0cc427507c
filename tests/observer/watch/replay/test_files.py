import gzip
import io
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.observer.watch.replay.captures import REFUSAL, entry, fetch_events, har, toured
from truefact.base.errors import TrueFactError
from truefact.watch.replay import file
from truefact.watch.replay.formats import read_captures
from truefact.watch.replay.player import Player
from truefact_rules.traffic.outputs import RuleFailed
from truefact_rules.traffic.settings import Settings

POST = entry("POST", "/api/café", text=REFUSAL)
HAR = json.dumps(har(POST), indent=1, ensure_ascii=False)
LINES = "".join(
    json.dumps(each, ensure_ascii=False) + "\n" for each in fetch_events(url="https://shop.test/api/café")
)


def zipped(**members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as files:
        for name, text in members.items():
            files.writestr(name.replace("_", "."), text)
    return archive.getvalue()


@pytest.mark.parametrize("text", [HAR, LINES], ids=["har", "cdp"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: ("\ufeff" + text).encode("utf-16-be"),
        lambda text: ("\n" + text.replace("\n", "\n\n").rstrip()).encode(),
        lambda text: gzip.compress(text.encode("utf-8-sig")),
    ],
    ids=["BOM", "CRLF", "CR", "PowerShell", "UTF-16BE", "blank lines", "gzip"],
)
def test_how_a_file_was_saved_changes_nothing(replay, text, saved):
    plain, variant = replay(text.encode()), replay(saved(text))
    assert plain.writes[0]["action"] == "POST /api/café"
    assert (variant.status, variant.out.replace(variant.log.name, plain.log.name)) == (
        plain.status,
        plain.out,
    )


@pytest.mark.parametrize(
    ("capture", "told"),
    [
        (HAR.encode("utf-16-le"), "UTF-16 with no byte-order mark"),
        (HAR.encode("utf-16-be"), "UTF-16 with no byte-order mark"),
        (HAR.encode("utf-32"), "as UTF-32 does"),
        (b"", "is not a capture: it is empty"),
        (b"method,url\nPOST,/a\n", "is not a capture: line 1"),
        (b"\x89PNG\r\n\x1a\n\0\0", "is not a capture: line 1"),
        ({"name": "app", "message": "hello"}, "is not a capture: line 1"),
        (b'{"kind": "run", "seq": 0}\n{"kind": "seal"}\n', "is not a capture: line 1"),
        ([{"method": "POST", "url": "/a"}], "is not a capture: item 1"),
        ([1, 2], "is not a capture: item 1"),
        ([], "is not a capture: it holds no CDP messages"),
        (zipped(trace_network="{}"), "holds 0 .har files"),
        (b'{"log": {\n "entries": [\n  {"a": 1,, ', "damaged at line 3, column 11"),
        (b'{"log": {\n "entries": [', "damaged at line 2, column 14: it is cut short"),
        (b'{"log": {"entries": []}}\nDone.', "damaged at line 2"),
        ({"log": {}}, "damaged at log: Object missing required field `entries`"),
        (
            har(POST, {**POST, "request": {"url": "/"}}),
            "at log.entries[1]: Object missing required field `method`",
        ),
        (har({**POST, "startedDateTime": "01/02/2026"}), "at log.entries[0]: startedDateTime '01/02/2026'"),
        (har({**POST, "time": 1e300}), "at log.entries[0]: its time is out of range"),
        (
            har(entry("POST", "/a", reply={"content": {"text": "not base 64!", "encoding": "base64"}})),
            "at log.entries[0].response.content.text: it is not base64",
        ),
        (LINES.encode() + b'{"method": "Network.loadi', "damaged at line 4: it is cut short"),
        (LINES.encode() + b'{"level": "INFO"}\n', "damaged at line 4: it is not a CDP message"),
        ([*fetch_events(), {"method": "Network.requestWillBeSent", "params": {}}], "damaged at item 4"),
        (fetch_events(at=1e300), "at item 1: its time is out of range"),
        (b"[" * 200_000, "nested too deeply"),
        (gzip.compress(HAR.encode())[:-20], "damaged at its compression"),
        (zipped(a_har=HAR)[:-30], "damaged at its compression"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_or_foreign_file_is_refused_with_the_place_and_leaves_no_log(replay, capture, told):
    replayed = replay(capture)
    assert (replayed.status, replayed.out, replayed.log.exists()) == (2, "", False)
    assert told in replayed.err


@pytest.mark.parametrize(("name", "said"), [("absent.har", "cannot read"), (".", "no Playwright trace")])
def test_a_path_that_cannot_be_read_is_refused(replay, tmp_path, name, said):
    replayed = replay(tmp_path / name)
    assert replayed.status == 2
    assert said in replayed.err


@pytest.mark.parametrize(
    "packed", [str.encode, lambda text: gzip.compress(text.encode()), lambda text: zipped(a_har=text)]
)
def test_the_size_limit_counts_unpacked_bytes(replay, monkeypatch, packed):
    monkeypatch.setattr(file, "MAX_BYTES", 1 << 20)
    replayed = replay(packed(HAR + " " * (1 << 20)))
    assert replayed.status == 2
    assert "holds over 1 MiB" in replayed.err


def _slots(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list) and key not in ("headers", "_initiator", "initiator", "timing"):
            yield from _slots(item)


def _refused_or_judged(path):
    try:
        player = Player(next(read_captures(str(path))), Settings())
        player.play()
    except TrueFactError as error:
        assert any(cause in error.cause for cause in ("is damaged at", "is not a capture", "with a NUL"))
    else:
        assert [finding.error for finding in player.findings if isinstance(finding, RuleFailed)] == []


_EVENTS = (json.loads(each["message"])["message"] for each in json.loads(toured("chromedriver.json")))
_SAMPLES = [
    json.dumps(json.loads(toured("devtools.har"))),
    json.dumps([event for event in _EVENTS if "Extra" not in event["method"]]),
]
_ODD = [None, True, -1, 0, 101, 302, 1e308, 10**30, "", "\ud800", "http://[", "base64", "POST", [], {}, [{}]]


@settings(max_examples=120)
@given(
    st.sampled_from(_SAMPLES), st.lists(st.tuples(st.integers(0, 9999), st.sampled_from(_ODD)), max_size=4)
)
def test_any_value_in_any_place_is_refused_or_judged(tmp_path, sample, changes):
    capture = json.loads(sample)
    slots = list(_slots(capture))
    for index, value in changes:
        holder, key = slots[index * 7919 % len(slots)]
        holder[key] = value
    (tmp_path / "fuzzed").write_text(json.dumps(capture))
    _refused_or_judged(tmp_path / "fuzzed")


@settings(max_examples=200)
@given(
    st.sampled_from(
        [HAR.encode(), LINES.encode("utf-16"), gzip.compress(LINES.encode(), mtime=0), zipped(a_har=HAR)]
    ),
    st.integers(0, 9999),
    st.integers(0, 4),
    st.binary(max_size=4),
)
def test_any_bytes_in_any_place_are_refused_or_judged(tmp_path, sample, at, removed, added):
    at %= len(sample)
    (tmp_path / "fuzzed").write_bytes(sample[:at] + added + sample[at + removed :])
    _refused_or_judged(tmp_path / "fuzzed")
