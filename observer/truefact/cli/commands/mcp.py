import sys
from contextlib import nullcontext
from importlib.util import find_spec
from typing import Any

import click

from truefact.base.errors import TrueFactError
from truefact.cli.options import (
    browser_options,
    config_option,
    flags_given,
    log_options,
    models_options,
    rule_options,
    take_browser,
    take_settings,
)


@click.command(context_settings={"allow_interspersed_args": False})
@browser_options
@click.option(
    "--contracts",
    metavar="FILE",
    multiple=True,
    help="Let the client run these contracts: JSON, Python, or the word builtin. Repeatable.",
)
@click.option(
    "--tools",
    type=click.Choice(["all", "writes"]),
    help="Our own tools; writes leaves out tb_*, which read and search.  [default: all; none with a COMMAND]",
)
@log_options
@rule_options
@click.option("--allow-files", is_flag=True, help="Let the tb_* tools read local files.")
@click.option("--allow-private", is_flag=True, help="Let the tb_* tools fetch private and local addresses.")
@click.option("--searxng", metavar="URL", help="The SearXNG instance for tb_search.")
@models_options
@config_option
@click.argument("program", nargs=-1, metavar="[-- COMMAND...]", type=click.UNPROCESSED)
def command(
    program: tuple[str, ...],
    contracts: tuple[str, ...],
    tools: str | None,
    keep_messages: bool | None,
    use_models: bool,
    models_from: str | None,
    **options: Any,
) -> None:
    """Run COMMAND, a browser's MCP server, and add each write's verdict to the tool call's own result.

    \b
      truefact mcp --jsonl run.jsonl -- npx @playwright/mcp

    Its browser is found by itself, unless --port, --cdp-url or --user-data-dir names one.
    With no COMMAND, serve tools that give the verdicts, beside a browser server that uses the same Chrome.
    """
    from truefact.cli.mcp.run import Run
    from truefact.watch.locate import locator

    browser, settings = take_browser(options), take_settings(options)
    files, private, searxng = map(options.pop, ("allow_files", "allow_private", "searxng"))
    locate = None if program and not flags_given(browser) else locator(**browser)
    if program and not (tools or contracts):
        sys.exit(Run(settings, keep_messages, options, relays=True).relay(program, locate, nullcontext({})))
    if find_spec("mcp") is None:
        raise TrueFactError("TrueFact's own tools need the mcp extra", "Run: pip install 'truefact[mcp]'")
    from truefact.checks.claims.access import Access
    from truefact.checks.contracts.load import load_contracts
    from truefact.cli.mcp.server import for_relay, own_server, serve

    loaded = load_contracts(contracts)
    run = Run(settings, keep_messages, options, relays=bool(program))
    server = own_server(run, loaded)
    if tools == "all" or not (tools or program):
        from truefact.cli.mcp.reading_tools import register

        models = models_from or ("default" if use_models else None)
        register(server, Access(files, private), searxng, models, run.recorder)
    if locate and not program:
        serve(server, run, locate)
    else:
        sys.exit(run.relay(program, locate, for_relay(server)))
