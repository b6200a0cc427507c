"""What may be opened. A person at the command line may open anything; an agent over MCP may not."""

import socket

from msgspec import Struct

from truefact.base.errors import TrueFactError
from truefact_rules.claims import addresses


class Access(Struct, frozen=True):
    files: bool = True
    private: bool = True

    def check_file(self) -> None:
        if not self.files:
            raise TrueFactError(
                "files are refused over MCP",
                "Give an http(s) URL, or have the user start `truefact mcp` with --allow-files.",
            )


def public_addresses(host: str, port: int) -> list[str]:
    """Connect to one of these and not to the name, whose next answer could be another."""
    try:
        answers = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise TrueFactError(f"cannot find the host {host}", "Check the address.") from None
    found = list(dict.fromkeys(str(answer[4][0]) for answer in answers))
    if not all(map(addresses.is_public, found)):
        raise TrueFactError(
            f"{host} is a private address, and those are refused over MCP",
            "Give a public URL, or have the user start `truefact mcp` with --allow-private.",
        )
    return found
