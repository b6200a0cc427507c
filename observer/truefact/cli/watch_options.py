"""The options of every command that attaches to a browser or judges traffic."""

from typing import TYPE_CHECKING, Any

import click

from truefact.cli.options import stacked

if TYPE_CHECKING:
    from truefact_rules.network.settings import Settings

# Their names are the keywords of watch.locate.locator.
browser_options = stacked(
    click.option(
        "--port", type=click.IntRange(1, 65535), metavar="N", help="Chrome's debugging port.  [default: 9222]"
    ),
    click.option(
        "--cdp-url", metavar="URL", help="An http(s) or ws(s) endpoint, such as a hosted browser's."
    ),
    click.option("--user-data-dir", metavar="DIR", help="The profile folder of a running Chrome."),
)

rule_options = stacked(
    click.option(
        "--api-origins",
        metavar="ORIGIN,...",
        multiple=True,
        help="Also judge writes to these: host, host:port, an origin, *.example.com, or *.",
    ),
    click.option(
        "--body-errors/--no-body-errors",
        default=True,
        help="Read replies for failures that hide under a 2xx.  [default: on]",
    ),
    click.option(
        "--only-user-actions", is_flag=True, help="Exclude writes with no click or key behind them."
    ),
    click.option("--keep-messages", is_flag=True, help="Store the server's error messages in the log."),
)

show_excluded_option = click.option("--show-excluded", is_flag=True, help="List what is excluded, and why.")
strict_option = click.option("--strict", is_flag=True, help="Exit 1 unless every write landed, with no gap.")


def take_settings(options: dict[str, Any]) -> "Settings":
    """Remove the scope and rule options from `options`, and join them with the config file's rules."""
    from truefact.cli.config import RULES
    from truefact.watch.settings import make_settings

    path, rules = click.get_current_context().meta.get(RULES, ("", ()))
    chosen = {name: options.pop(name) for name in ("api_origins", "body_errors", "only_user_actions")}
    return make_settings(**chosen, rules=rules, rules_from=path)


def take_browser(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the options that name a browser. One given as a flag puts aside those from the config file."""
    context = click.get_current_context()
    named = {name: options.pop(name) for name in ("port", "cdp_url", "user_data_dir")}
    flags = {
        name for name in named if context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
    }
    return {name: value if not flags or name in flags else None for name, value in named.items()}
