import socket

import pytest
import trio
from wsproto.frame_protocol import FrameProtocol

from truefact.chrome.channel import Channel
from truefact.chrome.framing import text_frame


@pytest.mark.parametrize("size", [0, 1, 125, 126, 65_535, 65_536])
def test_a_server_reads_a_frame_of_any_length(size):
    server = FrameProtocol(client=False, extensions=[])
    server.receive_bytes(text_frame(b"x" * size))
    (frame,) = server.received_frames()
    assert frame.payload == "x" * size and frame.message_finished


def test_bytes_keep_their_order_when_the_socket_is_full():
    parts = [bytes([number]) * 700_000 for number in range(4)]

    async def exchange():
        ours, other = socket.socketpair()
        stream, theirs = Channel(ours), trio.SocketStream(trio.socket.from_stdlib_socket(other))
        received = bytearray()
        async with theirs, trio.open_nursery() as nursery:
            nursery.start_soon(stream.send_posted)
            for part in parts:
                stream.post(part)
                received += await theirs.receive_some(1 << 20)
            while len(received) < sum(map(len, parts)):
                received += await theirs.receive_some()
            nursery.cancel_scope.cancel()
        stream.close()
        return received

    assert trio.run(exchange) == b"".join(parts)
