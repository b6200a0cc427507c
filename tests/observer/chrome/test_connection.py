"""The transport, against a real WebSocket server that frames its messages in every legal way."""

import json
import ssl
import subprocess

import pytest
import trio
import trio_websocket
from wsproto.events import TextMessage

from truefact.chrome.commands import raw
from truefact.chrome.connection import CdpError, open_connection
from truefact.chrome.wire import UNREADABLE


def converse(server, client, tls=None):
    async def main():
        async with trio.open_nursery() as nursery:
            listening = await nursery.start(trio_websocket.serve_websocket, server, "127.0.0.1", 0, tls)
            try:
                async with open_connection(
                    f"{'wss' if tls else 'ws'}://127.0.0.1:{listening.port}/"
                ) as connection:
                    return await client(connection)
            except LookupError as error:
                return error
            finally:
                nursery.cancel_scope.cancel()

    return trio.run(main)


def event(size):
    return json.dumps({"method": f"E.size{size}", "params": {"pad": "x" * size, "lone": "\ud83d"}})


@pytest.fixture
def tls(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


@pytest.mark.parametrize(("split_at", "is_secure"), [(None, False), (2, False), (4, True)])
def test_messages_arrive_whole_and_in_order_however_they_are_framed(split_at, is_secure, tls):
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
        await socket.send_message('{"method": "Cut.short"')
        await socket.send_message(json.dumps({"id": asked["id"], "result": {"done": True}}))
        await trio.sleep_forever()

    async def client(connection):
        heard = []
        connection.listeners.append(lambda method, *_: heard.append(method))
        return await connection.call(raw("Any.thing", pad="x" * 900_000), timeout=60), heard

    expected = [*(f"E.size{size}" for size in sizes), UNREADABLE]
    assert converse(server, client, tls if is_secure else None) == ({"done": True}, expected)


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
