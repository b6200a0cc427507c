"""A small app of our own on Gradio: every event is a queued POST, and its outcome comes on an event stream.

Truth is in SQLite.
"""

import sqlite3
from contextlib import closing

from bench.apps.install import from_pypi

_SCHEMA = """
create table ticket (title unique, state); create table attachment (body); create table login (name);
insert into ticket values ('Printer jam', 'open'), ('Lost badge', 'open');
"""


def install(home):
    from_pypi(home, "--compile-bytecode", "gradio==6.31.0")
    with closing(sqlite3.connect(home / "seed/db.sqlite3")) as db:
        db.executescript(_SCHEMA)


def start(app):
    offline = {"GRADIO_ANALYTICS_ENABLED": False, "HF_HUB_OFFLINE": 1}
    desk = app.bin / "python", app.source / "desk.py", app.port
    app.start(*desk, GRADIO_TEMP_DIR=app.data / "uploads", **offline)


def _log_in(page, password):
    page.get_by_label("username").fill("alice")
    page.get_by_label("password").fill(password)
    page.get_by_role("button", name="Login").click()


def sign_in(app, page):
    app.goto("/")
    _log_in(page, "right-password")
    page.get_by_text("Printer jam").wait_for()


def drive(app, page):
    app.state = app.tables("ticket", "attachment")

    def press(name, button, title):
        page.get_by_label("Title").fill(title)
        with app.write(name, "/queue/join"):
            page.get_by_role("button", name=button, exact=True).click()
            page.wait_for_timeout(3000)  # the outcome comes after the reply

    def login(name, password):
        with app.write(name, "/login", app.changes("select * from login"), signs_in=True):
            _log_in(page, password)

    with app.no_write("visit-signed-out", sends=False):
        app.goto("/")
        page.get_by_label("username").wait_for()
    login("login", "right-password")
    page.get_by_text("Printer jam").wait_for()
    with app.no_write("open-app", "/queue/join"):
        page.reload()
        page.get_by_text("Printer jam").wait_for()
    with app.no_write("search-then-idle", "/queue/join"):
        page.get_by_role("tab", name="Search").click()
        page.get_by_label("Query").fill("badge")
        page.keyboard.press("Enter")
        page.wait_for_timeout(10_000)

    page.get_by_role("tab", name="Tickets").click()
    press("add", "Add", "New chair")
    press("add-text-says-error", "Add", "Error: upload failed")
    press("resolve", "Resolve", "Printer jam")
    with app.write("attach-file", "/gradio_api/"):
        file = {"name": "a.txt", "mimeType": "text/plain", "buffer": b"hello"}
        page.locator("input[type=file]").set_input_files(file)
        page.get_by_text("Attached.").wait_for()

    press("add-too-short", "Add", "x")
    press("add-duplicate", "Add", "New chair")
    app.sql("delete from ticket where title = 'Lost badge'")  # a colleague got there first
    press("resolve-already-deleted", "Resolve", "Lost badge")
    app.drop_cookies()
    press("add-session-expired", "Add", "Long lunch")
    app.goto("/")
    login("login-wrong-password", "nope")
