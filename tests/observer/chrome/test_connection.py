"""The transport, against a real WebSocket server that frames its messages in every legal way."""

import json

import pytest
import trio
import trio_websocket
from wsproto.events import TextMessage

from truefact.chrome.commands import raw
from truefact.chrome.connection import CdpError, open_connection


def converse(server, client):
    async def main():
        async with trio.open_nursery() as nursery:
            listening = await nursery.start(trio_websocket.serve_websocket, server, "127.0.0.1", 0, None)
            try:
                async with open_connection(f"ws://127.0.0.1:{listening.port}/") as connection:
                    return await client(connection)
            except LookupError as error:
                return error
            finally:
                nursery.cancel_scope.cancel()

    return trio.run(main)


def event(size):
    return json.dumps({"method": f"E.size{size}", "params": {"pad": "x" * size, "lone": "\ud83d"}})


@pytest.mark.parametrize("split_at", [None, 2])
def test_messages_arrive_whole_and_in_order_however_they_are_framed(split_at):
    sizes = [0, 60, 200, 70_000, 3_000_000, 5]

    async def server(request):
        socket = await request.accept()
        asked = json.loads(await socket.get_message())
        for index, text in enumerate(map(event, sizes)):
            if index == split_at:
                await socket._send(TextMessage(text[:9], message_finished=False))
                text = text[9:]
            await socket.send_message(text)
            await socket.ping()
        await socket.send_message("not JSON")
        await socket.send_message(json.dumps({"id": asked["id"], "result": {"done": True}}))
        await trio.sleep_forever()

    async def client(connection):
        heard = []
        connection.listeners.append(lambda method, *_: heard.append(method))
        return await connection.call(raw("Any.thing"), timeout=60), heard

    assert converse(server, client) == ({"done": True}, [f"E.size{size}" for size in sizes])


def test_a_command_fails_when_the_connection_closes_and_errors_leave_as_themselves():
    async def server(request):
        socket = await request.accept()
        await socket.get_message()
        await socket.aclose()

    async def client(connection):
        with pytest.raises(CdpError, match="gone"):
            await connection.call(raw("Any.thing"), timeout=60)
        raise LookupError("from the body")

    assert str(converse(server, client)) == "from the body"
