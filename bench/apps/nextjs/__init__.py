"""A tiny app of our own on real Next.js server actions and tRPC. Truth is read from its JSON file."""

import json
import shutil
from pathlib import Path

from bench.apps.install import from_npm, run

PAGES = ("/notes", "/trpc")


def install(home):
    shutil.copytree(Path(__file__).with_name("src"), home, dirs_exist_ok=True)
    from_npm(home)
    run(home / "node_modules/.bin/next", "build", cwd=home, NEXT_TELEMETRY_DISABLED=1)


def start(app):
    db = app.data / "db.json"
    db.write_text(json.dumps({"sessions": [], "notes": [], "tags": []}))
    app.start(
        "node",
        "node_modules/next/dist/bin/next",
        "start",
        "-H",
        "127.0.0.1",
        "-p",
        app.port,
        cwd=app.home,
        DB_FILE=db,
        NEXT_TELEMETRY_DISABLED=1,
    )


def _visit(app, path):
    app.page.goto(app.url + path, wait_until="networkidle")  # hydrated


def _submit(page, field, text):
    page.fill(f"[name={field}]", text)
    page.click(f"#{field} button")


def _log_in(page, password):
    _submit(page, "password", password)


def sign_in(app, page):
    _visit(app, "/login")
    _log_in(page, "right-password")
    page.wait_for_url("**/notes")


def drive(app, page):
    db = app.data / "db.json"

    def grows(table, by=1):
        before = len(json.loads(db.read_text())[table])
        return lambda: len(json.loads(db.read_text())[table]) == before + by

    _visit(app, "/login")
    app.sign_in_cases(_log_in, "right-password", "/login", grows("sessions"))

    for name, title in ("action-success", "Buy milk"), ("action-returned-error", "x"):
        with app.write(name, "/notes", grows("notes")):
            _submit(page, "title", title)
    with app.no_write("action-search", "/notes", db.read_text):
        _submit(page, "q", "milk")
    with app.write("action-thrown-error", "/notes", grows("notes")):
        _submit(page, "title", "Buy milk")

    _visit(app, "/notes")
    app.drop_cookies()
    with app.write("action-session-expired", "/notes", grows("notes")):
        _submit(page, "title", "After a long lunch")

    _visit(app, "/trpc")
    for name, link, tags in (
        ("trpc-stream-success", "stream", "red,green"),
        ("trpc-batch-one-of-two-fails", "batch", "blue,red"),  # landed only if all of it is stored
        ("trpc-stream-duplicate", "stream", "red"),
    ):
        with app.write(name, "/api/trpc/", grows("tags", by=len(tags.split(",")))):
            page.fill("[name=tags]", tags)
            page.click(f"#{link}")
