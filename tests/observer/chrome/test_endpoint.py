import json
import os
import socket
import subprocess

import pytest
import trio

from tests.support.commands import free_port, wait_until
from tests.support.relay import Relay
from truefact.chrome.commands import raw
from truefact.chrome.connection import open_connection
from truefact.chrome.endpoint import Endpoint, NoBrowser, is_listening
from truefact.chrome.find import find_browser
from truefact.watch.locate import locator


def product(url):
    async def ask():
        async with open_connection(locator(cdp_url=url)().url) as connection:
            return (await connection.call(raw("Browser.getVersion")))["product"]

    return trio.run(ask)


def resolve(monkeypatch, name):
    real = socket.getaddrinfo
    monkeypatch.setattr(
        socket,
        "getaddrinfo",
        lambda host, *rest, **more: real(host.replace(name, "127.0.0.1"), *rest, **more),
    )


def test_a_containers_name_reaches_a_chrome_that_refuses_names(chrome, monkeypatch):
    resolve(monkeypatch, "chrome")
    assert "Chrome/" in product(f"http://chrome:{chrome.port}")
    assert "Chrome/" in product(chrome.url.replace("127.0.0.1", "chrome"))


def test_localhost_reaches_a_chrome_on_the_other_loopback(chrome, monkeypatch):
    try:
        relay = Relay(chrome.port, host="::1")
    except OSError:
        pytest.skip("no IPv6 loopback")
    resolve(monkeypatch, "localhost")
    with relay:
        assert "Chrome/" in product(f"http://localhost:{relay.port}")


@pytest.mark.browser
def test_the_inspect_toggle_is_found_by_its_port_alone(tmp_path):
    port, active = free_port(), tmp_path / "DevToolsActivePort"
    toggle = {"devtools": {"remote_debugging": {"user-enabled": True}}}
    (tmp_path / "Local State").write_text(json.dumps(toggle))
    active.write_text(f"{port}\n/")  # Chrome takes the port that it had last.
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", f"--user-data-dir={tmp_path}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    with subprocess.Popen([find_browser(), *flags, "about:blank"], stderr=subprocess.DEVNULL) as browser:
        try:
            wait_until(lambda: is_listening(port) and "devtools" in active.read_text())
            active.unlink()
            expected = Endpoint(f"ws://127.0.0.1:{port}/devtools/browser", needs_approval=True)
            for way in {"port": port}, {"cdp_url": f"http://localhost:{port}"}, {"cdp_url": expected.url}:
                assert locator(**way)() == expected
            with pytest.raises(NoBrowser) as refusal:
                locator(user_data_dir=tmp_path)()
            assert "give --port" in refusal.value.fix
        finally:
            browser.terminate()
