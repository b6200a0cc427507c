import sys
from typing import Any

import click

from truefact.base.printable import counted, json_line, printable, wants_colour
from truefact.cli.options import config_option, json_option, log_options, models_options, page_options, remark

_COLOURS = {"evidence-supported": "green", "contradicted": "red"}


@click.command("extract")
@page_options
@click.option(
    "--claim", "claims", metavar="TEXT", multiple=True, required=True, help="A claim. Repeat for more."
)
@models_options
@json_option
@log_options
@config_option
def command(
    target: str | None, use_models: bool, models_from: str | None, as_json: bool, **options: Any
) -> None:
    """Check claims against TARGET: a URL, an HTML file or an open tab.

    It says what the page supports, never what is true. Exit 0 only if every claim is reusable: supported, and
    not marked for review.
    """
    from truefact.checks.claims.api import extract

    report = extract(target, models=models_from or use_models, **options)
    remark(report["page"]["notes"])
    click.echo(json_line(report) if as_json else _as_text(report, wants_colour(sys.stdout)))
    sys.exit(0 if report["reuseSummary"]["allClaimsReusable"] else 1)


def _as_text(report: dict[str, Any], colour: bool) -> str:
    lines = []
    for outcome in report["claimOutcomes"]:
        doubted = outcome["verdict"] in _COLOURS and outcome["reviewRecommended"]
        label = outcome["verdict"] + " (review)" * doubted
        shade = "yellow" if doubted else _COLOURS.get(outcome["verdict"], "yellow")
        lines.append(f"{click.style(label, fg=shade) if colour else label}: {printable(outcome['claim'])}")
        if not outcome["reusable"]:
            lines.append(f"  {printable(outcome['verdictExplanation'])}")
        lines += [f"  > {printable(snippet, 300)}" for snippet in outcome["supportSnippets"]]
        lines += [
            f"  open {printable(link['url'])} ({printable(link['text'], 60)})" for link in outcome["links"]
        ]
        lines.append("")
    summary = report["summary"]
    tally = f"{summary['reusableClaims']} of {counted(summary['totalClaims'], 'claim')} reusable"
    return "\n".join([*lines, f"{tally}, from {printable(report['page']['url'])}"])
