"""What was sent, from the request to the gate: as the run is written, and again from its log."""

import json
import tracemalloc
from pathlib import Path
from urllib.parse import urlencode

import pytest

from fixtures.log_builder import cli, record_run, write
from tests.support.traffic import Traffic
from truefact.base.errors import TrueFactError
from truefact.log.reader import LogReader
from truefact.log.recorder import Recorder
from truefact.reports.assertions.gate import SUITE, Gate, judge_logs
from truefact.reports.assertions.live import LiveGate
from truefact.reports.assertions.rule_file import assertions_of
from truefact.watch.report import Report, reporting_transcriber
from truefact.watch.transcriber import FindingSink
from truefact_rules.traffic.outputs import Finding

FORM = {"content-type": "application/x-www-form-urlencoded"}
ORDER = {"items": [{"sku": "TEA-1"}], "quantity": 2, "note": "a gift for Ada", "unnamed": "private"}
FIELDS = {"items[0][sku]": "TEA-1", "quantity": "2", "note": "a gift for Ada", "unnamed": "private"}
WANTED = '{ "items.0.sku" = "TEA-1", quantity = 2, note = { contains = "gift" } }'
MUTATION = "mutation Save($input: In!) { save(input: $input) { id } }"
SAVED = {"data": {"save": {"id": 1}}}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)


def expect(sent, more="", url="*"):
    return f'[[expect]]\nurl = "{url}"\nsent = {sent}\n{more}\n'


def gated(rules, *sends, **options):
    """Whether the run passes with what it printed, and then the same from `assert` on its log."""
    Path("rules.toml").write_text(rules, encoding="utf-8")
    gate, lines = LiveGate(["rules.toml"], strict=False), []
    traffic = Traffic(keeps_content=gate.needs_content)
    for send in sends:
        send(traffic)
    traffic.end()
    report = Report(lines.append, lines.append, colour=False)
    transcriber = reporting_transcriber(report, jsonl="run.jsonl", **options)
    gate.attach(transcriber)
    transcriber.recorder.begin("watch")
    sink = FindingSink(transcriber)
    for finding in traffic.of(Finding):
        sink(finding)
    transcriber.seal()
    passes, later = gate.conclude(report), cli("assert", "run.jsonl", "--with", "rules.toml")
    return (passes, "\n".join(lines)), (later.exit_code == 0, later.output)


def post(body, url="/api/orders", status=201, **options):
    return lambda traffic: traffic.post(url, status, body, **{"says": {"id": 1}, **options})


def renaming(*, then_read):
    def send(traffic):
        traffic.post("/api/books/7", 200, {"title": "Winter catalogue"}, method="PATCH", says={"ok": True})
        traffic.wait(0.1)
        if then_read:
            traffic.visit("/books/7", "<h1>Winter catalogue</h1>")

    return send


@pytest.mark.parametrize("then_read", [True, False])
def test_kept_wants_the_write_read_back_and_view_counts_it(then_read):
    for passes, said in gated('[[expect]]\nurl = "*"\nkept = true', renaming(then_read=then_read)):
        assert passes is then_read
        assert ("be read back, and 0 of 1 did. It landed, but no later read" in said) is not then_read
    viewed = cli("view", "run.jsonl", "--out", "run.html")
    assert f"Read back: {then_read:d} of 1 landed write\n" in viewed.stderr


@pytest.mark.parametrize(
    ("keys", "words"),
    [({"kept": "yes"}, "is not true"), ({"kept": True, "verdict": "did-not-land"}, "kept and not to land")],
)
def test_a_kept_that_makes_no_sense_is_refused(keys, words):
    with pytest.raises(TrueFactError, match=words):
        assertions_of({"expect": [{"url": "*", **keys}]}, "this test")


def multipart(fields, files=(), **options):
    parts = [f'name="{name}"\r\n\r\n{value}' for name, value in fields.items()]
    parts += [f'name="{name}"; filename="{file}"\r\n\r\nprivate' for name, file in files]
    body = "".join(f"--b\r\nContent-Disposition: form-data; {part}\r\n" for part in parts) + "--b--\r\n"
    headers = {"content-type": "multipart/form-data; boundary=b", **options.pop("headers", {})}
    return post(body, headers=headers, **options)


def on_socket(*frames):
    def send(traffic):
        traffic.act()
        for number, frame in enumerate(frames):
            traffic.frame(frame, sent=number < len(frames) - 1)

    return send


