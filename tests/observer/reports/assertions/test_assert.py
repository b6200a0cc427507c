import json
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest

from fixtures.log_builder import SHOP, cli, record_run, request, step, typescript_log, write
from truefact.base.environment import KEY_VARIABLE
from truefact.log.keys import write_key_pair
from truefact.log.records import GapRecord
from truefact_rules.base.verdict import Reason

ORDER = '[[expect]]\nname = "order"\nmethod = "post"\nurl = "*/api/orders"\n'
PAY_AFTER_ORDER = ORDER + '[[expect]]\nurl = "/pay"\nafter = "order"\n'
NO_DELETE = '[[forbid]]\nmethod = "delete"\n'
DRAFTS = '[[ignore]]\nurl = "*/drafts/*"\n'
CLAIM = {"success": True, "message": "trust me"}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)


def gate(records, *options, **files):
    """`files` maps a suffix to the text of a file for --with."""
    record_run("run.jsonl", *records)
    for suffix, text in files.items():
        Path(f"with.{suffix}").write_text(text, encoding="utf-8")
    return cli("assert", "run.jsonl", *options, *(f"--with=with.{suffix}" for suffix in files))


@pytest.mark.parametrize(
    ("records", "codes"),
    [
        ([write()], (0, 0)),
        ([write(), write(status=500)], (1, 1)),
        ([write(status=500), write(supersedes=1)], (0, 0)),
        ([write(), write(status=500, supersedes=1)], (1, 1)),
        ([write(status=422), write(corrects=1)], (0, 1)),
        ([write(status=None)], (0, 1)),
        ([write(), GapRecord.of("target-silent", "a tab did not answer")], (0, 1)),
        ([write(), step("check a price", Reason.CLAIM_CONTRADICTED, kind="read")], (0, 0)),
        ([step("open the shop", Reason.NAVIGATED, kind="nav")], (1, 1)),
    ],
)
def test_the_exit_code_follows_the_last_words_and_strict_takes_no_doubt(records, codes):
    assert (gate(records).exit_code, cli("assert", "run.jsonl", "--strict").exit_code) == codes


def test_an_empty_or_open_log_passes_only_when_allowed():
    record_run("run.jsonl", seal=False)
    flags = [["--allow-empty"], ["--allow-open"], ["--allow-empty", "--allow-open"]]
    assert [cli("assert", "run.jsonl", *given).exit_code for given in flags] == [1, 1, 0]


def test_a_failure_edited_away_fails_on_the_chain():
    log = record_run(Path("run.jsonl"), write(status=500))
    log.write_text(log.read_text().replace("did-not-land", "landed"))
    result = cli("assert", log, "--allow-open", "--allow-empty")
    assert result.exit_code == 1
    assert "run.jsonl:2  chain: line 2 does not match its hash" in result.stdout


def test_with_a_key_an_unsigned_log_fails():
    write_key_pair("key")
    assert "line 1 has no signature" in gate([write()], "--pubkey", "key.pub").stdout


def test_each_log_is_judged_and_each_failure_shows_its_evidence():
    mismatch = {"mismatches": [{"path": "status", "expected": "paid", "actual": "draft"}]}
    result = gate(
        [step("pay", Reason.READ_BACK_MISMATCH, record=mismatch)],
        typescript_log("ts.jsonl"),
        record_run("good.jsonl", write()),
    )
    assert result.exit_code == 1
    for shown in (
        'status: expected "paid", found "draft"',
        "ts.jsonl:4",
        "500",
        "+ Order placed",
        "ok  good.jsonl",
    ):
        assert shown in result.stdout


def redirected(status, path):
    """An attempt's status is the first that did not ask for the write again."""
    attempt = {"status": 200 if status == 307 else status, "redirects": [{"status": 200, "url": SHOP + path}]}
    return write(network={"attempts": [attempt]})


def click(*requests, reason=Reason.ACCEPTED, **evidence):
    return step("click Buy", reason, *requests, **evidence)


