"""What must hold in every later release, and the docs that must match the code."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import truefact as package
from tests.support.commands import truefact
from truefact.cli.main import COMMANDS
from truefact.log.records import FORMAT
from truefact_rules.base.verdict import Exclusion, Reason, Routine
from truefact_rules.outcome import table as outcome
from truefact_rules.whose import table as whose

ROOT = Path(__file__).parents[1]
LOGS = ROOT / "fixtures" / "logs"
DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_the_signed_sample_of_each_format_opens_whole_and_can_be_continued(number, tmp_path):
    sample, key = LOGS / f"format-{number}.jsonl", LOGS / f"format-{number}.pub"
    verified = json.loads(truefact("verify", sample, "--pubkey", key, "--json").stdout)
    assert (verified["ok"], verified["records"]) == (True, len(sample.read_bytes().splitlines()))
    assert "/api/orders/lamp" in truefact("assert", sample, "--pubkey", key).stdout
    assert truefact("view", sample, "--out", tmp_path / "run.html").returncode == 0
    assert json.loads(truefact("fleet", sample, "--json").stdout)["runs"] == verified["runs"]
    continued = tmp_path / "run.jsonl"
    continued.write_bytes(sample.read_bytes())
    package.open_run(jsonl=continued).close()
    assert truefact("verify", continued).returncode == 0


def test_every_public_name_and_command_loads():
    assert all(getattr(package, name) for name in package.__all__)
    script = (
        "from truefact.cli.main import *; print(all(truefact.get_command(None, n).help for n in COMMANDS))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        (
            "cli.commands.verify cli.commands.assert_ cli.commands.hook cli.commands.explain",
            "trio cdp selectolax",
        ),
        (
            "cli.commands.watch watch.run watch.locate",
            "truefact.checks truefact_rules.claims truefact.steps mcp httpx",
        ),
    ],
)
def test_commands_load_nothing_that_they_do_not_need(modules, unwanted):
    imports = "; ".join(f"import truefact.{module}" for module in modules.split())
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{imports}; import sys; print(*sys.modules)"], text=True
    )
    assert set(loaded.split()).isdisjoint(unwanted.split())


def test_the_docs_list_every_reason_exclusion_and_command():
    verdicts = (ROOT / "docs" / "verdicts.md").read_text()
    listed = [
        (code, section.partition("\n")[0].lower(), wording)
        for section in verdicts.partition("## Reasons")[2].split("### ")
        for code, wording in re.findall(r"^- `(.*?)`: (.*)$", section, re.MULTILINE)
    ]
    assert sorted(listed) == sorted((reason.code, reason.verdict, reason.wording) for reason in Reason)
    assert [rule for rule in Exclusion if f"`{rule}`" not in verdicts] == []
    readme = (ROOT / "README.md").read_text()
    assert [name for name in COMMANDS if f"`{name}`" not in readme] == []


@pytest.mark.parametrize(
    ("heading", "table"), [("Whose call was it", whose.TABLE), ("What came of it", outcome.TABLE)]
)
def test_the_docs_list_each_tables_rows_in_order(heading, table):
    section = (ROOT / "docs" / "verdicts.md").read_text().partition(f"## {heading}")[2].partition("\n## ")[0]
    listed = re.findall(r"^\| `(.*?)` \| (.*?) \| (.*) \|$", section, re.MULTILINE)
    assert listed == [(row.name, row.sentence, results_of(row)) for row in table]


def results_of(row):
    kinds = {
        Reason: lambda each: each.verdict,
        Routine: lambda _: "background",
        Exclusion: lambda _: "excluded",
    }
    results = (kinds.get(type(each), lambda owner: owner.value)(each) for each in row.gives.values())
    return ", or ".join(dict.fromkeys(results))


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.*)", prose_of(target), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_every_link_in_the_docs_leads_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)]+)", re.sub(r"`[^`]*`", "", prose_of(page)))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_readme_leads_to_every_page():
    assert [page.name for page in DOCS[1:] if f"(docs/{page.name})" not in prose_of(DOCS[0])] == []
