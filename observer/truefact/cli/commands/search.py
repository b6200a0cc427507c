import click

from truefact.base.printable import json_line, printable
from truefact.cli.options import config_option, json_option, remark, timeout_option


@click.command("search")
@click.argument("query", nargs=-1, required=True)
@click.option("--searxng", metavar="URL", help="Ask this SearXNG endpoint.  [env: TRUEFACT_SEARXNG]")
@click.option("--brave", is_flag=True, help="Ask the Brave API, with the key in BRAVE_API_KEY.")
@click.option(
    "--limit", type=int, default=10, show_default=True, metavar="N", help="At most this many results."
)
@timeout_option
@json_option
@config_option
def command(
    query: tuple[str, ...], searxng: str | None, brave: bool, limit: int, timeout: float, as_json: bool
) -> None:
    """Search for QUERY through SearXNG or the Brave API. No result page is scraped."""
    from truefact.checks.claims.api import run_blocking
    from truefact.checks.claims.search import search

    found = run_blocking(
        lambda: search(" ".join(query), searxng=searxng, brave=brave, limit=limit, timeout=timeout)
    )
    remark([] if found["results"] else ["nothing was found"])
    if as_json:
        click.echo(json_line(found))
        return
    for result in found["results"]:
        first, *rest = [result[part] for part in ("title", "url", "snippet") if result[part]] or [""]
        click.echo(
            "\n".join(
                [
                    f"{result['rank']:>2}. {printable(first, 200)}",
                    *(f"    {printable(each, 400)}" for each in rest),
                ]
            )
        )