@pytest.mark.parametrize(
    ("rules", "records", "problem"),
    [
        (ORDER, [write("/api/orders?a=1"), write()], None),
        (ORDER + "count = 1", [write("/other")], "expected exactly 1 to land, and none was sent"),
        (ORDER + "count = 1", [write(), write()], "expected exactly 1 to land, and 2 of 2 did"),
        (ORDER + "count = 1", [write(), write(supersedes=1)], None),
        (ORDER + "count = 1", [click(request())], None),
        (ORDER + "count = 1", [click(request("/cart"), request(), request())], "2 of 2 did"),
        (ORDER, [write(status=None)], "expected at least 1 to land, and 0 of 1 did"),
        (ORDER, [click(request("/cart"), request(status=None))], "0 of 1 did"),
        (ORDER + "min = 2\nmax = 3", [write()], "at least 2"),
        (ORDER + "min = 0\nmax = 1", [write(), write()], "at most 1"),
        (ORDER + "max = 1", [write("/other")], "none was sent"),
        (ORDER + "min = 0\nmax = 1", [write("/other")], None),
        (ORDER + "max = 0", [write("/other")], None),
        (PAY_AFTER_ORDER, [write("/pay", at=2), write(at=1)], None),
        (PAY_AFTER_ORDER, [write(at=2), write("/pay", at=1)], "after 'order', and it came first"),
        (PAY_AFTER_ORDER, [click(request("/pay", at=2), request(at=1))], None),
        (PAY_AFTER_ORDER, [write("/pay")], "after 'order', which never landed"),
        ('[[expect]]\noperation = "Pay"', [write("/graphql", network={"operation": "Add, Pay"})], None),
        (
            '[[expect]]\noperation = "Pay"',
            [write("/graphql", network={"operation": "Payout"})],
            "none was sent",
        ),
        ('[[expect]]\naction = "click*"', [click()], None),
        (NO_DELETE, [write()], None),
        (NO_DELETE, [write(method="DELETE", status=None)], "forbid DELETE: it was attempted 1 time"),
        (NO_DELETE, [click(request(), request(method="DELETE"))], "attempted"),
        (
            NO_DELETE,
            [write(), step("open", Reason.NAVIGATED, request(method="DELETE"), kind="nav")],
            "attempted",
        ),
        (NO_DELETE, [write(network={"attempts": [{}, {"method": "DELETE"}]})], "attempted"),
        ('[[forbid]]\nurl = "/admin "', [redirected(307, "/admin")], "attempted"),
        ('[[forbid]]\nurl = "/admin"', [redirected(303, "/admin")], None),
        (DRAFTS, [write(), write("/drafts/1", 500)], None),
        (DRAFTS, [write(status=500), write("/drafts/1", 500)], "1 failure"),
        (DRAFTS, [click(request("/drafts/1", 500), request(), reason=Reason.SERVER_ERROR)], None),
        (
            DRAFTS,
            [click(request("/drafts/1", 500), request(status=500), reason=Reason.SERVER_ERROR)],
            "did-not-land",
        ),
        (DRAFTS, [click(request("/drafts/1", 500), reason=Reason.EXPECTATION_UNMET)], "did-not-land"),
        (DRAFTS, [click(reason=Reason.TARGET_MISSING)], "did-not-land"),
        (DRAFTS + "status = [409, 422]", [write("/drafts/1", 422)], None),
        (DRAFTS + "status = 422", [write("/drafts/1", 500)], "1 failure"),
        ('[[ignore]]\ntest = "a.py::test_x"', [write(status=500, test="a.py::test_x[chromium]")], None),
        ('[[ignore]]\ntest = "a.py::test_x"', [write(status=500, test="a.py::test_xy")], "1 failure"),
        (ORDER + '[[ignore]]\nurl = "*"', [write(status=500)], "0 of 1 did"),
    ],
)
def test_rules(rules, records, problem):
    result = gate(records, toml=rules)
    assert result.exit_code == (1 if problem else 0)
    assert (problem or "ok  run.jsonl") in result.stdout


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        (ORDER + "cuont = 1", "[[expect]] 1 in with.toml has an unknown key 'cuont'\nDid you mean 'count'?"),
        ('[[forbids]]\nurl = "*"', "Did you mean 'forbid'?"),
        (NO_DELETE + "count = 1", "unknown key 'count'"),
        ('[expect]\nurl = "*"', "[[expect]]"),
        (ORDER + 'count = "1"', "not a count"),
        (ORDER + "count = 1\nmin = 1", "both count and min"),
        (ORDER + "min = 2\nmax = 1", "min above its max"),
        (PAY_AFTER_ORDER.replace('after = "order"', 'after = "ordr"'), "Did you mean 'order'?"),
        (ORDER + 'after = "order"', "order before order"),
        (ORDER * 2, "are named 'order'"),
        ("[[ignore]]", "selects nothing"),
        ('[[forbid]]\nmethod = "PUT,DELETE"', "Give one method"),
        ('[[forbid]]\nurl = "api/orders"', 'url = "*api/orders"'),
        ('[[forbid]]\nmethod = "delte"', "Did you mean 'DELETE'?"),
        ("# nothing yet", "holds no rules"),
        ("[[expect]\n", "not valid TOML"),
    ],
)
def test_a_rule_file_that_cannot_mean_what_it_says_is_refused(rules, said):
    result = gate([write()], toml=rules)
    assert result.exit_code == 2
    assert said in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_rules_checks_and_config_saved_on_windows_read_the_same(encoding):
    files = {
        "rules.toml": ORDER,
        "check.py": "def check(view):\n    return False\n",
        "check.mjs": "export default () => false;\n",
        "truefact.toml": '\n[assert]\nwith = ["rules.toml", "check.py", "check.mjs"]\n',
    }
    for name, text in files.items():
        Path(name).write_text(text, encoding=encoding, newline="\r\n")
    assert "3 failures" in gate([write("/other")]).stdout


