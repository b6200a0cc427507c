"""Adminer in Russian, on an SQLite file: bare PHP forms that post to themselves. Truth is that file."""

import shutil
import sqlite3
from contextlib import closing

from bench.apps.install import from_debian, system_packages

_INDEX = """<?php
$_COOKIE['adminer_lang'] = 'ru'; $_COOKIE['adminer_version'] = '0';
function adminer_object() {
    class Demo extends Adminer {
        function credentials() { return array('', '', ''); }
        function login($login, $password) { return $password === 'right-password'; }
    }
    return new Demo;
}
chdir(__DIR__);
include './stock.php';
"""
_SCHEMA = """
create table book (id integer primary key, title text unique not null, stock integer check (stock >= 0));
insert into book values (1, 'Dune', 1), (2, 'Emma', 2), (3, 'Ulysses', 3);
"""


def install(home):
    system_packages("php-cli", "php-sqlite3")
    from_debian(home, "adminer")
    pages = home / "root/usr/share/adminer/adminer"
    shutil.move(pages / "index.php", pages / "stock.php")
    (pages / "index.php").write_text(_INDEX)
    with closing(sqlite3.connect(home / "seed/shop.db")) as db:
        db.executescript(_SCHEMA)


def start(app):
    app.db = app.data / "shop.db"
    app.start_php(app.home / "root/usr/share/adminer", f"sys_temp_dir={app.data}")


def _base(app):
    return f"/adminer/?sqlite=&username=&db={app.db}"


def sign_in(app, page):
    app.goto(_base(app))
    page.fill("[name='auth[password]']", "right-password")
    page.click("#content [type=submit]")


def drive(app, page):
    app.state = app.tables("book", "sqlite_master")

    def save_row(name, query, meanwhile=lambda: None, button="[type=submit] >> nth=0", **fields):
        app.goto(f"{_base(app)}&edit=book{query}")
        for field, value in fields.items():
            page.fill(f"[name='fields[{field}]']", value)
        meanwhile()
        with app.write(name, "edit=book"):
            page.click(f"#form {button}")

    # It stores any password and checks it on each request, so signing in has no truth to read.
    sign_in(app, page)

    save_row("insert", "", title="Ошибка", stock="1")
    save_row("insert-duplicate", "", title="Dune", stock="1")
    save_row("update", "&where[id]=1", stock="5")
    save_row("update-breaks-constraint", "&where[id]=1", stock="-5")
    save_row("save-and-continue", "&where[id]=1", button="[name=insert]", stock="6")
    save_row("delete", "&where[id]=2", button="[name=delete]")

    for name, case, query in (
        ("sql-select", app.no_write, "select * from book"),
        ("sql-update", app.write, "update book set stock = 9"),
        ("sql-bad-column", app.write, "update book set price = 9"),
    ):
        app.goto(f"{_base(app)}&sql={query}")
        with case(name, "sql="):
            page.click("#form [type=submit] >> nth=0")

    def stale_token():
        page.eval_on_selector("#form [name=token]", "field => field.value = '1:1'")

    save_row("csrf-mismatch", "", stale_token, title="Stale", stock="1")
    save_row("session-expired", "", app.drop_cookies, title="Late", stock="1")
