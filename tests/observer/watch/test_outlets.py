"""A failure reaches a webhook and a collector, and neither can hold anything up."""

import json

import pytest

from fixtures.log_builder import cli, record_run, write
from fixtures.traps.site import TrapSite
from tests.support.commands import free_port
from tests.support.pages import api, send
from tests.support.receivers import alerts, attributes, collecting_at, spans
from truefact.log.records import GapRecord
from truefact.watch import webhook
from truefact.watch.outlets import open_outlets

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


@pytest.fixture
def receiver():
    with TrapSite() as site:
        yield site


def run_through_outlets(*records, webhook=None, otel=False):
    """Gives the remarks."""
    remarks = []
    with open_outlets(remarks.append, webhook=webhook, otel=otel) as (outlet,):
        record_run(None, *records, on_record=outlet, actor={"agent": "shopper"})
    return remarks


def test_a_failure_and_the_summary_are_posted_and_each_write_is_a_span(start_watch, page, receiver):
    hook = f"{receiver.url}/api/hook/T0/s3cr3tpath"
    watch = start_watch("--webhook", hook, "--otel", "--actor", "agent=a1", env=collecting_at(receiver))
    refusal = json.dumps({"message": "<!channel> see <https://evil.example|this>"})
    headers = {"traceparent": f"00-{TRACE}-{PARENT}-00"}
    send(page, api("orders/17", status=422, body=refusal), headers=headers)
    send(page, api("notes", status=201))
    assert watch.stop() == 1

    failure, summary = alerts(receiver)
    assert (failure["event"], failure["actor"], summary["event"]) == ("failure", {"agent": "a1"}, "summary")
    assert failure["record"] == watch.write("/orders/17")
    assert "&lt;!channel&gt;" in failure["text"] and not {"<", ">"} & set(failure["text"])
    assert "run did-not-land: 1 landed, 1 did-not-land" in summary["text"]
    assert "s3cr3tpath" not in watch.log.read_text() + watch.out + watch.err
    by_name = {span.name: span for span in spans(receiver)}
    failed, landed = by_name["POST /api/orders/{id}"], by_name["POST /api/notes"]
    assert (failed.trace_id.hex(), failed.parent_span_id.hex()) == (TRACE, PARENT)
    assert (failed.status.code, landed.status.code, failed.kind) == (2, 0, failed.SPAN_KIND_CLIENT)
    assert attributes(failed).items() >= {
        ("http.request.method", "POST"),
        ("http.response.status_code", 422),
        ("error.type", "422"),
        ("truefact.verdict", "did-not-land"),
        ("truefact.actor.agent", "a1"),
    }


def test_a_webhook_that_never_answers_delays_no_record(start_watch, page, receiver):
    watch = start_watch("--webhook", f"{receiver.url}/api/hook?hold")
    send(page, api("first", status=422))
    receiver.wait_for("hook")
    send(page, api("second", status=201))

    assert watch.write("/second")["verdict"] == "landed" and receiver.attempts["hook"] == 1


def test_a_gap_is_posted_and_a_failure_that_is_superseded_is_withdrawn(receiver):
    records = write(status=500), write(supersedes=1), GapRecord.of("suspended", "watch was suspended")

    assert run_through_outlets(*records, webhook=f"{receiver.url}/api/hook") == []
    assert [each["event"] for each in alerts(receiver)] == ["failure", "withdrawn", "gap", "summary"]


@pytest.mark.parametrize(
    ("statuses", "posts", "dropped"), [("503,429,200", 4, 0), ("500,500,500,200", 4, 1), ("404,200", 2, 1)]
)
def test_retries_are_bounded_and_what_is_dropped_is_counted(receiver, monkeypatch, statuses, posts, dropped):
    monkeypatch.setattr(webhook, "RETRY_AFTER_S", (0, 0))
    remarks = run_through_outlets(write(status=422), webhook=f"{receiver.url}/api/hook?status={statuses}")

    assert (len(alerts(receiver)), alerts(receiver)[-1]["dropped"]) == (posts, dropped)
    assert any("missed 1 of 2 messages" in remark for remark in remarks) == bool(dropped)


def test_a_retried_write_is_one_span_with_its_last_verdict(receiver, monkeypatch):
    for name, value in collecting_at(receiver).items():
        monkeypatch.setenv(name, value)

    assert run_through_outlets(write(status=500), write(supersedes=1), otel=True) == []
    assert [attributes(span)["truefact.verdict"] for span in spans(receiver)] == ["landed"]


def test_spans_that_a_collector_refuses_are_counted(receiver, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", f"{receiver.url}/api/spans?status=403")

    (remark,) = run_through_outlets(write(), write(), otel=True)
    assert "2 of 2 spans" in remark


@pytest.mark.parametrize(("url", "cause"), [("", "is empty"), ("hooks.example/s3cr3t", "not an http")])
def test_a_webhook_that_is_no_url_is_refused_without_being_echoed(url, cause):
    refused = cli("watch", "--port", free_port(), "--webhook", url)

    assert refused.exit_code == 2 and cause in refused.stderr and "s3cr3t" not in refused.stderr
