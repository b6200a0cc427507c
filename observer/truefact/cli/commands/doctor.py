import sys
from typing import Any

import click
import msgspec

from truefact.base.printable import json_line, printable, wants_colour
from truefact.cli.options import browser_options, config_option, json_option, take_browser


@click.command()
@browser_options
@click.option("--jsonl", metavar="FILE", help="The log that you mean to write.")
@click.option("--signing-key", metavar="PEM|PATH", help="The key that you mean to sign with.")
@json_option
@config_option
def command(jsonl: str | None, signing_key: str | None, as_json: bool, **options: Any) -> None:
    """Check the browser, port, version, key, log path and models, and give the fix for each."""
    from truefact.cli.doctor import run_checks

    checks = list(run_checks(take_browser(options), jsonl, signing_key))
    healthy = all(check.ok or check.optional for check in checks)
    if as_json:
        click.echo(json_line({"ok": healthy, "checks": msgspec.to_builtins(checks)}))
    for check in () if as_json else checks:
        state, shade = (
            ("ok", "green") if check.ok else ("note", "yellow") if check.optional else ("FAIL", "red")
        )
        label = click.style(f"{state:<4}", fg=shade)
        click.echo(f"{label}  {check.name:<8} {printable(check.found)}", color=wants_colour(sys.stdout))
        for line in check.fix.splitlines():
            click.echo(f"{'':15}{printable(line)}")
    sys.exit(0 if healthy else 1)
