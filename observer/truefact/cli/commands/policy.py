import sys
from typing import Any

import click

from truefact.base.printable import json_line, printable
from truefact.cli.options import config_option, json_option, page_options, remark


@click.command("policy")
@page_options
@json_option
@config_option
def command(target: str | None, session: str | None, as_json: bool, **opening: Any) -> None:
    """Say whether an agent should act on TARGET: allow, review or block. Exit 0 only for allow."""
    from truefact.checks.claims.api import open_page
    from truefact.checks.claims.opener import Opener
    from truefact.checks.claims.report import policy_report

    document = open_page(Opener(**opening), target, session, any_status=True)
    report = policy_report(document)
    remark(document.notes)
    click.echo(json_line(report) if as_json else _as_text(report))
    sys.exit(0 if report["decision"] == "allow" else 1)


def _as_text(report: dict[str, Any]) -> str:
    lines = [f"{report['decision']}: {printable(report['page']['url'])}"]
    for reason in report["reasons"]:
        lines.append(f"  {reason['decision']:<6}  {reason['code']}: {reason['why']}")
        lines += [f"          > {printable(reason['evidence'])}"] if reason["evidence"] else []
    lines += ["actions:"] if report["actions"] else []
    for action in report["actions"]:
        because = f" ({', '.join(action['reasons'])})" if action["reasons"] else ""
        lines.append(
            f'  {action["decision"]:<6}  {action["kind"]} "{printable(action["label"], 60)}"{because}'
        )
    return "\n".join(lines)
