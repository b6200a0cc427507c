"""Reaching the browser that people really have."""

import json
import os
import signal
import socket
import sys

import pytest

from tests.support.commands import free_port, truefact
from tests.support.pages import api, send
from tests.support.relay import Relay
from truefact.chrome.find import find_browser
from truefact.chrome.launch import launch_chrome

AGENT = """
import os, sys
from playwright.sync_api import sync_playwright
browser_path, url, status = sys.argv[1:]
print("agent read", input(), os.environ.get("TRUEFACT_SIGNING_KEY"), flush=True)
with sync_playwright() as playwright:
    for number, flags in enumerate([[], ["--remote-debugging-port=0"]]):
        browser = playwright.chromium.launch(executable_path=browser_path, args=flags)
        page = browser.new_page()
        page.goto(url)
        page.evaluate(f"fetch('/api/agent{number}', {{method: 'POST'}}).then(reply => reply.text())")
        browser.close()
sys.exit(int(status))
"""


def test_a_command_runs_as_it_is_and_each_of_its_browsers_is_watched(spawn_watch, site, tmp_path):
    truefact("keygen", tmp_path / "key")
    command = (sys.executable, "-c", AGENT, find_browser(), site.url, 7)
    watch = spawn_watch("--", *command, stdin=-1, env={"TRUEFACT_SIGNING_KEY": "key"})
    watch.process.stdin.write("go\n")
    watch.process.stdin.flush()
    assert watch.wait() == 7
    assert [each["action"] for each in watch.records("write")] == ["POST /api/agent0", "POST /api/agent1"]
    assert watch.out == "agent read go None\n" and "Run landed" in watch.err
    assert truefact("assert", watch.log, "--strict", "--pubkey", tmp_path / "key.pub").returncode == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signals_reach_the_command_and_its_end_ends_the_watch(spawn_watch, number):
    script = f"import signal, sys; signal.signal({number}, lambda *_: sys.exit(5))"
    script += "; print('up', flush=True); signal.pause()"
    watch = spawn_watch("--", sys.executable, "-c", script)
    watch.until(lambda: "up" in watch.out)
    assert watch.stop(number) == 5
    assert [each.get("reason", each["kind"]) for each in watch.records()] == ["run", "no-browser", "seal"]
    assert 'Browser("chromium")' in watch.err


def test_launch_starts_a_visible_browser_on_the_port_and_ends_it(spawn_watch, driver, site, tmp_path):
    # No screen is needed: the stand-in adds --headless, after noting the flags that it was given.
    stand_in = tmp_path / "chrome"
    stand_in.write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/flags\nexec {find_browser()} --headless "$@"\n')
    stand_in.chmod(0o755)
    port = free_port()
    watch = spawn_watch("--launch", "--port", port, env={"TRUEFACT_CHROME": str(stand_in)}).attached()
    page = driver.connect_over_cdp(f"http://127.0.0.1:{port}").contexts[0].pages[0]
    page.goto(site.url)
    send(page, api("by-hand"))
    assert watch.verdicts() == [("POST /api/by-hand", "landed", "accepted")]
    flags = (tmp_path / "flags").read_text()
    assert "--headless" not in flags and "--user-data-dir=" in flags
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


@pytest.mark.parametrize("scheme", ["http", "ws"])
def test_a_cdp_urls_secrets_reach_the_browser_and_nothing_else(spawn_watch, chrome, page, scheme):
    with Relay(chrome.port) as relay:
        path = chrome.url.split(str(chrome.port))[1] if scheme == "ws" else ""
        watch = spawn_watch("--cdp-url", f"{scheme}://me:plainword@127.0.0.1:{relay.port}{path}?k=otherword")
        watch.attached()
        send(page, api("hosted"))
        assert watch.verdicts() == [("POST /api/hosted", "landed", "accepted")]
    assert all(b"k=otherword" in request and b"Basic " in request for request in relay.requests)
    said = watch.log.read_text() + watch.out + watch.err
    assert "plainword" not in said and "otherword" not in said


def test_a_profile_folder_leads_to_its_browser_even_behind_the_inspect_toggle(spawn_watch, chrome, tmp_path):
    assert spawn_watch("--user-data-dir", chrome.profile).attached().stop() == 0
    with Relay(chrome.port, websocket_only=True) as relay:
        path = (chrome.profile / "DevToolsActivePort").read_text().split()[1]
        (tmp_path / "DevToolsActivePort").write_text(f"{relay.port}\n{path}")
        watch = spawn_watch("--user-data-dir", tmp_path, "--follow").attached()
        assert "Click Allow" in watch.err
        relay.refusing = True
        relay.cut()
        watch.until(lambda: "not approved" in watch.err)
        assert watch.stop() == 0
    assert sum(b"websocket" in request.lower() for request in relay.requests) == 2


