"""marimo's notebook editor. Truth is in the notebook's folder."""

from bench.apps.install import from_pypi

AVOID = r"package|\bai\b|chat|agent|feedback|terminal|share"
_NOTEBOOK = """import marimo

app = marimo.App()


@app.cell
def _():
    total = 1
    return


if __name__ == "__main__":
    app.run()
"""


def install(home):
    from_pypi(home, "marimo==0.26.1")


def start(app):
    work = app.data / "work"
    work.mkdir()
    (work / "sums.py").write_text(_NOTEBOOK)
    for name in "old.txt", "taken.txt", "doomed.txt":
        (work / name).write_text("Hello.")
    options = "--headless --skip-update-check --no-sandbox --token-password right-password"
    command = app.bin / "marimo", "edit", *options.split(), "--port", app.port, "sums.py"
    app.start(*command, cwd=work, HOME=app.data, XDG_CONFIG_HOME=app.data / "config")


def sign_in(app, page):
    app.goto("/?access_token=right-password")
    page.wait_for_selector(".cm-content >> text=total")


def drive(app, page):
    work = app.data / "work"
    app.state = lambda: {file.name: file.read_bytes() for file in work.glob("*.*")}
    with app.no_write("open-notebook", method="*"):
        sign_in(app, page)

    def type_in_cell(text):
        page.click(".cm-content")
        page.keyboard.press("End")
        page.keyboard.type(text)

    def menu(file, command):
        row = page.get_by_role("treeitem", name=file)
        row.hover()
        row.get_by_label("More options").click()
        page.get_by_role("menuitem", name=command).click()

    type_in_cell("")
    with app.no_write("run-cell", method="*"):
        page.keyboard.press("Control+Enter")

    with app.write("autosave", "/save"):
        type_in_cell("0")

    with app.write("save-by-shortcut", "/save"):
        type_in_cell("0")
        page.keyboard.press("Control+s")

    # A click dead in the centre passes for a screen reader's, and starts a drag.
    page.click("[aria-label='Sidebar panels'] [role=option]", position={"x": 10, "y": 10})
    page.click("[data-testid=file-explorer-add-file-button]")
    page.fill("[role=alertdialog] input", "notes.txt")
    with app.write("create-file", "/files/create"):
        page.keyboard.press("Enter")

    for name, file, target in (
        ("rename", "old.txt", "new.txt"),
        ("rename-to-taken-name", "new.txt", "taken.txt"),
    ):
        menu(file, "Rename")
        page.get_by_role("textbox", name="File name").fill(target)
        with app.write(name, "/files/move"):
            page.keyboard.press("Enter")

    menu("doomed.txt", "Delete")
    (work / "doomed.txt").unlink()  # a colleague got there first
    with app.write("delete-already-gone", "/files/delete"):
        page.get_by_role("button", name="Delete").click()

    app.drop_cookies()
    with app.write("save-session-expired", method="*"):
        type_in_cell("0")
        page.keyboard.press("Control+s")

    app.stop()
    with app.write("save-server-stopped", method="*", sends=False):
        type_in_cell("0")
        page.keyboard.press("Control+s")
