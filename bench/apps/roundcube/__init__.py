"""Roundcube in German: every reply is a script to run. Truth is in Dovecot's Maildir, and in SQLite."""

import base64
import os
import shutil
import sys

from bench.apps.harness import free_port, in_files
from bench.apps.install import system_packages
from truefact.base.errors import TrueFactError

PAGES = (
    "/?_task=addressbook&_action=add&_source=0",
    "/?_task=settings&_action=add-response",
    "/?_task=settings&_action=add-identity",
    "/?_task=settings&_action=edit-folder",
    "/?_task=mail",
)
DROPS_ROOT = True

_DOVECOT = """
base_dir = {data}/run
state_dir = {data}/state
log_path = /dev/stderr
protocols = imap
listen = 127.0.0.1
ssl = no
disable_plaintext_auth = no
auth_failure_delay = 0
mail_location = maildir:{data}/mail
passdb {{
  driver = static
  args = password=richtig-1
}}
userdb {{
  driver = static
  args = uid=nobody gid=nogroup home={data}/mail
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {imap}
  }}
}}
service anvil {{
  chroot =
}}
"""
_CONFIG = """<?php $config = [
'db_dsnw' => 'sqlite:///{data}/db.sqlite3?mode=0646', 'imap_host' => '127.0.0.1:{imap}',
'smtp_host' => '127.0.0.1:{smtp}', 'smtp_user' => '', 'smtp_pass' => '', 'mail_domain' => 'example.com',
'language' => 'de_DE', 'skin' => 'elastic', 'plugins' => [], 'enable_spellcheck' => false,
'des_key' => 'test-only-test-only-test', 'log_driver' => 'php', 'temp_dir' => '{data}'];
"""
_MESSAGE = (
    "From: bob@example.com\nTo: anna@example.com\nSubject: {}\nDate: 1 Jan 2024 10:0{} +0000\n\nHallo.\n"
)


def install(home):
    php = "php-cli", "php-xml", "php-mbstring", "php-intl", "php-sqlite3"
    system_packages("dbconfig-no-thanks", *php, "roundcube-core", "roundcube-sqlite3", "dovecot-imapd")
    mail = home / "seed/mail"
    for folder in "", ".Sent", ".Trash", ".Drafts":
        for part in "cur", "new", "tmp":
            (mail / folder / part).mkdir(parents=True)
    (mail / "subscriptions").write_text("Sent\nTrash\nDrafts\n")
    for number, subject in enumerate(["Rechnung", "Angebot", "Urlaub", "Termin", "Mahnung"]):
        (mail / f"cur/{number}.{subject}:2,S").write_text(_MESSAGE.format(subject, number))
    config = home / "seed/config"
    config.mkdir()
    for name in "defaults.inc.php", "mimetypes.php":
        (config / name).symlink_to(f"/etc/roundcube/{name}")


def start(app):
    if os.geteuid() != 0:
        raise TrueFactError("Roundcube's mail server must start as root", "Run this app as root.")
    places = {"data": app.data, "imap": free_port(), "smtp": free_port()}
    for path in app.data.glob("mail/**/*"):
        shutil.chown(path, "nobody", "nogroup")
    shutil.chown(app.data / "mail", "nobody", "nogroup")
    (app.data / "dovecot.conf").write_text(_DOVECOT.format(**places))
    (app.data / "config/config.inc.php").write_text(_CONFIG.format(**places))
    app.start("dovecot", "-F", "-c", app.data / "dovecot.conf", port=places["imap"])
    app.start(sys.executable, app.source / "smtp_sink.py", places["smtp"], port=places["smtp"])
    app.start_php("/var/lib/roundcube/public_html", ROUNDCUBE_CONFIG_DIR=app.data / "config")


def _log_in(page, password):
    page.fill("#rcmloginuser", "anna")
    page.fill("#rcmloginpwd", password)
    page.click("#rcmloginsubmit")
    page.wait_for_selector("#messagestack .warning, #messagelist tr.message")


def sign_in(app, page):
    app.goto("/")
    _log_in(page, "richtig-1")


def drive(app, page):
    mail = app.data / "mail"
    app.state = lambda: (sorted(file.name for file in mail.rglob("*:2,*")), app.sql("select * from contacts"))

    def signed_in():
        return any(b"user_id|" in base64.b64decode(row) for (row,) in app.sql("select vars from session"))

    def flagged(subject):
        return lambda: any(mail.glob(f"cur/*.{subject}:2,F*"))

    def calm():
        page.wait_for_timeout(500)
        page.wait_for_function(
            "window.rcmail && !rcmail.busy && !document.querySelector('#messagestack .loading')"
        )

    def visit(query):
        app.goto(f"/?{query}")
        calm()

    def select(subject):
        page.locator("#messagelist tr", has_text=subject).locator("span.subject").click()
        calm()

    def flag():
        page.click("#toolbar-menu a.markmessage")
        page.click("#markmessage-menu a.flag:visible")

    def answered():
        page.wait_for_selector("#messagestack .error, #messagestack .confirmation")

    app.goto("/")
    app.sign_in_cases(_log_in, "richtig-1", "_task=login", signed_in)

    with app.no_write("read-and-search", sends=False):
        select("Termin")
        page.fill("#mailsearchform", "Urlaub")
        page.keyboard.press("Enter")
        calm()
    with app.no_write("open-inbox", sends=False):
        visit("_task=mail&_mbox=INBOX")
    with app.no_write("check-mail-then-idle", "_action=check-recent"):
        page.click("a.refresh:visible")
        page.wait_for_timeout(10_000)

    select("Rechnung")
    with app.write("flag-message", "_action=mark", flagged("Rechnung")):
        flag()
    select("Mahnung")
    next(mail.glob("cur/*.Mahnung:*")).unlink()  # deleted from another device; Roundcube reports success
    with app.write("flag-message-already-deleted", "_action=mark", flagged("Mahnung"), hidden=True):
        flag()
    select("Angebot")
    with app.write("delete-message", "_action=move", lambda: in_files(mail / ".Trash/cur", b"Angebot")):
        page.click("#toolbar-menu a.delete")

    visit("_task=mail&_action=compose")
    with app.no_write("recipient-autocomplete", "_action=autocomplete"):
        page.locator("#compose_to .recipient-input input").press_sequentially("bob", delay=100)
    for name, to in ("send-recipient-refused", "niemand@example.org"), ("send", "bob@example.com"):
        visit("_task=mail&_action=compose")
        page.fill("#compose_to .recipient-input input", to)
        page.fill("#compose-subject", "Gruss")
        page.fill("#composebody", "Guten Tag.")
        with app.write(name, "_task=mail", lambda to=to: in_files(mail / ".Sent", to.encode())):
            page.click(".formbuttons button.send")
            answered()

    for name, count in ("create-folder", 4), ("create-folder-duplicate", 5):
        visit("_task=settings&_action=folders")
        page.click("a.create:visible")
        form = page.frame_locator("#preferences-frame")
        form.locator("input[name=_name]").fill("Kunden")
        with app.write(name, "/", lambda count=count: len(list(mail.glob(".*/cur"))) >= count):
            form.locator("button.submit").click()
            answered()

    visit("_task=mail&_mbox=INBOX")
    select("Urlaub")
    app.drop_cookies()
    with app.write("flag-session-expired", "_action=mark", flagged("Urlaub")):
        flag()
        page.wait_for_selector("#rcmloginuser")
