"""A `[[forbid]]` sees all that a real page sent, through `watch` and through a HAR of the same visit."""

import json

from fixtures.log_builder import cli
from tests.support.pages import send

ATTEMPTED, UNDECIDABLE = "it was attempted 1 time", "cannot be decided"
FORBIDDEN = {
    "*/café/*": ATTEMPTED,
    "*/my files/*": ATTEMPTED,
    "*/elsewhere": ATTEMPTED,
    "*/g/collect": ATTEMPTED,
    "*/users/bob@example.com": UNDECIDABLE,
    "*state=closed": UNDECIDABLE,
    "*/admin/*": None,
}


def test_no_request_that_was_sent_slips_past(start_watch, browser, site, tmp_path):
    watch, capture, rules = start_watch(), tmp_path / "visit.har", tmp_path / "rules.toml"
    with browser.new_context(record_har_path=capture) as context:
        page = context.new_page()
        page.goto(site.url)
        for path in ("café/1", "my files/1", "users/bob@example.com", "issues/1?state=closed"):
            send(page, f"/api/{path}")
        send(page, f"{site.other_site}/api/elsewhere", mode="no-cors")
        page.evaluate("navigator.sendBeacon('/g/collect?v=2', 'en=page_view')")
        send(page, "/api/last")
    watch.stop()
    cli("replay", capture, "--jsonl", tmp_path / "replayed.jsonl")
    rules.write_text("".join(f'[[forbid]]\nurl = "{url}"\n' for url in FORBIDDEN), encoding="utf-8")

    for log in (watch.log, tmp_path / "replayed.jsonl"):
        failures = json.loads(cli("assert", log, "--with", rules, "--json").stdout)["logs"][0]["failures"]
        said = {each["name"]: each["problem"].partition(":")[0] for each in failures}
        assert {url: said.get(f"forbid {url}") for url in FORBIDDEN} == FORBIDDEN, log
