"""Has Chrome send all that it sends to `watch`, and discards it unread, woken as `watch` is."""

import sys

import trio

from truefact.chrome.connection import open_connection
from truefact.chrome.endpoint import endpoint_of_port
from truefact.chrome.targets import Targets


async def main(port):
    async with open_connection(endpoint_of_port(port).url) as connection:
        targets = Targets(connection, lambda _: None, lambda _: None)
        connection.listeners.append(targets.on_event)
        await targets.start()

        connection._framing.cut = lambda _: []
        print("watching", file=sys.stderr, flush=True)
        await trio.sleep_forever()


if __name__ == "__main__":
    trio.run(main, int(sys.argv[1]))
