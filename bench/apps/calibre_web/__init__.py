"""Calibre-Web, on a library of three books. Truth is in its two SQLite files."""

import sqlite3
from contextlib import closing
from pathlib import Path

from bench.apps.install import from_pypi, run

PAGES = ("/shelf/create", "/admin/book/2", "/admin/user/new", "/me")
AVOID = r"metadata|update|config|mailsettings|scheduled|reconnect|kobo|convert|/read/"


def install(home):
    from_pypi(home, "calibreweb==0.6.27")
    seed = home / "seed"
    script = Path(__file__).with_name("library.py")
    run(home / "venv/bin/python", script, seed / "library", CALIBRE_DBPATH=seed, HOME=seed)
    run(home / "venv/bin/cps", "-s", "admin:Right-password-1", CALIBRE_DBPATH=seed, HOME=seed)


def start(app):
    app.db = app.data / "app.db"
    library = app.data / "library"
    app.sql("update settings set config_calibre_dir = ?, config_port = ?", str(library), app.port)
    app.start(app.bin / "cps", "-i", "127.0.0.1", CALIBRE_DBPATH=app.data, HOME=app.data)


def _log_in(page, password):
    page.fill("#username", "admin")
    page.fill("#password", password)
    page.click("[name=submit]")


def sign_in(app, page):
    app.goto("/login")
    _log_in(page, "Right-password-1")


def drive(app, page):
    def books():
        with closing(sqlite3.connect(app.data / "library/metadata.db", timeout=10)) as db:
            return db.execute(
                "select title, text from books left join comments on book = books.id"
            ).fetchall()

    own = app.tables("shelf", "book_shelf_link", "book_read_link", "user")
    app.state = lambda: (own(), books())

    app.goto("/login")
    app.sign_in_cases(_log_in, "Right-password-1", "/login", app.changes("select id from user_session"))

    page.fill("#query", "dune")
    with app.no_write("search", method="*"):
        page.click("#query_submit")

    for name in "create-shelf", "create-shelf-duplicate":
        app.goto("/shelf/create")
        page.fill("#title", "Holiday")
        with app.write(name, "/shelf/create"):
            page.click("#submit")

    app.goto("/book/1")
    with app.write("mark-as-read", "/toggleread/"):
        page.click("#have_read_cb")

    app.goto("/admin/book/2")
    page.fill("#title", "Persuasion")
    with app.write("edit-book", "/admin/book/2"):
        page.click("#submit")

    app.goto("/me")
    page.fill("#password", "short")
    with app.write("change-password-too-weak", "/me"):
        page.click("#user_submit")

    app.goto("/advsearch")
    page.fill("#title", "no such book")
    with app.no_write("advanced-search", "/advsearch"):
        page.click("#adv_submit")

    app.goto("/book/3")
    app.sql("delete from shelf")  # removed on another device
    page.click("#add-to-shelf")
    with app.write("add-to-shelf-gone", "/shelf/add/"):
        page.click("#add-to-shelves >> text=Holiday")

    app.goto("/admin/book/3")
    page.fill("#title", "Dubliners")
    app.drop_cookies()
    with app.write("edit-book-session-expired", "/admin/book/3"):
        page.click("#submit")
