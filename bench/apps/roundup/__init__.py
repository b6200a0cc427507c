"""Roundup's classic tracker: forms that carry their messages in the query string. Truth is in SQLite."""

import sqlite3
from contextlib import closing

from bench.apps.install import from_pypi, run

PAGES = ("/t/",)
STAYS_LOCKED = True  # After an error from SQLite it keeps the write lock, so the store must not refuse.


def install(home):
    from_pypi(home, "roundup==2.6.0")
    admin = home / "venv/bin/roundup-admin", "-i", home / "seed/tracker"
    settings = (
        "tracker_web=http://127.0.0.1/t/,mail_domain=example.test,mail_host=127.0.0.1,mail_debug=mail.log"
    )
    run(*admin, "install", "classic", "sqlite", settings + ",password_pbkdf2_default_rounds=1000")
    run(*admin, "initialise", "right-password")


def start(app):
    config = app.data / "tracker/config.ini"
    config.write_text(config.read_text().replace("http://127.0.0.1/t/", f"{app.url}/t/"))
    app.db = app.data / "tracker/db/db"
    app.start_python("python", app.source / "serve.py", app.port)


def _log_in(page, password):
    page.fill("[name=__login_name]", "admin")
    page.fill("[name=__login_password]", password)
    page.click("[type=submit][value=Login]")


def sign_in(app, page):
    app.goto("/t/")
    _log_in(page, "right-password")


def drive(app, page):
    app.state = app.tables("_issue", "_msg", "_keyword", "_user", "_query")

    def sessions():
        with closing(sqlite3.connect(app.data / "tracker/db/db-session")) as db:
            return db.execute("select count(*) from sessions").fetchone()[0] > 0

    app.goto("/t/")
    app.sign_in_cases(_log_in, "right-password", "/t/", sessions)

    for name, nosy in ("issue-unknown-user", "nobody"), ("create-issue", ""):
        app.goto("/t/issue?@template=item")
        page.fill("[name=title]", "Error: printer jams")
        page.select_option("[name=priority]", "3")
        page.fill("[name=nosy]", nosy)
        with app.write(name, "/t/issue"):
            page.click("[name=submit_button]")

    page.fill("[name='@note']", "Still jams.")
    with app.write("add-note", "/t/issue1"):
        page.click("[name=submit_button]")

    app.goto("/t/issue1")
    page.fill("[name=title]", "My title")
    page.wait_for_timeout(1100)  # it compares change times to the second
    run(app.bin / "roundup-admin", "-i", app.data / "tracker", "set", "issue1", "title=Their title")
    with app.write("edit-conflict", "/t/issue1"):
        page.click("[name=submit_button]")

    for name in "add-keyword", "add-keyword-duplicate":
        app.goto("/t/keyword?@template=item")
        page.fill("[name=name]", "hardware")
        with app.write(name, "/t/keyword"):
            page.click("[name=submit_button]")

    app.goto("/t/issue1")
    with app.write("remove-note", "/t/issue1", app.changes("select * from issue_messages")):
        page.click("table.messages [type=submit] >> nth=0")

    app.goto("/t/user1")
    page.fill("[name=password]", "new-password")
    page.fill("[name='@confirm@password']", "another-password")
    with app.write("passwords-differ", "/t/user1"):
        page.click("[name=submit_button]")

    app.goto("/t/user1")
    page.fill("[name=realname]", "Alice")
    with app.write("edit-profile", "/t/user1"):
        page.click("[name=submit_button]")

    app.goto("/t/issue1")
    page.fill("[name='@note']", "After a long lunch.")
    app.drop_cookies()
    with app.write("session-expired", "/t/issue1"):
        page.click("[name=submit_button]")
