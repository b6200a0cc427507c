"""Prefect's server and its default UI. Truth is in SQLite."""

from bench.apps.install import from_pypi, run

PAGES = ("/v2/variables", "/v2/concurrency-limits", "/v2/blocks/catalog/secret/create", "/v2/dashboard")
AVOID = r"automation|catalog$|cloud"


def install(home):
    from_pypi(home, "--compile-bytecode", "prefect==3.9.9")
    upgrade = home / "venv/bin/prefect", "server", "database", "upgrade", "-y"
    run(*upgrade, PREFECT_HOME=home / "seed", PREFECT_SERVER_ANALYTICS_ENABLED="false", DO_NOT_TRACK=1)


def start(app):
    app.db = app.data / "prefect.db"
    app.start(
        *(app.bin / "prefect", "server", "start", "--host", "127.0.0.1", "--port", app.port, "--no-services"),
        PREFECT_HOME=app.data,
        PREFECT_SERVER_UI_API_URL=f"{app.url}/api",
        PREFECT_SERVER_UI_STATIC_DIRECTORY=app.data / "ui",
        PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
        PREFECT_SERVER_ANALYTICS_ENABLED="false",
        DO_NOT_TRACK=1,
    )


def drive(app, page):
    app.state = app.tables("variable", "concurrency_limit_v2")
    dialog = page.get_by_role("dialog")

    def press(name, button, sends=True):
        with app.write(name, method="*", sends=sends):
            page.get_by_role("button", name=button, exact=True).click()

    def set_value(value):
        """The editor keeps a selection of its own, which `fill` does not always replace."""
        page.click(".cm-content")
        page.keyboard.press("Control+a")
        page.keyboard.insert_text(value)
        page.wait_for_function("v => document.querySelector('.cm-content').innerText === v", arg=value)

    def new_variable(variable, value):
        page.get_by_role("button", name="Add variable").first.click()
        dialog.get_by_role("textbox", name="Name").fill(variable)
        set_value(value)

    def close_dialog():
        dialog.get_by_role("button", name="Close").first.click()
        dialog.wait_for(state="detached")

    def choose(variable, action):
        page.get_by_role("row", name=variable).get_by_role("button", name="Open menu").click()
        page.get_by_role("menuitem", name=action).click()

    with app.no_write("open-dashboard", method="*"):
        app.goto("/v2/dashboard")
        page.get_by_role("link", name="Variables").wait_for()

    page.get_by_role("link", name="Concurrency").click()
    page.get_by_role("button", name="Add Concurrency Limit").first.click()
    dialog.get_by_role("textbox", name="Name").fill("warehouse")
    dialog.get_by_role("spinbutton", name="Concurrency Limit").fill("3")
    press("add-limit", "Save")

    page.get_by_role("link", name="Variables").click()
    new_variable("region", '"north"')
    press("add-variable", "Create")
    new_variable("region", '"south"')
    press("add-variable-duplicate", "Create")
    close_dialog()
    new_variable("owner", "Alice")
    press("add-variable-not-json", "Create", sends=False)
    close_dialog()

    choose("region", "Edit")
    set_value('"east"')
    press("edit-variable", "Save")

    app.sql("insert into variable (name, value) values ('batch_size', '10')")
    page.reload()
    choose("batch_size", "Edit")
    set_value("50")
    app.sql("delete from variable where name = 'batch_size'")  # a colleague got there first
    press("edit-variable-gone", "Save")
    close_dialog()

    with app.no_write("search", method="*"):
        page.get_by_role("textbox", name="Search variables").press_sequentially("reg")
    app.idle("idle")

    choose("region", "Delete")
    press("delete-variable", "Delete")

    new_variable("retries", "3")
    app.stop()
    press("add-variable-server-down", "Create")