@pytest.mark.parametrize(
    "check",
    [
        {"py": "import json\ncheck = lambda view: print(1) or dict(ok=False, message=json.dumps(view))"},
        {"mjs": "export default async (v) => (console.log(1), {ok: false, message: JSON.stringify(v)});"},
    ],
)
def test_a_check_sees_each_last_word_and_never_the_claim(check):
    page = {
        "urlAfter": f"{SHOP}/done",
        "treeAdded": ["Thanks"],
        "treeRemoved": ["Buy"],
        "formsAfter": {"qty": "2"},
    }
    records = [
        write(status=None),
        write(supersedes=1),
        click(request("/pay", 201), page=page, record={"after": 1}, claim=CLAIM),
    ]
    failures = json.loads(gate(records, "--json", **check).stdout)["logs"][0]["failures"]
    assert [json.loads(failure["problem"]) for failure in failures] == [
        {
            "action": "POST /api/orders",
            "url": f"{SHOP}/api/orders",
            "verdict": "landed",
            "network": [{"url": f"{SHOP}/api/orders", "status": 200}],
            "treeAdded": [],
            "treeRemoved": [],
            "forms": {},
            "record": None,
        },
        {
            "action": "click Buy",
            "url": f"{SHOP}/done",
            "verdict": "landed",
            "network": [{"url": f"{SHOP}/pay", "status": 201}],
            "treeAdded": ["Thanks"],
            "treeRemoved": ["Buy"],
            "forms": {"qty": "2"},
            "record": {"after": 1},
        },
    ]


