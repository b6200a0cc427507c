import click

from truefact.base.printable import printable
from truefact.log.keys import write_key_pair


@click.command()
@click.argument("path")
def command(path: str) -> None:
    """Write an ed25519 private key to PATH and its public key to PATH.pub.

    A pair from `ssh-keygen -t ed25519` with no passphrase will do too.
    """
    write_key_pair(path)
    shown = printable(path)
    click.echo(f"{shown}\n{shown}.pub")
    click.echo(
        f"Sign with `watch --signing-key {shown}`; check with `verify --pubkey {shown}.pub`.", err=True
    )
