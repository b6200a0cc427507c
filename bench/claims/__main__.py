"""python -m bench.claims [FEVER_FILE] [--models] [--misses]"""

import argparse
import html
import json
import re
import statistics
import time
from pathlib import Path

import truefact
from bench.claims.pages import labelled_pages, page_path, sections
from truefact.checks.claims.api import check_page
from truefact_rules.base.wilson import rate_text
from truefact_rules.claims.compact import compact_view, count_tokens
from truefact_rules.claims.html.outline import read_page

Scored = list[tuple[bool, dict]]

_BRACKETS = {"LRB": "(", "RRB": ")", "LSB": "[", "RSB": "]"}
_TIMED_PAGE = ("python3.11-doc", "doc/python3.11/html/library/logging.html")
_TIMED_CLAIMS = (
    "The numeric value of the CRITICAL level is 50.",
    "Loggers should never be instantiated directly.",
    "The default handler writes each message to a database.",
)


def score_fever(path: Path, models: bool) -> Scored:
    """Each evidence sentence is a page of its own, with the corpus's bracket codes undone."""
    scored = []
    for line in path.read_text(encoding="utf-8").splitlines():
        row = json.loads(re.sub("-([LR][RS]B)-", lambda code: _BRACKETS[code[1]], line))
        page = f"<p>{html.escape(row['evidence'])}</p>"
        report = check_page(page, "https://example.org/", row["claim"], recorder=None, models=models)
        scored.append((row["label"] == "SUPPORTS", report["claimOutcomes"][0]))
    return scored


def score_docs(name: str, models: bool) -> Scored:
    scored = []
    for path, labelled in labelled_pages(name):
        report = truefact.extract(path, [claim for claim, _ in labelled], render="never", models=models)
        scored += zip((true for _, true in labelled), report["claimOutcomes"], strict=True)
    return scored


def score_agents(name: str, models: bool) -> Scored:
    scored = []
    for page, labelled in sections(f"agents-{name}"):
        claims = [claim for claim, _ in labelled]
        report = check_page(page, "https://example.org/", claims, recorder=None, models=models)
        scored += zip((true for _, true in labelled), report["claimOutcomes"], strict=True)
    return scored


def print_scores(title: str, scored: Scored, misses: bool) -> None:
    reused = [true for true, outcome in scored if outcome["reusable"]]
    accused = [true for true, outcome in scored if outcome["verdict"] == "contradicted"]
    mislabelled = [outcome["verdict"] == "evidence-supported" for true, outcome in scored if not true]
    true_count = sum(true for true, _ in scored)
    print(title)
    print(f"  Reusable claims that are true  {rate_text(sum(reused), len(reused))}")
    print(f"  True claims found              {rate_text(sum(reused), true_count)}")
    print(f"  True claims contradicted       {rate_text(sum(accused), true_count)}")
    print(f"  False claims called supported  {rate_text(sum(mislabelled), len(mislabelled))}")
    for true, outcome in scored if misses else ():
        if not outcome["reusable"] if true else outcome["verdict"] == "evidence-supported":
            print(f"    {'missed' if true else 'WRONG '} {outcome['claim']} {outcome['verdictExplanation']}")


def print_speed() -> None:
    path = page_path(*_TIMED_PAGE)
    print(f"Time on a {path.stat().st_size // 1000} KB page, by default, the median of 9 runs")
    for title, claims in (("One claim", _TIMED_CLAIMS[:1]), ("Each of three claims", _TIMED_CLAIMS)):
        times = []
        for _ in range(9):
            began = time.perf_counter()
            truefact.extract(path, claims, render="never")
            times.append((time.perf_counter() - began) * 1000 / len(claims))
        print(f"  {title + ', with reading the page':<45} {statistics.median(times):.0f} ms")


def print_compactness() -> None:
    shares = []
    for path in {path for name in ("development", "held-out") for path, _ in labelled_pages(name)}:
        source = path.read_text(encoding="utf-8", errors="replace")
        view = compact_view(read_page(source, path.as_uri()), source)
        shares.append(count_tokens(view.text) / count_tokens(source))
    print(f"Compact view's share of the HTML's tokens, over {len(shares)} pages")
    print(f"  Median {statistics.median(shares):.0%}, highest {max(shares):.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Score claim checks on labelled claims.")
    parser.add_argument(
        "fever", nargs="?", type=Path, metavar="FEVER_FILE", help="Symmetric FEVER, as JSON Lines"
    )
    parser.add_argument("--models", action="store_true", help="use the models extra")
    parser.add_argument("--misses", action="store_true", help="print each claim that was judged wrongly")
    options = parser.parse_args()
    if options.fever:
        print_scores("Symmetric FEVER", score_fever(options.fever, options.models), options.misses)
    for title, score in (("Documentation", score_docs), ("Agents' reports", score_agents)):
        for name in ("development", "held-out"):
            print_scores(f"{title}, {name} (model-labelled)", score(name, options.models), options.misses)
    if not options.models:
        print_speed()
        print_compactness()


if __name__ == "__main__":
    main()
