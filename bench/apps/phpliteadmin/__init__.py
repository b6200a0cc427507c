"""phpLiteAdmin: one PHP page that edits a database. Truth is in that database."""

from bench.apps.install import from_debian, system_packages

_TABLES = {
    "plants": "name text not null unique, bed text not null, height integer check (height >= 0)",
    "growers": "name text not null unique check (name <> ''), email text not null check (email like '%@%')",
    "tools": "name text not null unique check (length(name) between 1 and 80), shed text not null",
}
PAGES = tuple(
    f"/phpliteadmin.php?table={table}&action={action}"
    for action in ("row_create", "row_view")
    for table in _TABLES
)
# Changes of the schema or of the file would take the other forms' tables away.
AVOID = r"\bcreate\b|drop|empty|rename|vacuum|_sql|view=|column_|index_|trigger_|help|database_"


def install(home):
    system_packages("php-cli", "php-sqlite3", "php-mbstring")
    from_debian(home, "phpliteadmin", "libjs-codemirror")
    (home / "root/usr/share/phpliteadmin/javascript").symlink_to("../javascript")
    (home / "root/etc/phpliteadmin.config.php").write_text(
        "<?php $password = 'right-password'; $directory = getenv('APP_DATA');"
    )


def start(app):
    for table, columns in _TABLES.items():
        app.sql(f"create table {table} ({columns})")
    app.start_php(app.home / "root/usr/share/phpliteadmin", APP_DATA=app.data)


def sign_in(app, page):
    app.goto("/phpliteadmin.php")
    page.fill("[name=password]", "right-password")
    page.click("[type=submit]")
    page.wait_for_selector("[name=logout]")
