"""A small stock list of our own on real Streamlit. Truth is in SQLite."""

import sqlite3
from contextlib import closing

from bench.apps.install import from_pypi

_SCHEMA = """
create table item (id integer primary key, name text unique, stock integer, for_sale integer default 0);
insert into item (name, stock) values ('Desk', 4), ('Chair', 9), ('Shelf', 0), ('Stool', 2);
"""


def install(home):
    from_pypi(home, "streamlit==1.69.0")


def start(app):
    with closing(sqlite3.connect(app.db)) as db:
        db.executescript(_SCHEMA)
    options = (
        "--server.address=127.0.0.1 --server.headless=true --server.fileWatcherType=none"
        " --browser.gatherUsageStats=false"
    )
    command = app.bin / "streamlit", "run", app.source / "stockroom.py", f"--server.port={app.port}"
    app.start(*command, *options.split(), APP_DATA=app.data, HOME=app.data)


def drive(app, page):
    app.state = app.tables("item")

    def click(name, target, shows=None):
        with app.write(name, method="*"):
            page.click(target)
            if shows:
                page.wait_for_selector(shows)
            page.wait_for_selector("[data-test-script-state=notRunning]")

    def add(name, item, shows):
        page.fill("input[aria-label=Name]", item)
        click(name, "button:has-text('Add item')", shows)

    with app.no_write("open", method="*"):
        app.goto("/")
        page.wait_for_selector("text=Out of stock")

    add("add-without-name", "", "text=Please give")
    add("add", "Lamp", "text=Added Lamp")
    add("add-duplicate", "Desk", "text=already on the list")
    click("restock", ".st-key-restock-1 button", "text=Desk: 14")
    click("tick-for-sale", ".st-key-sale-1 label")
    click("delete", ".st-key-delete-4 button")

    with closing(sqlite3.connect(app.db)) as importer:
        importer.execute("begin immediate")  # a long import holds the write lock
        click("restock-database-locked", ".st-key-restock-2 button", "text=database is locked")

    app.goto("/")
    page.fill("input[aria-label=Search]", "chair")
    with app.no_write("search", method="*"):
        page.keyboard.press("Enter")
        page.wait_for_selector("text=Desk: 14", state="detached")

    app.idle("idle")
