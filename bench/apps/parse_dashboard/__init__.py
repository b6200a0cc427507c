"""Parse Dashboard, over Parse Server on PostgreSQL. Truth is in that database."""

import json
from functools import partial

from bench.apps.harness import HOST, free_port
from bench.apps.install import from_npm
from bench.apps.pgadmin import postgres

PAGES = ("/apps/Shop/browser/Book", "/apps/Shop/config")
AVOID = r"agent|push"
DROPS_ROOT = True

_CLOUD_CODE = """
Parse.Cloud.beforeSave('Book', ({ object }) => {
  if (object.get('stock') < 0) throw 'Stock cannot be negative.';
});
"""
_SCHEMA = {"className": "Book", "fields": {"title": {"type": "String"}, "stock": {"type": "Number"}}}
_BOOKS = """
create unique index on "Book" (title);
insert into "Book" ("objectId", "createdAt", "updatedAt", title, stock) values
    ('a', now(), now(), 'Dune', 11), ('b', now(), now(), 'Emma', 12),
    ('c', now(), now(), 'Ulysses', 13), ('d', now(), now(), 'Beloved', 14);
analyze;
"""


def install(home):
    from_npm(home, "parse-dashboard@9.2.0", "parse-server@9.10.0")
    postgres.create(home)
    # No setting turns off its look-up of the latest release.
    server = home / "node_modules/parse-dashboard/Parse-Dashboard/app.js"
    before, _, after = server.read_text().partition("getNewFeaturesInLatestVersion().catch(() => {})")
    assert after, "the update check has moved"
    server.write_text(before + after)


def start(app):
    postgres.serve(app)
    port, programs = free_port(), app.home / "node_modules/.bin"
    keys = {"appId": "shop", "masterKey": "test-only", "serverURL": f"http://{HOST}:{port}/parse"}
    server = {
        **keys,
        "host": HOST,
        "port": port,
        "databaseURI": postgres.address(app),
        "cloud": str(app.data / "cloud.js"),
        "schema": {"definitions": [_SCHEMA]},
    }
    dashboard = {"apps": [{**keys, "appName": "Shop"}]}
    (app.data / "cloud.js").write_text(_CLOUD_CODE)
    (app.data / "server.json").write_text(json.dumps(server))
    (app.data / "dashboard.json").write_text(json.dumps(dashboard))
    app.start(programs / "parse-server", app.data / "server.json", port=port)
    app.start(programs / "parse-dashboard", "--config", "dashboard.json", "--host", HOST, "--port", app.port)
    postgres.sql(app, _BOOKS)


def stored(app):
    return postgres.dump(app)


def drive(app, page):
    sql = partial(postgres.sql, app)
    app.state = lambda: sql('select * from "Book" order by 1; select * from "_SCHEMA" order by 1')

    def edit(name, old, new):
        page.dblclick(f"span:text-is('{old}')")
        page.fill("input:focus, textarea:focus", new)
        with app.write(name, "/classes/Book/"):
            page.keyboard.press("Enter")

    with app.no_write("open-class", method="*"):
        app.goto("/apps/Shop/browser/Book")
        page.wait_for_selector("text=Dune")

    edit("edit-cell", "Dune", "Dune Messiah")
    edit("edit-cell-refused-by-trigger", "11", "-1")
    edit("edit-cell-duplicate", "Emma", "Ulysses")
    sql("""delete from "Book" where title = 'Beloved'""")  # a colleague got there first
    edit("edit-cell-row-gone", "Beloved", "Jazz")

    with app.no_write("refresh", method="*"):
        page.click("text='Refresh'")

    def add_column(name, column, meanwhile=lambda: None):
        page.get_by_role("button", name="Add a new column").click()
        page.get_by_placeholder("Give it a good name").fill(column)
        meanwhile()
        with app.write(name, "/schemas/Book"):
            page.get_by_role("button", name="Add", exact=True).click()

    def read_only():
        sql("alter system set default_transaction_read_only = on")
        sql("select pg_reload_conf()")

    add_column("add-column", "author")
    page.click("text=Create a class")
    page.get_by_placeholder("Give it a good name").fill("Shelf")
    with app.write("create-class", "/schemas/Shelf"):
        page.get_by_role("button", name="Create", exact=True).click()

    app.goto("/apps/Shop/browser/Book")
    add_column("add-column-database-read-only", "year", read_only)
