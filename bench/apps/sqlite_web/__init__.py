"""sqlite-web: Flask forms over the rows of a database. Truth is in that database."""

from bench.apps.harness import HOST
from bench.apps.install import from_pypi

_TABLES = {
    "books": "title text not null unique, publisher text, stock integer check (stock >= 0)",
    "members": "name text not null unique, email text check (email like '%@%')",
    "shelves": "label text not null unique check (length(label) < 80), room text",
}
PAGES = tuple(f"/{table}/{page}/" for page in ("insert", "content") for table in _TABLES)
# Changes of the schema would take the other forms' tables away.
AVOID = r"drop|query|column|index|create.table"


def install(home):
    from_pypi(home, "sqlite-web==0.8.2")


def start(app):
    for table, columns in _TABLES.items():
        app.sql(f"create table {table} (id integer primary key, {columns})")
    app.start_python("sqlite_web", "--no-browser", "--host", HOST, "--port", app.port, app.db)
