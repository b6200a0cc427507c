import click

from truefact.base.errors import TrueFactError
from truefact.base.printable import json_line
from truefact.cli.options import config_option, json_option, models_options, remark


@click.command("session-synthesize")
@click.argument("file", required=False)
@click.option("--session", metavar="FILE", help="The session, if it is not given as FILE.")
@click.option("--claim", "claims", metavar="TEXT", multiple=True, help="Check this claim too.")
@click.option(
    "--format", "form", type=click.Choice(["markdown", "json"]), default="markdown", show_default=True
)
@models_options
@json_option
@config_option
def command(
    file: str | None,
    session: str | None,
    claims: tuple[str, ...],
    form: str,
    use_models: bool,
    models_from: str | None,
    as_json: bool,
) -> None:
    """Check each claim of a session against each of its pages, and show where they disagree."""
    from truefact.checks.claims.models import load_models
    from truefact.checks.claims.report import checked_claims
    from truefact.checks.claims.session import SessionFile
    from truefact.checks.claims.synthesis import as_markdown, synthesize

    if not (path := file or session):
        raise TrueFactError(
            "no session is named", "Give the file that `truefact extract --session FILE` wrote."
        )
    opened, notes = SessionFile(path).read()
    remark(notes)
    synthesis = synthesize(
        opened, checked_claims(claims) if claims else [], load_models(models_from or use_models)
    )
    click.echo(json_line(synthesis) if as_json or form == "json" else as_markdown(synthesis))
