"""The options that several commands share, and how they add a remark."""

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from truefact.base.printable import printable

if TYPE_CHECKING:
    from truefact.reports.assertions.live import LiveGate
    from truefact_rules.traffic.settings import Settings

Command = TypeVar("Command", bound=Callable[..., Any])


def stacked(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def config_option_with(default: str | None) -> Callable[[Command], Command]:
    """`default` is read when the flag is not given, if there is such a file."""

    def apply(ctx: click.Context, _: click.Parameter, path: str | None) -> None:
        if path := path or (default if default and os.path.isfile(default) else None):
            from truefact.cli.config import apply_config

            apply_config(ctx, path)

    otherwise = f"  [default: {default}, if there is one]" if default else ""
    return click.option(
        "--config",
        metavar="FILE",
        is_eager=True,
        expose_value=False,
        callback=apply,
        help=f"Read options from this file; flags win.{otherwise}",
    )


def _load_pubkey(_: click.Context, __: click.Parameter, source: str | None) -> str | None:
    if source is None:
        return None
    from truefact.log.keys import trusted_key

    return trusted_key(source)


def _parse_actor(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    if not values:
        return {}
    from truefact.watch.config_file import actor_of

    return actor_of(values)


config_option = config_option_with("truefact.toml")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")

# Their names are the keywords of Recorder.
log_options = stacked(
    click.option("--jsonl", metavar="FILE", help="Append records to this log."),
    click.option(
        "--signing-key",
        metavar="PEM|PATH",
        help="Sign each record with this ed25519 key.  [env: TRUEFACT_SIGNING_KEY]",
    ),
    click.option(
        "--actor", metavar="K=V,...", multiple=True, callback=_parse_actor, help="Say who is acting."
    ),
    click.option(
        "--redact-field",
        "redact_fields",
        metavar="NAME|/REGEX/",
        multiple=True,
        help="Mask this form field, query parameter or JSON key.",
    ),
)

pubkey_option = click.option(
    "--pubkey",
    "public_key",
    metavar="FILE",
    callback=_load_pubkey,
    help="Require every record to be signed by this key.",
)
trust_options = stacked(
    pubkey_option, click.option("--allow-open", is_flag=True, help="Accept a run that has no seal.")
)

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
        "--page-messages/--no-page-messages",
        default=True,
        help="Read the messages that the page shows after a write.  [default: on]",
    ),
    click.option(
        "--ignore-evidence",
        metavar="ID,...",
        multiple=True,
        help="Judge without this piece of evidence. `truefact explain` gives the ids.",
    ),
    click.option(
        "--ignore-element",
        metavar="SELECTOR",
        multiple=True,
        help="Take nothing within this element for a message.",
    ),
    click.option(
        "--only-user-actions", is_flag=True, help="Exclude writes with no click or key behind them."
    ),
    click.option(
        "--keep-messages/--no-keep-messages",
        default=None,
        help="Store the page's short messages too, or none at all.  [default: the server's]",
    ),
)

show_excluded_option = click.option("--show-excluded", is_flag=True, help="List what is excluded, and why.")
with_option = stacked(
    click.option(
        "--with",
        "files",
        metavar="FILE",
        multiple=True,
        help="Gate on these rules (.toml), and keep the sent fields that they name.",
    ),
    click.option(
        "--baseline", metavar="FILE", help="Let the failures in this file pass. `assert` writes it."
    ),
)
strict_option = click.option("--strict", is_flag=True, help="Exit 1 unless every write landed, with no gap.")

timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, 3600, min_open=True),
    default=15.0,
    show_default=True,
    metavar="SECONDS",
    help="Give up on a reply after this long.",
)

# Besides `target` and `session`, their names are the fields of Opener.
page_options = stacked(
    click.argument("target", required=False),
    click.option(
        "--port",
        type=click.IntRange(1, 65535),
        metavar="PORT",
        # Unexposed options are never read from truefact.toml, whose port is for watch and would turn
        # every TARGET into the name of a tab.
        expose_value=False,
        callback=lambda context, _, port: context.params.update(port=port),
        help="Read an open tab of the Chrome on this debugging port. TARGET is a part of its URL or title.",
    ),
    click.option(
        "--render",
        type=click.Choice(["auto", "always", "never"]),
        default="auto",
        show_default=True,
        help="When to run the page's script in Chrome.",
    ),
    timeout_option,
    click.option("--session", metavar="FILE", help="Keep the page in this session, for session-synthesize."),
)

models_options = stacked(
    click.option("--models", "use_models", is_flag=True, help="Add embedding retrieval and an NLI model."),
    click.option(
        "--models-from",
        metavar="FOLDER|EMBEDDING,NLI",
        help="Use these models: a folder that holds both, or two names or folders.",
    ),
)


def take_settings(options: dict[str, Any]) -> "Settings":
    """Remove the scope and rule options from `options`, and join them with the config file's rules."""
    from truefact.cli.config import RULES
    from truefact.watch.settings import JUDGING_OPTIONS, make_settings

    path, rules = click.get_current_context().meta.get(RULES, ("", ()))
    chosen = {name: options.pop(name) for name in JUDGING_OPTIONS}
    return make_settings(**chosen, rules=rules, rules_from=path)


def take_gate(
    options: dict[str, Any], settings: "Settings", *, strict: bool
) -> "tuple[LiveGate | None, Settings]":
    """Remove --with and --baseline from `options`. The settings come back fit for its rules."""
    files, baseline = options.pop("files"), options.pop("baseline")
    if not (files or baseline):
        return None, settings
    from msgspec.structs import replace

    from truefact.reports.assertions.live import LiveGate

    gate = LiveGate(files, baseline, strict=strict)
    return gate, replace(settings, keeps_content=gate.needs_content)


def take_browser(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the options that name a browser. One given as a flag puts aside those from the config file."""
    named = {name: options.pop(name) for name in ("port", "cdp_url", "user_data_dir")}
    is_any_given = bool(flags_given(named))
    return {name: None if is_any_given and not flags_given([name]) else named[name] for name in named}


def flags_given(names: Iterable[str]) -> list[str]:
    """Of these options, the flags of those that were on the command line."""
    source_of = click.get_current_context().get_parameter_source
    typed = click.core.ParameterSource.COMMANDLINE
    return ["--" + name.replace("_", "-") for name in names if source_of(name) is typed]


def remark(notes: Iterable[object]) -> None:
    for note in notes:
        click.echo(f"note: {printable(note)}", err=True)
