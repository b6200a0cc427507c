from typing import Any

import click

from truefact.cli.options import json_option, log_options


@click.command()
@log_options
@json_option
def command(jsonl: str | None, **options: Any) -> None:
    """Watch a headless browser click through a small bundled shop. The log goes to truefact-demo.jsonl."""
    from truefact.cli.demo.tour import run_demo

    run_demo(jsonl=jsonl or "truefact-demo.jsonl", **options)
