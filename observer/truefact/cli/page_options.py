"""The options of the commands that open a page."""

from collections.abc import Iterable

import click

from truefact.cli.options import stacked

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


def remark(notes: Iterable[str]) -> None:
    from truefact.base.printable import printable

    for note in notes:
        click.echo(f"note: {printable(note)}", err=True)
