"""Datasette: its own dialogs for rows, and a stored write query. Truth is in SQLite."""

import json
import re
import sqlite3
from contextlib import closing

from bench.apps.install import from_pypi

PAGES = ("/db/plant", "/db/rename", "/db")
AVOID = r"\.json|\.csv"
_SCHEMA = """
create table plant (id integer primary key, name text not null unique, height integer check (height > 0));
insert into plant (name, height) values ('Fern', 40), ('Ivy', 200), ('Moss', 2), ('Rose', 90);
"""
_RENAME = {"sql": "update plant set name = :name where id = :id", "write": True}


def install(home):
    from_pypi(home, "datasette==1.0a41")


def start(app):
    with closing(sqlite3.connect(app.db)) as db:
        db.executescript(_SCHEMA)
    config = app.data / "datasette.json"
    config.write_text(json.dumps({"databases": {"db": {"queries": {"rename": _RENAME}}}}))
    app.start(app.bin / "datasette", app.db, "--root", "-c", config, "-p", app.port, PYTHONUNBUFFERED=1)


def sign_in(app, page):
    page.goto(re.findall(rf"{app.url}/-/auth-token\S+", (app.home / "server.log").read_text())[-1])


def drive(app, page):
    app.state = app.tables("plant")
    sign_in(app, page)
    dialog = page.get_by_role("dialog")

    def save(case, opener, button, meanwhile=lambda: None, **fields):
        app.goto("/db/plant")
        page.get_by_role("button", name=opener).click()
        for field, value in fields.items():
            dialog.get_by_role("textbox", name=field).fill(value)
        meanwhile()
        with app.write(case, method="*"):
            dialog.get_by_role("button", name=button).click()

    def rename(name, row, title):
        app.goto("/db/rename")
        page.fill("[name=id]", row)
        page.fill("[name=name]", title)
        with app.write(name, method="*"):
            page.get_by_role("button", name="Run SQL").click()

    with app.no_write("open-table", method="*"):
        app.goto("/db/plant")
    page.select_option("[name=_filter_column]", "name")
    page.fill("[name=_filter_value]", "Ivy")
    with app.no_write("filter", method="*"):
        page.get_by_role("button", name="Apply filters").click()

    save("insert", "Insert row", "Insert row", name="Oak", height="900")
    save("insert-duplicate", "Insert row", "Insert row", name="Fern", height="30")
    save("edit", "Edit row 1", "Save", height="45")
    save("delete", "Delete row 2", "Delete")
    save("edit-row-gone", "Edit row 3", "Save", lambda: app.sql("delete from plant where id = 3"), height="3")
    rename("stored-query", "4", "Wild rose")
    rename("stored-query-duplicate", "4", "Fern")
    save("session-expired", "Insert row", "Insert row", app.drop_cookies, name="Elm", height="700")