RPC = {"jsonrpc": "2.0", "id": 1, "method": "createOrder"}
RESULT = {"jsonrpc": "2.0", "id": 1, "result": {"id": 5}}
GRAPHQL = {"query": MUTATION, "variables": {"input": ORDER}}
ACTION = {"headers": {"next-action": "7f3a9c01"}, "says": '0:{"a":"$@1"}\n1:{"success":true}\n'}
ALIKE = {
    "json": post(ORDER),
    "form": post(urlencode(FIELDS), headers=FORM),
    "rails form": post(urlencode(FIELDS).replace("%5B0%5D", "%5B%5D"), headers=FORM),
    "query": post(b"", "/api/orders?" + urlencode(FIELDS).partition("&unnamed")[0]),
    "json in a field": post(
        urlencode({**FIELDS, "items": '[{"sku":"TEA-1"}]'}).partition("&")[2], headers=FORM
    ),
    "multipart": multipart(FIELDS),
    "graphql": post(GRAPHQL, "/graphql", says=SAVED),
    "graphql literals": post(
        {"query": 'mutation { save(items: [{sku: "TEA-1"}], quantity: 2, note: "gift") { id } }'},
        "/graphql",
        says=SAVED,
    ),
    "graphql upload": multipart({"operations": json.dumps(GRAPHQL)}, url="/graphql", says=SAVED),
    "json-rpc": post({**RPC, "params": ORDER}, "/rpc", says=RESULT),
    "json-rpc by position": post({**RPC, "params": ["shop", ORDER]}, "/rpc", says=RESULT),
    "trpc": post(
        {"0": {"json": ORDER}}, "/trpc/order.create?batch=1", says=[{"result": {"data": {"id": 1}}}]
    ),
    "server action": post([ORDER], **ACTION),
    "server action's form": multipart({f"1_{name}": text for name, text in FIELDS.items()}, **ACTION),
    "json-rpc socket": on_socket({**RPC, "params": ORDER}, RESULT),
    "socket.io": on_socket(f"421{json.dumps(['createOrder', ORDER])}", '431["ok"]'),
    "ddp": on_socket(
        {"msg": "method", "id": "1", "method": "orders.insert", "params": [ORDER]},
        {"msg": "result", "id": "1", "result": "a1"},
    ),
    "graphql socket": on_socket(
        {"id": "1", "type": "subscribe", "payload": GRAPHQL}, {"id": "1", "type": "next", "payload": SAVED}
    ),
}


@pytest.mark.parametrize("name", ALIKE)
def test_one_rule_reads_every_protocol_and_only_its_fields_are_stored(name):
    for passes, said in gated(expect(WANTED, "count = 1"), ALIKE[name]):
        assert passes, said
    assert "private" not in Path("run.jsonl").read_text()


@pytest.mark.parametrize(
    ("sent", "send", "said"),
    [
        ('{ quantity = "2", ok = true }', post({"quantity": 2.0, "ok": "true"}), None),
        ("{ price = 2.5 }", post("price=2.50", headers=FORM), None),
        ('{ zip = "007" }', post({"zip": "7"}), 'zip: expected "007", sent "7"'),
        ("{ ok = true }", post({"ok": 1}), "ok: expected true, sent 1"),
        (
            "{ quantity = 3, size = 1 }",
            post(ORDER),
            "quantity: expected 3, sent 2; size: expected 1, not sent",
        ),
        ("{ note = { matches = '^a g.ft' } }", post(ORDER), None),
        ("{ note = { matches = '^gift' } }", post(ORDER), 'expected to match "^gift", sent "a gift for Ada"'),
        ("{ note = { matches = '^(x|xx)+$' } }", post({"note": "x" * 90 + "!"}), "pattern too long"),
        ('{ tags = ["a", 2] }', post("tags=a&tags=2", headers=FORM), None),
        ("{ tags = { contains = 2 } }", post({"tags": [12]}), "expected to contain 2, sent [12]"),
        ("{ tags = { contains = 2 } }", post("tags[]=12", headers=FORM), 'sent ["12"]'),
        ('{ items = [{ sku = "TEA-1" }] }', ALIKE["form"], None),
        (
            '{ items = [{ sku = "A" }] }',
            post({"items": [{"sku": "A"}] * 2}),
            "items.length: expected 1, sent 2",
        ),
        ('{ note = "a\\nb" }', post("note=a%0D%0Ab", headers=FORM), None),
        ("{ day = 2026-01-31 }", post({"day": "2026-01-31"}), None),
        ('{ photo = "cat.png" }', multipart({}, [("photo", "cat.png")]), None),
        ("{ id = 1 }", ALIKE["json-rpc"], "id: expected 1, not sent"),
        ("{ id = 1 }", post("<id>1</id>", headers={"content-type": "text/xml"}), "could not be read"),
    ],
)
def test_values_are_compared_alike_on_the_spot_and_from_the_log(sent, send, said):
    for passes, output in gated(expect(sent), send):
        assert passes == (said is None) and (said or "") in output, output


def test_in_a_batch_the_fields_are_those_of_the_operation_named():
    batch = [{**RPC, "params": {"n": 1}}, {**RPC, "id": 2, "method": "deleteOrder", "params": {"n": 2}}]
    send = post(batch, "/rpc", says=[RESULT, {**RESULT, "id": 2}])
    rules = [expect(f"{{ n = {n} }}", 'operation = "deleteOrder"') for n in (1, 2)]
    for _, said in gated("".join(rules), send):
        assert said.count("FAIL ") == 1 and "n: expected 1, sent 2" in said