def test_follow_waits_for_a_browser_and_records_each_absence(spawn_watch, driver, site):
    port = free_port()
    watch = spawn_watch("--port", port, "--follow")
    watch.until(lambda: "waiting for a browser" in watch.err)
    for number in range(2):
        with launch_chrome(port=port) as chrome:
            watch.attached(times=number + 1)
            page = driver.connect_over_cdp(chrome.url).contexts[0].new_page()
            page.goto(site.url)
            send(page, api(f"life{number}"))
            watch.write(f"/life{number}")
    watch.until(lambda: watch.err.count("come back") == 2)
    assert watch.stop() == 0
    assert [each["kind"] for each in watch.records()] == ["run", "write", "gap", "write", "gap", "seal"]


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.parametrize(
    "host",
    ["127.0.0.1", pytest.param("::1", marks=pytest.mark.skipif(not has_ipv6(), reason="no IPv6 loopback"))],
)
def test_either_loopback_works_and_no_proxy_captures_it(spawn_watch, chrome, site, host):
    proxies = dict.fromkeys(("http_proxy", "HTTP_PROXY", "https_proxy", "ALL_PROXY"), site.url)
    with Relay(chrome.port, host=host) as relay:
        watch = spawn_watch("--port", relay.port, env={**proxies, "no_proxy": "", "NO_PROXY": ""})
        assert watch.attached().stop() == 0
    assert site.received == []


def test_an_empty_port_lists_the_browsers_that_could_be_watched(chrome, tmp_path):
    refused = truefact("watch", "--port", free_port(), "--jsonl", tmp_path / "run.jsonl")
    assert refused.returncode == 2 and os.listdir(tmp_path) == []
    assert f"truefact watch --port {chrome.port}" in refused.stderr and "--user-data-dir" in refused.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--port {site}", "not Chrome's debugging port"),
        ("--cdp-url ws://127.0.0.1:{site}/x", "refused with HTTP 404"),
        ("--cdp-url ftp://x", "not an http(s) or ws(s) URL"),
        ("--user-data-dir .", "no Chrome with remote debugging"),
        ("--port {chrome} --api-origins https://a.test/path", "is not an origin"),
        ("--port {chrome} --signing-key missing.pem", "cannot read the signing key"),
        ("--port {chrome} --signing-key notes.txt", "not an ed25519 private key"),
        ("--port {chrome} --jsonl notes.txt", "something other than a TrueFact log"),
        ("--port {chrome} --jsonl nowhere/run.jsonl", "cannot write the log"),
        ("--port {chrome} --redact-field /(/", "not a valid regular expression"),
        ("--port {chrome} --actor nobody", "not key=value"),
        ("--port {chrome} --config notes.txt", "not valid TOML"),
        ("--port {chrome} --launch", "is in use"),
        ("--port {chrome} -- true", "cannot be used together"),
        ("-- no-such-program", "cannot run no-such-program"),
    ],
)
def test_bad_input_is_exit_2_with_its_cause_and_no_file_touched(chrome, site, tmp_path, arguments, cause):
    (tmp_path / "notes.txt").write_text("my notes\n")
    words = arguments.format(site=site.server_port, chrome=chrome.port).split()
    refused = truefact("watch", "--jsonl", "run.jsonl", *words, cwd=tmp_path)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert cause in refused.stderr and "Traceback" not in refused.stderr and "watching" not in refused.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"notes.txt": "my notes\n"}


def test_doctor_passes_a_sound_setup_and_gives_the_fix_for_each_fault(chrome, tmp_path):
    sound = truefact("doctor", "--port", chrome.port, "--jsonl", tmp_path / "run.jsonl")
    assert (sound.returncode, os.listdir(tmp_path)) == (0, []) and "Chrome/" in sound.stdout
    arguments = ("--port", free_port(), "--jsonl", tmp_path, "--signing-key", "missing.pem", "--json")
    broken = truefact("doctor", *arguments, env={"TRUEFACT_CHROME": "no-such-browser"})
    failed = {each["name"]: each["fix"] for each in json.loads(broken.stdout)["checks"] if each["fix"]}
    assert (broken.returncode, set(failed)) == (1, {"browser", "port", "version", "key", "log"})


def test_options_stand_in_the_config_file_and_flags_win(spawn_watch, chrome, page, tmp_path):
    config = f'port = {chrome.port}\nstrict = true\nactor = {{ agent = "a" }}\n'
    config += '[[rule]]\nurl = "/api/draft"\nignore = true\n'
    (tmp_path / "truefact.toml").write_text(config, encoding="utf-16", newline="\r\n")
    watch = spawn_watch("--actor", "agent=b").attached()
    send(page, api("draft"))
    assert watch.stop() == 1
    assert (watch.records()[0]["actor"], watch.records()[-1]["excluded"]) == ({"agent": "b"}, {"ignored": 1})
    (tmp_path / "typo.toml").write_text("api-origin = []")
    assert "Did you mean 'api-origins'" in truefact("watch", "--config", tmp_path / "typo.toml").stderr
