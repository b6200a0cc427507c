"""pgAdmin in server mode, against a local PostgreSQL. Truth is in that database."""

import json

from bench.apps.install import from_pypi, run
from bench.apps.pgadmin import postgres

DROPS_ROOT = True


def install(home):
    from_pypi(home, "pgadmin4==9.18")
    postgres.create(home)
    (home / "config_local.py").write_text(
        "import os\n"
        "DATA_DIR = os.environ['APP_DATA']\n"
        "DEFAULT_SERVER_PORT = int(os.environ.get('APP_PORT', 0))\n"
        "UPGRADE_CHECK_ENABLED = SHOW_GRAVATAR_IMAGE = LLM_ENABLED = CHECK_SUPPORTED_BROWSER = False\n"
    )
    server = {"Name": "Shop", "Group": "Servers", "Host": "127.0.0.1", "Port": 1, "Username": "alice"}
    (home / "servers.json").write_text(
        json.dumps({"Servers": {"1": {**server, "MaintenanceDB": "postgres"}}})
    )
    env = {
        "APP_DATA": home / "seed",
        "PYTHONPATH": home,
        "PGADMIN_SETUP_EMAIL": "alice@example.com",
        "PGADMIN_SETUP_PASSWORD": "right-password",
    }
    for command in ("setup-db",), ("load-servers", home / "servers.json", "--user", "alice@example.com"):
        run(home / "venv/bin/pgadmin4-cli", *command, **env)


def start(app):
    postgres.serve(app)
    postgres.sql(
        app,
        "create table book (id int primary key, title text unique, stock int check (stock >= 0));"
        "insert into book values (1, 'Dune', 1), (2, 'Emma', 2); create role intern",
    )
    app.db = app.data / "pgadmin4.db"
    app.sql("update server set port = ?", app.db_port)
    app.start(app.bin / "pgadmin4", APP_DATA=app.data, APP_PORT=app.port, PYTHONPATH=app.home)


def stored(app):
    servers = app.tables("server", "servergroup", "user_preferences")
    return postgres.dump(app) + repr(servers()).encode()


def _node(page, name):
    return page.locator(f".file-name:text-is('{name}')")


def _button(page, text):
    return page.locator(f"button:visible:has-text('{text}')").last


def _log_in(app, page):
    app.goto("/login")
    page.fill("[name=email]", "alice@example.com")
    page.fill("[name=password]", "right-password")
    page.click("[name=internal_button]")
    _node(page, "Servers").wait_for()


def _connect(page):
    _node(page, "Servers").dblclick()  # its only server opens with it
    page.fill("input[type=password]:visible", postgres.PASSWORD)
    _button(page, "OK").click()


def sign_in(app, page):
    _log_in(app, page)
    _connect(page)
    _node(page, "Databases").wait_for()


def drive(app, page):
    app.state = lambda: postgres.sql(
        app, "select * from book order by id; select rolname from pg_roles order by 1"
    )

    def menu(name, *entries):
        _node(page, name).click(button="right")
        for entry in entries:
            page.click(f"[role=menuitem]:visible:has-text('{entry}')")

    def drop_role(name, role, meanwhile=lambda: None):
        menu(role, "Drop")
        _button(page, "Drop").wait_for()
        meanwhile()
        with app.write(name, "/role/obj/", method="DELETE"):
            _button(page, "Drop").click()

    tool = page.frame_locator("iframe")

    def execute(case, query, outcome):
        tool.locator(".cm-content").first.fill(query)
        with case:
            tool.get_by_role("button", name="Execute script").click()
            tool.get_by_text(outcome).locator("visible=true").first.wait_for()

    def edit_cell(name, old, new):
        tool.get_by_role("gridcell", name=old, exact=True).dblclick()
        tool.locator("textarea:focus").fill(new)
        tool.locator("button:visible:has-text('OK')").click()
        with app.write(name, "/sqleditor/save/"):
            tool.get_by_role("button", name="Save Data Changes").click()

    _log_in(app, page)
    with app.no_write("page-load", method="*", sends=False):
        page.reload()
        _node(page, "Servers").wait_for()
    _connect(page)

    for name, role in ("create-role", "clerk"), ("create-role-duplicate", "intern"):
        menu("Login/Group Roles", "Create", "Login/Group Role...")
        page.fill("input[name=rolname]", role)
        with app.write(name, "/role/obj/"):
            _button(page, "Save").click()
    _button(page, "Close").click()
    _button(page, "Yes").click()
    drop_role("drop-role", "clerk")

    _node(page, "Databases").dblclick()
    _node(page, "Schemas").wait_for()
    menu("postgres", "Query Tool")
    start = "/query_tool/start/"
    insert = "insert into book values (3, 'Ulysses', 3)"
    execute(app.write("sql-insert", start), insert, "INSERT 0 1")
    execute(app.write("sql-insert-duplicate", start), insert, "duplicate key")
    execute(app.no_write("sql-select", start), "select * from book", "Emma")
    edit_cell("edit-cell", "Dune", "Dune Messiah")
    edit_cell("edit-cell-duplicate", "Emma", "Ulysses")
    with app.no_write("idle", method="*", sends=False):
        page.wait_for_timeout(6000)

    drop_role("drop-role-session-expired", "intern", app.drop_cookies)
