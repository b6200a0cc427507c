import json
import stat

FEE = "The fee is $5"


def test_synthesis_shows_where_pages_disagree_without_opening_them_again(run, web, tmp_path):
    session = tmp_path / "session.jsonl"
    one = web.page("/a", "<p>The fee is $5. The shop is in Leeds.<p hidden>A secret to keep")
    other = web.page("/b", "<title>[x](y)</title><p>The fee is $6 &lt;img src=x&gt;.")
    run("extract", one, "--claim", FEE, "--claim", "The shop is in Leeds", "--session", session)
    run("read-view", other, "--session", session)
    synthesis = json.loads(run("session-synthesize", session, "--claim", "Cats fly", "--json").stdout)
    assert [each["verdict"] for each in synthesis["claims"]] == [
        "disputed",
        "evidence-supported",
        "insufficient-evidence",
    ]
    (disputed,) = synthesis["disagreements"]
    assert disputed["reusable"] is False
    assert [disputed[side][0]["citation"]["url"] for side in ("supportedBy", "contradictedBy")] == [
        one,
        other,
    ]
    markdown = run("session-synthesize", "--session", session).stdout
    assert '  - Contradicted by [2]: "The fee is $6 \\<img src=x\\>."' in markdown
    assert f"2. \\[x\\](y), <{other}>" in markdown
    assert len(web.requests) == 2
    assert stat.S_IMODE(session.stat().st_mode) == 0o600 and "secret" not in session.read_text()


def test_a_page_counts_as_it_was_last_seen_and_a_torn_line_loses_only_itself(run, web, tmp_path):
    session = tmp_path / "session.jsonl"
    run("extract", web.page("/", FEE), "--claim", FEE, "--session", session)
    session.write_bytes(session.read_bytes() + b'{"truefactSession":1,"url')
    run("compact-view", web.page("/", "The fee is $6"), "--session", session)
    done = run("session-synthesize", session, "--format", "json")
    assert json.loads(done.stdout)["claims"][0]["verdict"] == "contradicted"
    assert "line 2" in done.stderr


def test_a_file_that_is_no_session_is_refused_and_untouched(run, pricing, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("My notes")
    done = run("read-view", pricing, "--session", notes)
    assert (done.exit_code, "not a TrueFact session" in done.stderr, notes.read_text()) == (
        2,
        True,
        "My notes",
    )
    notes.write_text('{"truefactSession":2,"new":true}\n')
    assert "newer TrueFact" in run("session-synthesize", notes).stderr
    assert "cannot read the session" in run("session-synthesize", tmp_path / "absent").stderr
