import asyncio
import gzip
import hashlib
import itertools
import json

import pytest

import truefact
from truefact import TrueFactError
from truefact.checks.claims import models
from truefact.log.reader import read_records

FEE = "The fee is $5"


def verdict(target, claim=FEE, **options):
    return truefact.extract(target, claim, **options)["claimOutcomes"][0]["verdict"]


def test_outcomes_come_in_order_and_in_groups(run, pricing):
    claims = ["The moon is rock", "Team costs $29 a month", "Refunds take 10 days", "Team costs $9 a month"]
    done = run("extract", pricing, "--json", *(part for claim in claims for part in ("--claim", claim)))
    report = json.loads(done.stdout)
    outcomes = report["claimOutcomes"]
    assert done.exit_code == 1
    assert [each["claim"] for each in outcomes] == claims
    groups = (
        "insufficientEvidenceClaims",
        "evidenceSupportedClaims",
        "needsMoreBrowsingClaims",
        "contradictedClaims",
    )
    assert [report[name] for name in groups] == [[each] for each in outcomes]
    assert (report["status"], report["summary"]["reusableClaims"]) == ("succeeded", 1)
    assert report["reuseSummary"] == {"allClaimsReusable": False}
    assert outcomes[1]["primarySupportSnippet"] == "$29/month"
    assert (outcomes[1]["confidenceBand"], outcomes[1]["reviewRecommended"]) == ("high", False)
    assert outcomes[1]["citation"] == {"url": pricing.as_uri(), "retrievedAt": report["page"]["retrievedAt"]}


def test_only_reusable_claims_exit_0(run, pricing):
    assert run("extract", pricing, "--claim", "Team has 10 users").exit_code == 0
    reviewed = run("extract", pricing, "--claim", "Students get a discount")
    assert (reviewed.exit_code, "evidence-supported (review)" in reviewed.stdout) == (1, True)


def test_each_claim_is_chained_with_the_hash_of_the_page_text(web, tmp_path):
    url = web.page("/", "<h1>Fees</h1><p>The fee is $5. Write to ann@example.org.<p hidden>Not this")
    log = tmp_path / "run.jsonl"
    truefact.extract(url + "?token=hunter2", [FEE, "The fee is $6"], jsonl=log)
    opening, good, bad, seal = read_records(log)
    assert [each["kind"] for each in (opening, good, bad, seal)] == ["run", "read", "read", "seal"]
    assert (good["reason"], bad["reason"]) == ("claim-supported", "claim-contradicted")
    text = "Fees\nThe fee is $5. Write to ann@example.org."
    assert good["evidence"]["claim"]["textHash"] == hashlib.sha256(text.encode()).hexdigest()
    assert "hunter2" not in log.read_text() and "ann@" not in log.read_text()


@pytest.mark.parametrize(
    ("encoding", "header", "opening", "sentence"),
    [
        ("cp1252", "; charset=iso-8859-1", "", "The café costs €5"),
        ("cp1252", "; charset=none", "<meta charset=iso-8859-1>", "The café costs €5"),
        ("cp932", "", '<meta charset="Shift_JIS">', "送料は500円です"),
        (
            "koi8-r",
            "",
            '<meta http-equiv=content-type content="text/html; charset=koi8-r">',
            "Цена 300 рублей",
        ),
        ("gb18030", "", '<?xml version="1.0" encoding="gb2312"?>', "运费是20元"),
        ("utf-16", "; charset=iso-8859-1", "", "The café costs €5"),
        ("utf-8", "; charset=nonsense", '<!-- <meta charset="koi8-r"> -->', "The café costs €5"),
    ],
)
def test_a_page_is_read_in_its_declared_encoding(web, encoding, header, opening, sentence):
    url = web.page("/", f"{opening}<p>{sentence}".encode(encoding), content_type="text/html" + header)
    outcome = truefact.extract(url, sentence)["claimOutcomes"][0]
    assert (outcome["reusable"], outcome["primarySupportSnippet"]) == (True, sentence)


def test_a_page_that_declares_no_encoding_is_utf_8_and_what_is_not_is_noted(web):
    url = web.page("/", f"<p>Café.<p>{FEE}".encode("cp1252"), content_type="text/html")
    report = truefact.extract(url, FEE)
    assert report["summary"]["reusableClaims"] == 1
    assert "declare its charset" in report["page"]["notes"][0]


def test_plain_text_and_compressed_pages_are_read(web):
    assert (
        verdict(web.page("/a", "# Fees\n\nThe fee\nis $5. 1 <b 2", content_type="text/plain"))
        == "evidence-supported"
    )
    assert (
        verdict(web.page("/b", gzip.compress(FEE.encode()), content_encoding="gzip")) == "evidence-supported"
    )