@pytest.mark.parametrize(
    ("suffix", "source", "code", "said"),
    [
        ("py", "check = lambda view: view.network[0].status == view['network'][0]['status']", 0, "ok  "),
        ("py", "async def check(view): return {'ok': True}", 0, "ok  "),
        ("py", "def check(view):\n    return view.agent_claim", 1, "AttributeError: no field 'agent_claim'"),
        ("py", "def check(view):\n    assert not view.url", 1, "it raised AssertionError (line 2)"),
        ("py", "def check(view): raise SystemExit(0)", 1, "it raised SystemExit"),
        ("py", "def check(view): pass", 1, "neither a bool"),
        ("py", "def chek(view): return True", 2, "no function named check"),
        ("py", "def check(", 2, "SyntaxError"),
        ("py", f"import os\ncheck = lambda view: {KEY_VARIABLE!r} not in os.environ", 0, "ok  "),
        ("mjs", f"setInterval(() => {{}}, 99); export default () => !process.env.{KEY_VARIABLE};", 0, "ok  "),
        ("mjs", "export default (view) => view.nothing.here;", 1, "it threw TypeError"),
        ("mjs", "export default () => process.exit(0);", 1, "before it answered"),
        ("mjs", "export const check = () => true;", 2, "default export is not a function"),
        ("yaml", "expect: []", 2, ".toml, .py or .mjs"),
    ],
)
def test_a_check_passes_only_by_saying_so(suffix, source, code, said, monkeypatch):
    write_key_pair("key")
    monkeypatch.setenv(KEY_VARIABLE, "key")
    result = gate([write()], **{suffix: source})
    assert result.exit_code == code
    assert said in result.output


def test_a_passing_check_does_not_excuse_a_failed_write():
    assert gate([write(status=500)], py="check = lambda view: True").exit_code == 1


KNOWN = '[failures]\n"t[*]" = ["POST /notes/* 422"]\ngone = ["POST /old 422"]\nother = ["POST /a 500"]\n'


@pytest.mark.parametrize(
    ("records", "code"),
    [
        ([write("/notes/any-slug", 422, test="t[1]")], 0),
        ([write("/notes/7", 500, test="t[1]")], 1),
        ([write("/notes/7/publish", 422, test="t[1]")], 1),
        ([write("/notes/7", 422, test="u")], 1),
        ([write("/notes/7", 422, test="t[1]")] * 2, 1),
    ],
)
def test_a_baseline_excuses_each_failure_that_it_names_once(records, code):
    Path("known.toml").write_text(KNOWN, encoding="utf-16", newline="\r\n")
    result = gate([*records, write(test="gone")], "--baseline", "known.toml")
    assert result.exit_code == code
    assert "so update it:\n  gone: POST /old 422\n" in result.stdout


def test_an_update_keeps_patterns_and_the_tests_that_did_not_run():
    Path("known.toml").write_text(KNOWN)
    records = [write("/notes/slug", 422, test="t[1]"), write(test="gone"), *[write("/orders/17", 500)] * 2]
    assert gate(records, "--baseline", "known.toml", "--update-baseline").exit_code == 0
    assert list(tomllib.loads(Path("known.toml").read_text())["failures"].items()) == [
        ("(no test)", ["POST /orders/* 500"] * 2),
        ("other", ["POST /a 500"]),
        ("t[*]", ["POST /notes/* 422"]),
    ]
    assert cli("assert", "run.jsonl", "--baseline", "known.toml").exit_code == 0


HOSTILE = "<b>&\x1b[2J\x00\uffff\n::stop-commands::x ##[error]100%"


def test_junit_xml_is_well_formed_whatever_the_log_holds():
    result = gate([write(status=500, action=HOSTILE, why=HOSTILE)], "--junit", "out.xml", toml=NO_DELETE)
    suite = ElementTree.parse("out.xml").getroot().find("testsuite")
    failed = [case.find("failure") is not None for case in suite]
    assert (suite.get("tests"), suite.get("failures"), failed) == (
        "5",
        "1",
        [False, False, False, True, False],
    )
    assert "/api/orders" in suite.find("*/failure").text
    assert "\x1b" not in result.output


def test_junit_never_overwrites_a_log():
    other = record_run(Path("other.jsonl"), write())
    assert gate([write()], "--junit", other).exit_code == 2
    assert cli("verify", other).exit_code == 0


def test_on_github_each_failure_is_one_annotation_and_the_log_can_give_no_command(monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    lines = gate([write(status=500, action=HOSTILE, why=HOSTILE)]).stdout.splitlines()
    [annotation] = [line for line in lines if line.lstrip().startswith("::") or "##[" in line]
    assert annotation.startswith("::error file=run.jsonl,line=2,title=TrueFact::")
    assert "100%25: did-not-land%0A" in annotation
