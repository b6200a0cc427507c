import json
import sys
from pathlib import Path

import click

import truefact.suites
from truefact.base.errors import TrueFactError
from truefact.base.printable import printable

_HOME = Path(truefact.suites.__file__).parent


@click.command()
@click.argument("path", metavar="[FILE]", default="truefact.ts", type=click.Path(path_type=Path))
@click.option("--locate", is_flag=True, hidden=True)
def command(path: Path, locate: bool) -> None:
    """Write a module whose `test` fails when a write did not land. FILE is truefact.ts by default.

    Import `test` and `expect` from it in place of @playwright/test.
    """
    if locate:  # That module asks, so that it holds no path and outlives any release.
        click.echo(json.dumps({"module": str(_HOME / "fixtures.cjs"), "python": sys.executable}))
        return
    if path.suffix not in (".ts", ".mts"):
        raise TrueFactError(f"{path} is not a .ts file", "Name one. JavaScript tests can import it too.")
    try:
        with path.open("xb") as file:
            file.write((_HOME / "truefact.ts").read_bytes())
    except OSError as error:
        raise TrueFactError(
            f"cannot write {path}: {error.strerror}", "Name a new file in a folder that exists."
        ) from None
    click.echo(f"Wrote {printable(path)}. In each test file beside it:")
    click.echo(printable(f"  import {{ test, expect }} from './{path.stem}';"))