@pytest.mark.parametrize(
    ("name", "value"),
    [("email", "ada@example.com"), ("password", "hunter-two"), ("pin", "4821"), ("plan", "gold-leaf")],
)
@pytest.mark.parametrize("is_right", [True, False])
def test_a_redacted_field_is_decided_on_the_spot_and_never_from_the_log(name, value, is_right):
    rule = expect(f'{{ {name} = "{value if is_right else "other"}" }}')
    (passes, said), (later, said_later) = gated(rule, post({name: value}), redact_fields=["plan"])
    assert (passes, later) == (is_right, False)
    assert f"cannot be decided: the sent field {name} is redacted" in said_later
    assert value not in said + said_later + Path("run.jsonl").read_text()


def test_a_long_field_is_searched_whole_and_not_stored():
    live, later = gated(expect('{ text = { contains = "end" } }'), post({"text": "word " * 999 + "end"}))
    assert live[0] and not later[0] and "word word" not in Path("run.jsonl").read_text()


@pytest.mark.parametrize("bounds", ["", "max = 0"])
def test_a_log_that_lacks_the_fields_says_so_and_does_not_pass(bounds):
    Path("rules.toml").write_text(expect("{ quantity = 2 }", bounds))
    result = cli("assert", record_run("run.jsonl", write()), "--with", "rules.toml")
    assert result.exit_code == 1 and "the sent field quantity is not in the log" in result.stdout


REFUSED = '[[expect]]\nurl = "*/api/contacts"\nverdict = "did-not-land"\nstatus = 422\n'


@pytest.mark.parametrize(
    ("statuses", "said"),
    [
        ([422], None),
        ([201], "expected at least 1 to fail with status 422, and 0 of 1 did"),
        ([500], "0 of 1 did"),
        ([422, 500], "1 failure"),
    ],
)
def test_a_wanted_refusal_passes_and_excuses_no_other(statuses, said):
    sends = [post({"name": status}, "/api/contacts", status) for status in statuses]
    for passes, output in gated(REFUSED, *sends):
        assert passes == (said is None) and (said or "1 failure wanted by rule") in output, output


def test_a_rule_that_matches_nothing_names_the_nearest_write():
    sends = [post(ORDER, url) for url in ("/api/orders", "/api/contacts", "/api/comments")]
    for _, said in gated('[[expect]]\nurl = "*/api/contact"', *sends):
        assert "none was sent. The nearest write is POST /api/contacts" in said


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("sent = {}", "one field or more"),
        ("sent = { a = { matches = '(' } }", "not a regular expression"),
        ("sent = { a = { matches = '(?V0)(?V1)a' } }", "not a regular expression"),
        ("sent = { a = { contains = '' } }", "contains needs"),
        ("sent = { a = { contains = 'x', b = 1 } }", "both a test and the key 'b'"),
        ("status = 422", 'add verdict = "did-not-land"'),
        ('status = "200"', "not an HTTP status"),
        ('verdict = "did_not_land"', "Did you mean 'did-not-land'?"),
    ],
)
def test_a_rule_that_cannot_mean_what_it_says_is_refused(keys, said):
    Path("rules.toml").write_text(f'[[expect]]\nurl = "*"\n{keys}')
    result = cli("assert", record_run("run.jsonl", write()), "--with", "rules.toml")
    assert result.exit_code == 2 and said in result.stderr


@pytest.mark.parametrize(("source", "code"), [(SUITE, 0), ("watch", 1)])
def test_a_folders_logs_are_judged_one_by_one_unless_they_are_a_suites_workers(source, code):
    Path("logs").mkdir()
    for name, records in {"a": [write()], "b": [write()], "c": []}.items():
        recorder = Recorder(f"logs/{name}.jsonl")
        recorder.begin(source)
        for record in records:
            recorder.append(record)
        recorder.seal()
    Path("rules.toml").write_text('[[expect]]\nurl = "/api/orders"\ncount = 2')
    assert cli("assert", "logs", "--with", "rules.toml").exit_code == code


def test_the_gates_memory_does_not_grow_with_what_a_rule_matches():
    rule = {"url": "/api/orders"}
    gate = Gate(assertions_of({"expect": [{**rule, "count": 1}], "forbid": [rule]}, "the test"))

    def held(writes):
        log = record_run(f"{writes}.jsonl", *[write(), write(status=None)] * writes)
        tracemalloc.start()
        try:
            lines = iter(Path(log).read_bytes().splitlines(keepends=True))
            tracemalloc.clear_traces()
            (result,) = judge_logs([LogReader(log, chunks=lines)], gate)
            assert f"{writes:,} of {2 * writes:,} did" in result.failures[0].problem
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    fewer = held(400)
    assert held(1200) < fewer + 300_000
