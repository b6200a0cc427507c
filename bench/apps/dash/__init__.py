"""A stock list of our own, on Dash. Truth is in SQLite."""

import sqlite3
from contextlib import closing

from bench.apps.install import from_pypi

_SCHEMA = """
create table item (name text primary key, stock integer);
insert into item values ('Chair', 4), ('Desk', 2), ('Shelf', 1);
"""


def install(home):
    from_pypi(home, "dash==4.5.2")
    with closing(sqlite3.connect(home / "seed/db.sqlite3")) as db:
        db.executescript(_SCHEMA)


def start(app):
    app.start_python("python", "-m", "stockroom", app.port)


def drive(app, page):
    app.state = app.tables("item")

    def press(name, button):
        with app.write(name, method="*"):
            page.click(button)

    def set_stock(name, item, stock):
        page.click(f"#chosen >> text={item}")
        page.get_by_placeholder("In stock").fill(stock)
        page.keyboard.press("Tab")
        press(name, "#save")

    with app.no_write("page-load", method="*"):
        app.goto("/")
        page.wait_for_selector("#items >> text=Chair")

    page.get_by_placeholder("Name").fill("Lamp")
    press("add", "#add")
    press("add-duplicate", "#add")

    set_stock("set-stock", "Chair", "7")
    set_stock("set-stock-negative", "Chair", "-7")
    app.sql("delete from item where name = 'Desk'")  # a colleague got there first
    set_stock("set-stock-row-gone", "Desk", "3")

    page.click("#chosen >> text=Shelf")
    press("delete", "#delete")

    page.get_by_placeholder("Name").fill("Rug")
    with closing(sqlite3.connect(app.db)) as importer:
        importer.execute("begin immediate")
        press("add-database-locked", "#add")

    page.get_by_placeholder("Search").fill("sofa")
    with app.no_write("search", method="*"):
        page.keyboard.press("Enter")
        page.wait_for_selector("text=No items found")

    page.click("text=Auto-refresh")
    with app.no_write("idle", method="*"):
        page.wait_for_timeout(2000)
