"""Jupyter Notebook: a single-page app on a REST API, with a kernel on a socket. Truth is in its files."""

import json

from bench.apps.install import from_pypi

PAGES = ("/edit/notes.txt", "/tree")
AVOID = r"terminal|console|jupyterlab"


def install(home):
    from_pypi(home, "notebook==7.6.5")
    work = home / "seed/work"
    work.mkdir()
    for name in "notes.txt", "taken.txt", "old.txt", "doomed.txt":
        (work / name).write_text("Hello.")
    # A saved traceback is content, not a failed save.
    error = {"output_type": "error", "ename": "ValueError", "evalue": "failed", "traceback": []}
    cell = {
        "id": "a",
        "cell_type": "code",
        "source": "1",
        "metadata": {},
        "execution_count": 1,
        "outputs": [error],
    }
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    (work / "sums.ipynb").write_text(
        json.dumps({"cells": [cell], "metadata": kernel, "nbformat": 4, "nbformat_minor": 5})
    )


def start(app, token="right-password"):
    options = (
        "--no-browser --allow-root --ip=127.0.0.1"
        " --FileContentsManager.delete_to_trash=False --LabApp.news_url=None"
        " --LabApp.extension_manager=readonly"
        " --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"
    )
    command = app.bin / "jupyter-notebook", *options.split(), f"--port={app.port}"
    app.start(*command, cwd=app.data / "work", HOME=app.data / token, JUPYTER_TOKEN=token)


def sign_in(app, page):
    page.goto(f"{app.url}/tree?token=right-password", wait_until="networkidle")


def drive(app, page):
    work = app.data / "work"
    app.state = lambda: {f.name: f.is_file() and f.read_bytes() for f in work.glob("[!.]*")}

    def menu(file, command):
        page.click(f".jp-DirListing-item:has-text('{file}')", button="right")
        page.click(f".lm-Menu-item[data-command='filebrowser:{command}']")

    def type_into(path, text):
        app.goto(path)
        page.click(".cm-content")
        page.wait_for_load_state("networkidle")
        page.keyboard.type(text)

    # It keeps no sessions, so signing in leaves no truth in storage and is not a case.
    with app.no_write("open-file-list", sends=False):
        sign_in(app, page)
    app.idle("idle-on-file-list", 12)
    for name, file, target in (
        ("rename", "old.txt", "new.txt"),
        ("rename-to-taken-name", "new.txt", "taken.txt"),
    ):
        menu(file, "rename")
        page.fill(".jp-DirListing-editor", target)
        with app.write(name, "/api/contents/", method="PATCH"):
            page.keyboard.press("Enter")
    page.click(".jp-Dialog .jp-mod-reject")

    with app.write("duplicate", "/api/contents"):
        menu("notes.txt", "duplicate")

    menu("doomed.txt", "delete")
    with app.write("delete", "/api/contents/doomed.txt", method="DELETE"):
        page.click(".jp-Dialog .jp-mod-accept")

    menu("new.txt", "delete")
    (work / "new.txt").unlink()  # a colleague got there first
    with app.write("delete-already-gone", "/api/contents/new.txt", method="DELETE"):
        page.click(".jp-Dialog .jp-mod-accept")

    app.opens("open-text-file", "/edit/taken.txt")
    type_into("/edit/notes.txt", " Error: not saved.")
    with app.write("save-file", "/api/contents/notes.txt", method="PUT"):
        page.keyboard.press("Control+s")

    app.opens("open-notebook", "/notebooks/sums.ipynb")
    app.idle("idle-in-notebook")
    type_into("/notebooks/sums.ipynb", " + 1")
    with app.write("save-notebook-with-traceback", "/api/contents/sums.ipynb", method="PUT"):
        page.keyboard.press("Control+s")

    app.goto("/tree")
    menu("taken.txt", "rename")
    page.fill(".jp-DirListing-editor", "late.txt")
    app.stop()  # a restart with a new token ends every session
    start(app, "another-password")
    with app.write("session-expired", "/api/contents/", method="PATCH"):
        page.keyboard.press("Enter")