def test_text_that_a_linked_sheet_hides_is_no_evidence(web, tmp_path):
    html = f'<link rel=stylesheet href="a.css"><p class=old>{FEE}</p><p>The fee is $7</p>'
    web.page("/a.css", ".old{display:none}", content_type="text/css")
    (tmp_path / "a.css").write_text(".old{display:none}")
    (tmp_path / "page.html").write_text(html)
    assert verdict(web.page("/", html)) == verdict(tmp_path / "page.html") == "contradicted"


def test_imported_sheets_count_before_the_sheet_that_imports_them(web):
    web.page("/a.css", '@import url("css/b.css"); .new{display:block}', content_type="text/css")
    web.page("/css/b.css", "@import '../a.css'; .old,.new{display:none}", content_type="text/css")
    url = web.page("/", f"<style>@import '/a.css';</style><p class=old>{FEE}<p class=new>The fee is $7")
    report = truefact.extract(url, FEE)
    assert (len(report["contradictedClaims"]), report["page"]["notes"]) == (1, [])


def test_a_sheet_that_cannot_be_read_is_noted(web):
    url = web.page("/", f"<link rel=stylesheet href=/gone.css>{FEE}")
    assert "1 of its style sheets could not be read" in truefact.extract(url, FEE)["page"]["notes"][0]


def test_the_port_that_the_config_gives_watch_does_not_make_the_target_a_tab(run, web, tmp_path):
    (tmp_path / "truefact.toml").write_text(f"port = {web.server_port}")
    done = run("extract", web.page("/", FEE), "--claim", FEE, "--config", tmp_path / "truefact.toml")
    assert (done.exit_code, [path for path, _ in web.requests]) == (0, ["/"])


def test_the_citation_is_where_the_redirects_ended(web):
    end = web.page("/end", FEE)
    start = web.page("/start", status=302, location="/end").replace("//", "//ann:secret@")
    assert truefact.extract(start, FEE)["claimOutcomes"][0]["citation"]["url"] == end


@pytest.mark.parametrize(
    ("page", "refusal"),
    [
        ({"content_length": "20000001"}, "the limit is 20 MB"),
        ({"body": lambda: itertools.repeat(b"x" * 65536)}, "the limit is 20 MB"),
        (
            {"body": lambda: [gzip.compress(b" " * 21_000_000, 1)], "content_encoding": "gzip"},
            "the limit is 20 MB",
        ),
        ({"body": b"nonsense", "content_encoding": "gzip"}, "cannot fetch"),
        ({"status": 302, "location": "/"}, "redirect loop"),
        ({"status": 302, "location": "file:///page.html"}, "file: address, which is refused"),
        ({"content_type": "image/png"}, "is image/png, not a text page"),
        ({"content_type": "text/event-stream"}, "not a text page"),
        ({"body": b"%PDF-1.7"}, "binary data"),
        ({"status": 404, "body": FEE}, "answered HTTP 404"),
        ({"body": "<div>" * 400}, "more than 300 deep"),
        ({"body": "<div>" * 100_000}, "more than 300 deep"),
    ],
)
def test_a_reply_that_is_no_page_is_refused(web, page, refusal):
    with pytest.raises(TrueFactError, match=refusal):
        verdict(web.page("/", **page))


def test_a_reply_that_never_comes_is_given_up(web):
    with pytest.raises(TrueFactError, match=r"did not finish its reply in 0\.2 s"):
        verdict(web.page("/", web.stall), timeout=0.2)


@pytest.mark.parametrize(
    ("target", "claim", "refusal"),
    [
        ("missing.html", FEE, "cannot read missing.html"),
        (".", FEE, "not a regular file"),
        ("ftp://127.0.0.1/a", FEE, "ftp: addresses are refused"),
        ("http://[bad", FEE, "not a usable URL"),
        ("http://127.0.0.1:99999/", FEE, "not a usable URL"),
        ("", FEE, "no page is named"),
        ("missing.html", " ", "claim 1 is empty"),
        ("missing.html", "a" * 1001, "over 1,000 characters"),
    ],
)
def test_bad_input_exits_2_with_its_cause(run, target, claim, refusal):
    done = run("extract", target, "--claim", claim)
    assert (done.exit_code, refusal in done.stderr) == (2, True), done.stderr


def test_a_page_cannot_act_on_the_terminal(run, web):
    url = web.page("/", "<title>\x1b[2J</title><p>The fee is $5 \x1b]0;owned\x07\u202e")
    for arguments in (["extract", "--claim", FEE], ["read-view"], ["compact-view"]):
        printed = run(*arguments, url).stdout
        assert "$5" in printed and not {"\x1b", "\x07", "\u202e"} & set(printed)


def test_it_can_be_called_from_a_running_event_loop(web):
    async def main():
        return verdict(web.page("/", FEE))

    assert asyncio.run(main()) == "evidence-supported"


def test_without_the_extra_models_says_how_to_get_it(run, pricing, monkeypatch):
    monkeypatch.setattr(models, "find_spec", lambda name: None)
    done = run("extract", pricing, "--claim", FEE, "--models")
    assert (done.exit_code, "[models]" in done.stderr) == (2, True)
    assert models.describe()[0] is False
