"""Gitea: forms with flash cookies, and fetch actions that answer with JSON. Truth is in SQLite."""

import os
import shutil

from bench.apps.harness import in_files
from bench.apps.install import from_conda_forge, run

PAGES = ("/repo/create", "/org/create", "/user/settings/applications", "/user/settings", "/")
AVOID = r"/-/admin|/api/|/security|/keys|\.rss|/actions|packages"
DROPS_ROOT = True

_INI = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {app.port}
ROOT_URL = {app.url}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = {app.db}
[session]
PROVIDER = file
PROVIDER_CONFIG = {app.data}/sessions
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""
_ADD_USER = (
    "admin user create --username alice --password right-password --email alice@example.test"
    " --must-change-password=false --access-token"
)


def install(home):
    from_conda_forge(home, "gitea=1.25.5")


def start(app):
    ini = app.data / "app.ini"
    ini.write_text(_INI.format(app=app))
    user = "nobody" if os.geteuid() == 0 else None  # Gitea refuses to run as root
    if user:
        for path in app.data, ini:
            shutil.chown(path, user)
    gitea = app.home / "env/bin/gitea", "-w", app.data, "-c", ini
    env = {
        "HOME": app.data,
        "USER": user or os.environ.get("USER", ""),
        "PATH": f"{app.home}/env/bin:{os.environ['PATH']}",
    }
    for command in "migrate", _ADD_USER:
        run(*gitea, *command.split(), cwd=app.data, user=user, **env)
    app.start(*gitea, "web", user=user, **env)


def _log_in(page, password):
    page.fill("#user_name", "alice")
    page.fill("#password", password)
    page.click("form button.primary")


def sign_in(app, page):
    app.goto("/user/login")
    _log_in(page, "right-password")


def drive(app, page):
    app.goto("/user/login")
    app.sign_in_cases(
        _log_in, "right-password", "/user/login", lambda: in_files(app.data / "sessions", b"alice")
    )

    for name in "create-repo", "create-repo-duplicate":
        app.goto("/repo/create")
        with app.write(name, "/repo/create", app.changes("select id from repository")):
            page.fill("#repo_name", "demo")
            page.click("form button.primary")

    content = app.tables("repository", "issue", "comment")
    with app.no_write("open-dashboard-and-search", state=content, sends=False):
        app.goto("/")
        page.locator("#dashboard-repo-list input[type=search]").press_sequentially("de", delay=100)

    app.goto("/alice/demo/issues/new")
    page.fill("#issue_title", "   ")
    page.fill("textarea[name=content]", "Steps to **reproduce**.")
    with app.no_write("markdown-preview", "/markup", lambda: app.sql("select id from issue")):
        page.click("[data-tab-for=markdown-previewer]")
    for name, title in ("issue-blank-title", "   "), ("create-issue", "Error: save failed"):
        with app.write(name, "/issues/new", app.changes("select id from issue")):
            page.fill("#issue_title", title)
            page.click("#new-issue button.primary")

    with app.no_write("open-issue-then-idle", state=content, sends=False):
        app.goto("/alice/demo/issues/1")
        page.wait_for_timeout(4000)

    app.goto("/user/settings/account")
    with app.write(
        "change-password-wrong-old", "/user/settings/account", app.changes("select passwd from user")
    ):
        page.fill("#old_password", "nope")
        page.fill("#password", "new-password-1")
        page.fill("#retype", "new-password-1")
        page.press("#retype", "Enter")

    app.goto("/user/settings/applications")
    app.sql("delete from access_token")  # revoked from another device
    page.click("button.delete-button[data-modal-id=delete-token]")
    with app.write(
        "delete-token-already-gone", "/applications/delete", app.changes("select id from access_token")
    ):
        page.click("#delete-token .ok")

    app.goto("/alice/demo/issues/1")
    page.fill("#comment-form textarea[name=content]", "After a long lunch.")
    app.drop_cookies("i_like_gitea")
    with app.write("comment-session-expired", "/issues/1/comments", app.changes("select id from comment")):
        page.click("#comment-button")
