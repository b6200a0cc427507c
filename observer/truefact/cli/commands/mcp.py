from importlib.util import find_spec
from typing import Any

import click

from truefact.base.errors import TrueFactError
from truefact.cli.options import (
    browser_options,
    config_option,
    log_options,
    models_options,
    rule_options,
    take_browser,
    take_settings,
)


@click.command()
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
    default="all",
    show_default=True,
    help="With writes, leave out the tb_* tools for reading and searching.",
)
@log_options
@rule_options
@click.option("--allow-files", is_flag=True, help="Let the tb_* tools read local files.")
@click.option("--allow-private", is_flag=True, help="Let the tb_* tools fetch private and local addresses.")
@click.option("--searxng", metavar="URL", help="The SearXNG instance for tb_search.")
@models_options
@config_option
def command(
    contracts: tuple[str, ...],
    tools: str,
    keep_messages: bool | None,
    use_models: bool,
    models_from: str | None,
    **options: Any,
) -> None:
    """Serve verdicts over MCP on stdio, beside any browser server that uses the same Chrome."""
    if find_spec("mcp") is None:
        raise TrueFactError("the MCP server needs the mcp extra", "Run: pip install 'truefact[mcp]'")
    from truefact.checks.contracts.load import load_contracts
    from truefact.watch.locate import locator

    locate, settings = locator(**take_browser(options)), take_settings(options)
    claim_options = {name: options.pop(name) for name in ("allow_files", "allow_private", "searxng")}
    claim_options["models"] = models_from or ("default" if use_models else None)
    loaded = load_contracts(contracts)
    from truefact.cli.mcp.server import serve

    serve(
        locate,
        settings,
        loaded,
        keep_messages=keep_messages,
        claim_options=claim_options if tools == "all" else None,
        log_options=options,
    )
