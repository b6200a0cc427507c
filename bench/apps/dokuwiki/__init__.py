"""DokuWiki: classic PHP forms. Truth is read from its page, user and session files."""

import hashlib
import os
import shutil
import time

from bench.apps.harness import in_files
from bench.apps.install import from_debian, run, system_packages

PAGES = ("/doku.php?id=start&do=edit", "/doku.php?id=notes&do=edit", "/doku.php?id=start&do=profile")


def install(home):
    system_packages("php-cli", "php-xml", "php-mbstring")
    scripts = "libjs-jquery", "libjs-jquery-cookie", "libjs-jquery-ui"
    libraries = "libphp-simplepie", "php-geshi", "php-phpseclib", "php-random-compat"
    from_debian(home, "dokuwiki", *scripts, *libraries)
    wiki = home / "root/usr/share/dokuwiki"
    # Point Debian's fixed paths at the unpacked tree; each run supplies its own config folder.
    for file in filter(os.path.isfile, wiki.rglob("*.php")):
        if not file.is_symlink():
            file.write_bytes(file.read_bytes().replace(b"'/usr/share/", f"'{wiki.parent}/".encode()))
    (wiki / "inc/preload.php").unlink(missing_ok=True)
    (wiki / "inc/preload.php").write_text(
        "<?php if (!defined('DOKU_CONF')) define('DOKU_CONF', getenv('DOKU_CONF') . '/');"
    )


def start(app):
    conf, pages = app.data / "conf", app.data / "data/pages"
    shutil.copytree(app.home / "root/etc/dokuwiki", conf, ignore=shutil.ignore_patterns("*.auth.php"))
    shutil.copytree(app.home / "root/var/lib/dokuwiki/data", app.data / "data")
    (conf / "local.php").write_text(
        f"<?php $conf['savedir']='{app.data}/data'; $conf['useacl']=1; $conf['updatecheck']=0;"
        "$conf['dnslookups']=0; $conf['autopasswd']=0; $conf['license']='';"
    )
    (conf / "acl.auth.php").write_text("* @ALL 1\n* @user 16\n")
    digest = hashlib.md5(b"right-password").hexdigest()
    (conf / "users.auth.php").write_text(f"alice:{digest}:Alice:alice@example.test:user\n")
    first = pages / "start.txt"
    first.write_text("====== Start ======\nHello.\n")
    os.utime(first, (time.time() - 60,) * 2)
    app.start_php(app.home / "root/usr/share/dokuwiki", DOKU_CONF=conf)


def _log_in(page, password):
    page.fill("#dw__login [name=u]", "alice")
    page.fill("#dw__login [name=p]", password)
    page.click("#dw__login [type=submit]")


def sign_in(app, page):
    app.goto("/doku.php?id=start&do=login")
    _log_in(page, "right-password")


def drive(app, page):
    conf, pages = app.data / "conf", app.data / "data/pages"
    first = pages / "start.txt"

    def saved(text):
        return lambda: in_files(pages, text.encode())

    def edit(page_id, text):
        app.goto(f"/doku.php?id={page_id}&do=edit")
        page.fill("#wiki__text", text)

    app.goto("/doku.php?id=start&do=login")
    app.sign_in_cases(
        _log_in, "right-password", "/doku.php", lambda: in_files(app.data / "sessions", b'"user";s:5:"alice"')
    )

    app.opens("open-page", "/doku.php?id=start", first.read_text)
    with app.no_write("quick-search", "/ajax.php", first.read_text):
        page.locator("#qsearch__in").press_sequentially("sta", delay=100)

    edit("start", "First edit.")
    with app.no_write("link-wizard-search", "/ajax.php", first.read_text):
        page.click("#tool__bar button[aria-controls=link__wiz]")
        page.locator("#link__wiz_entry").press_sequentially("st", delay=100)
    edit("start", "First edit.")
    with app.no_write("preview", "/doku.php", first.read_text):
        page.click("#edbtn__preview")
    with app.write("save-page", "/doku.php", saved("First edit.")):
        page.click("#edbtn__save")

    edit("start", "My edit.")
    (app.data / "bob.txt").write_text("Someone else's edit.")
    dwpage = app.home / "root/usr/share/dokuwiki/bin/dwpage.php"
    run(
        "php",
        dwpage,
        "-f",
        "-u",
        "bob",
        "commit",
        "-m",
        "edit",
        app.data / "bob.txt",
        "start",
        DOKU_CONF=conf,
    )
    with app.write("edit-conflict", "/doku.php", saved("My edit.")):
        page.click("#edbtn__save")

    edit("notes", "Stale token.")
    page.eval_on_selector("#dw__editform [name=sectok]", "e => e.value = 'stale'")
    with app.write("csrf-mismatch", "/doku.php", saved("Stale token.")):
        page.click("#edbtn__save")

    edit("notes", "A page about a failure: Error 500, permission denied, invalid token.")
    with app.write("save-page-with-error-words", "/doku.php", saved("Error 500")):
        page.click("#edbtn__save")

    app.goto("/doku.php?id=start&do=profile")
    for name, current in ("profile-wrong-password", "nope"), ("profile-save", "right-password"):
        with app.write(name, "/doku.php", lambda: "Alice Smith" in (conf / "users.auth.php").read_text()):
            page.fill("#dw__register [name=fullname]", "Alice Smith")
            page.fill("#dw__register [name=oldpass]", current)
            page.click("#dw__register [type=submit]")

    edit("later", "After a long lunch.")
    app.drop_cookies()
    with app.write("session-expired", "/doku.php", saved("long lunch")):
        page.click("#edbtn__save")
