import json
import os
import shutil
import socket
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.support.commands import free_port, wait_until

SETTINGS = {
    "general": {"debug": False, "instance_name": "test"},
    "brand": dict.fromkeys(
        ("git_url", "git_branch", "issue_url", "docs_url", "public_instances", "wiki_url", "twitter_url"), ""
    ),
    "search": {
        "safe_search": 0,
        "autocomplete": "",
        "default_lang": "",
        "ban_time_on_fail": 0,
        "max_ban_time_on_fail": 0,
    },
    "ui": {
        "static_path": "/usr/share/python3-searx/static",
        "templates_path": "/usr/share/python3-searx/templates",
        "default_theme": "oscar",
        "default_locale": "",
        "autofocus": True,
        "archive_today": False,
    },
    "outgoing": {"request_timeout": 30.0, "useragent_suffix": ""},
    "locales": {"en": "English"},
    "doi_resolvers": {"none": "http://127.0.0.1/"},
    "default_doi_resolver": "none",
}
PAGES = [
    ("https://tea.example/green", "Green tea & you", "Brew green tea at 80 °C."),
    ("https://tea.example/black", "Black tea", "Brew black tea at 95 °C."),
    ("https://tea.example/cups", "Cups", "Porcelain."),
]


@pytest.fixture
def searx(tmp_path):
    """Debian's searx, with one offline engine over a SQLite file."""
    if not shutil.which("searx-run"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs searx-run: apt-get install searx")
    with closing(sqlite3.connect(tmp_path / "pages.db")) as database, database:
        database.execute("create table pages (url, title, content)")
        database.executemany("insert into pages values (?, ?, ?)", PAGES)
    port = free_port()
    server = {
        "port": port,
        "bind_address": "127.0.0.1",
        "secret_key": "test",
        "base_url": False,
        "image_proxy": False,
    }
    engine = {
        "name": "pages",
        "shortcut": "p",
        "engine": "sqlite",
        "database": str(tmp_path / "pages.db"),
        "query_str": "select * from pages where instr(content, :query)",
    }
    settings = tmp_path / "settings.yml"
    settings.write_text(json.dumps({**SETTINGS, "server": server, "engines": [engine]}))
    process = subprocess.Popen(["searx-run"], env={**os.environ, "SEARX_SETTINGS_PATH": str(settings)})

    def listening():
        assert process.poll() is None, "searx ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_until(listening, "searx")
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


def test_searx_gives_structured_results(run, searx):
    found = json.loads(run("search", "tea", "at", "--searxng", searx, "--json").stdout)
    assert sorted((each["url"], each["title"], each["snippet"]) for each in found["results"]) == sorted(
        PAGES[:2]
    )
    assert [each["rank"] for each in found["results"]] == [1, 2]
    assert run("search", "Porcelain", TRUEFACT_SEARXNG=searx + "/search").stdout.split() == [
        "1.",
        "Cups",
        PAGES[2][0],
        "Porcelain.",
    ]
    assert "nothing was found" in run("search", "coffee", "--searxng", searx).stderr


def test_brave_gets_the_key_in_a_header_and_its_results_lose_their_markup(run, web):
    result = {"title": "Tea", "url": "https://tea.example/", "description": "<strong>Tea</strong> &amp; cups"}
    url = web.page("/v1", json.dumps({"web": {"results": [result]}}), content_type="application/json")
    done = run("search", "tea & cups", "--limit", 1, "--json", BRAVE_API_KEY="k1", TRUEFACT_BRAVE_URL=url)
    assert json.loads(done.stdout)["results"] == [
        {"rank": 1, "title": "Tea", "url": result["url"], "snippet": "Tea & cups"}
    ]
    ((path, headers),) = web.requests
    assert (path, headers["x-subscription-token"]) == ("/v1?q=tea+%26+cups&count=1", "k1")


def test_the_brave_key_follows_no_redirect(run, web):
    done = run(
        "search", "tea", BRAVE_API_KEY="k1", TRUEFACT_BRAVE_URL=web.page("/v1", status=302, location="/else")
    )
    assert (done.exit_code, len(web.requests)) == (2, 1)


@pytest.mark.parametrize(
    ("page", "refusal"),
    [
        ({"status": 403}, "search.formats"),
        ({"status": 429}, "wait and try again"),
        ({"body": "<html>"}, "did not answer with JSON"),
        ({"body": '{"results": 1}'}, "without a list of results"),
        ({"body": '{"results": [], "unresponsive_engines": [["a", "timeout"]]}'}, "its engines failed"),
    ],
)
def test_a_failed_search_is_not_an_empty_one(run, web, page, refusal):
    web.page("/search", **page)
    done = run("search", "tea", "--searxng", web.url)
    assert (done.exit_code, refusal in done.stderr) == (2, True)


def test_with_no_provider_it_says_how_to_name_one(run):
    done = run("search", "tea", BRAVE_API_KEY=None, TRUEFACT_SEARXNG=None)
    assert (done.exit_code, "--searxng URL" in done.stderr) == (2, True)
