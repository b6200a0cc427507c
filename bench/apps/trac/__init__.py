"""Trac: forms whose failures and successes share their markup. Truth is read from its SQLite file."""

import base64
import hashlib

from bench.apps.install import from_pypi, run

PAGES = (
    "/newticket",
    "/admin/ticket/components",
    "/admin/ticket/milestones",
    "/admin/ticket/versions",
    "/wiki/Notes?action=edit",
    "/",
)
AVOID = r"logging|versioncontrol|/perm|format="


def install(home):
    from_pypi(home, "trac==1.6", "jinja2==3.1.6", "setuptools==79.0.1")
    for command in (
        "initenv Demo sqlite:db/trac.db",
        "config set notification email_sender SendmailEmailSender",
        "config set notification sendmail_path ./no-such-sendmail",
        "config set notification smtp_always_cc team@example.test",
        "permission add admin TRAC_ADMIN",
    ):
        run(home / "venv/bin/trac-admin", home / "seed/env", *command.split())
    digest = base64.b64encode(hashlib.sha1(b"correct-horse").digest()).decode()
    (home / "seed/htpasswd").write_text(f"admin:{{SHA}}{digest}\n")


def start(app):
    app.db = app.data / "env/db/trac.db"
    app.start_python("tracd", "-s", "-b", "127.0.0.1", "-p", app.port, "--basic-auth=*,htpasswd,trac", "env")


def sign_in(app, page):
    page.goto(app.url.replace("//", "//admin:correct-horse@") + "/login")


def drive(app, page):
    app.state = app.tables("ticket", "ticket_change", "wiki", "component")
    # HTTP Basic is a GET, so signing in is not a case.
    sign_in(app, page)

    app.goto("/newticket")
    with app.write("ticket-without-summary", "/newticket"):
        page.click("[name=submit]")
    page.fill("#field-summary", "Printer jams")
    with app.no_write("ticket-preview", "/newticket"):
        page.click("[type=submit][name=preview]")
    with app.write("ticket-create", "/newticket"):
        page.click("[name=submit]")

    with app.no_write("typing-auto-preview", "/ticket/1"):
        page.locator("#comment").press_sequentially("Still jams")
    # A colleague edits meanwhile.
    app.sql("update ticket set changetime = changetime + 1000000, priority = 'minor'")
    with app.write("comment-edit-conflict", "/ticket/1"):
        page.click("#propertyform [name=submit]")

    app.goto("/query")
    with app.no_write("update-query", "/query"):
        page.click("#query [name=update]")

    app.goto("/wiki/Notes?action=edit")
    page.fill("#text", "First")
    with app.no_write("wiki-preview", "/wiki/Notes"):
        page.click("[type=submit][name=preview] >> nth=0")
    with app.write("wiki-save", "/wiki/Notes"):
        page.click("[name=save] >> nth=0")

    app.goto("/wiki/Notes?action=edit")
    page.fill("#text", "Mine")
    app.sql(
        "insert into wiki (name, version, time, author, text, comment, readonly) "
        "select name, 2, time + 1, 'colleague', 'Theirs', '', 0 from wiki where name = 'Notes'"
    )
    with app.write("wiki-edit-conflict", "/wiki/Notes"):
        page.click("[name=save]")

    app.goto("/admin/ticket/components")
    page.fill("#addcomponent [name=name]", "component1")
    with app.write("component-duplicate", "/admin/ticket/components"):
        page.click("[name=add]")

    ini = app.data / "env/conf/trac.ini"  # turn on mail through a sendmail that is not there
    ini.write_text(ini.read_text().replace("smtp_enabled = disabled", "smtp_enabled = enabled"))
    app.goto("/newticket")
    page.fill("#field-summary", "Out of toner")
    with app.write("ticket-saved-but-mail-fails", "/newticket"):
        page.click("[name=submit]")

    app.goto("/newticket")
    page.fill("#field-summary", "Too late")
    app.drop_cookies("trac_auth")
    with app.write("session-expired", "/newticket"):
        page.click("[name=submit]")
