"""A SOCKS5 proxy that reaches public addresses only.

Chrome is sent through it so that one check covers all that a page can load: frames, workers, sockets and
redirects.
"""

from contextlib import suppress
from ipaddress import ip_address

import trio

from truefact.base.errors import TrueFactError
from truefact.checks.claims.access import public_addresses

_CONNECT = 1
_ADDRESS_BYTES = {1: 4, 4: 16}
_GRANTED, _REFUSED = (bytes([5, code, 0, 1, 0, 0, 0, 0, 0, 0]) for code in (0, 2))
_BROKEN = (
    OSError,
    trio.BrokenResourceError,
    trio.ClosedResourceError,
    trio.TooSlowError,
    EOFError,
    ValueError,
)


async def open_proxy(nursery: trio.Nursery) -> list[str]:
    """Serve in the nursery, and give the flags that leave Chrome no other way out."""
    listeners = await trio.open_tcp_listeners(0, host="127.0.0.1")
    await nursery.start(trio.serve_listeners, _serve, listeners)
    return [
        f"--proxy-server=socks5://127.0.0.1:{listeners[0].socket.getsockname()[1]}",
        "--proxy-bypass-list=<-loopback>",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--disable-quic",
    ]


async def _serve(client: trio.SocketStream) -> None:
    with suppress(*_BROKEN):  # One failed connection is the page's affair.
        with trio.fail_after(10):
            server = await _connect(*await _destination(client))
        await client.send_all(_GRANTED if server else _REFUSED)
        if server:
            async with server, trio.open_nursery() as nursery:
                nursery.start_soon(_relay, client, server, nursery.cancel_scope)
                nursery.start_soon(_relay, server, client, nursery.cancel_scope)


async def _destination(client: trio.SocketStream) -> tuple[str, int]:
    _, methods = await _exactly(client, 2)
    await _exactly(client, methods)
    await client.send_all(b"\x05\x00")
    _, command, _, kind = await _exactly(client, 4)
    if command != _CONNECT:
        raise ValueError("only TCP connections are relayed")
    if kind in _ADDRESS_BYTES:
        host = str(ip_address(await _exactly(client, _ADDRESS_BYTES[kind])))
    else:
        host = (await _exactly(client, (await _exactly(client, 1))[0])).decode().strip("[]")
    return host, int.from_bytes(await _exactly(client, 2))


async def _connect(host: str, port: int) -> trio.SocketStream | None:
    with suppress(TrueFactError):
        for address in await trio.to_thread.run_sync(public_addresses, host, port, abandon_on_cancel=True):
            with suppress(OSError):
                return await trio.open_tcp_stream(address, port)
    return None


async def _exactly(stream: trio.SocketStream, count: int) -> bytes:
    data = b""
    while len(data) < count:
        if not (more := await stream.receive_some(count - len(data))):
            raise EOFError
        data += more
    return data


async def _relay(source: trio.SocketStream, sink: trio.SocketStream, both: trio.CancelScope) -> None:
    with suppress(*_BROKEN):
        async for data in source:
            await sink.send_all(data)
    both.cancel()
