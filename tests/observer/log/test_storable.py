from truefact.log.records import MAX_LINE_BYTES, Digest, GapRecord, ObservedRecord
from truefact.log.redact import Redactor
from truefact.log.storable import MAX_TEXT, storable


def stored(**record):
    return storable(ObservedRecord(**record), {}, Redactor())[0]


def test_every_string_is_scrubbed_even_a_key():
    evidence = {"ann@mail.example": ["/a?token=abc"], "bob@mail.example": {"password": "abc"}}
    assert stored(evidence=evidence)["evidence"] == {
        "[redacted]": ["/a?token=[redacted]"],
        "[redacted] (2)": {"password": "***"},
    }


def test_only_our_own_digests_are_spared():
    digest = "ab12" * 16
    assert stored(evidence=[Digest(digest), digest])["evidence"] == [digest, "[redacted]"]


def test_values_that_json_readers_disagree_on_become_text():
    odd = [2**60, float("nan"), "a\ud83d", b"x", (1, 2)]
    assert stored(evidence=odd)["evidence"] == [str(2**60), "nan", "a\ufffd", "b'x'", [1, 2]]


def test_long_text_is_cut_without_leaving_half_a_secret():
    text = stored(why="x " * (MAX_TEXT // 2 - 5) + "annabelle@mail.example and more")["why"]
    assert text.endswith("[redacted]…")


def test_deep_nesting_is_cut_well_inside_what_readers_take():
    nested = []
    for _ in range(500):
        nested = [nested]
    body = storable(ObservedRecord(evidence=nested), {}, Redactor())[1]
    assert b"nested too deeply" in body
    assert body.count(b"[") < 100


def test_a_record_too_large_for_a_line_loses_only_its_largest_part():
    record = GapRecord(reason="cut", why="it was cut", evidence=[". " * 1000] * 8500)
    kept, body = storable(record, {"seq": 4}, Redactor())
    assert kept == {**record.json, "seq": 4, "evidence": {"omitted": "too large to store"}}
    assert len(body) < MAX_LINE_BYTES


def test_a_hidden_value_goes_in_every_spelling_and_our_own_fields_survive_it():
    redactor = Redactor()
    assert redactor.scrub("a b&c") == "a b&c"
    redactor.hide(["a b&c"])
    redactor.hide(["page", "2026", "land", ""])
    own = {"startedAt": "2026-09-22T12:00:00.000Z", "verdict": "landed"}
    evidence = {
        "page": ["a b&c", "/x?q=a+b%26c", "/x/a%20b%26c", "a b&amp;c", "page 2026"],
        "a b&c": 1,
        **own,
    }
    assert storable(ObservedRecord(evidence=evidence), {}, redactor)[0]["evidence"] == {
        "page": ["*****", "/x?q=*******", "/x/*********", "*********", "**** ****"],
        "*****": 1,
        **own,
    }
