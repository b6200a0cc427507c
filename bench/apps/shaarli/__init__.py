"""Shaarli: bookmarks and notes, in PHP forms. Truth is in its data file and its settings."""

import base64
import hashlib
import json
import os
import zlib

from bench.apps.install import from_debian, system_packages

PAGES = ("/admin/shaare?post=", "/admin/shaare/0", "/admin/tags", "/admin/configure", "/", "/tags/list")
AVOID = r"password|thumbnails|/admin/server|clear-cache|/feed/|rss|/doc/|/visibility|/pin|untagged|per-page"

_LIBRARIES = """
fonts-fork-awesome libjs-jquery libjs-jquery-lazyload libjs-jquery-ui php-arthurhoaro-web-thumbnailer
php-gettext-languages php-klogger php-malkusch-lock php-netscape-bookmark-parser php-nikic-fast-route
php-oscarotero-gettext php-parsedown php-parsedown-extra php-pimple php-psr-container php-psr-http-message
php-psr-log php-pubsubhubbub-publisher php-slim php-text-template
"""
_SETTINGS = {
    "credentials": {
        "login": "alice",
        "salt": "salt",
        "hash": hashlib.sha1(b"right-passwordalicesalt").hexdigest(),
    },
    "general": {"title": "Links", "timezone": "Europe/London"},
    "thumbnails": {"mode": "none"},
    "updates": {"check_updates": False},
}


def install(home):
    system_packages("php-cli", "php-xml", "php-mbstring", "php-intl")
    from_debian(home, "shaarli", *_LIBRARIES.split())
    # Point Debian's fixed paths at the unpacked tree, and at the folder that each run supplies.
    paths = {"'/usr/share/": f"'{home}/root/usr/share/", "'/var/": "APP_DATA . '/var/"}
    for file in filter(os.path.isfile, (home / "root/usr/share/shaarli").rglob("*.php")):
        for fixed, ours in paths.items():
            file.write_bytes(file.read_bytes().replace(fixed.encode(), ours.encode()))
    (home / "prepend.php").write_text("<?php define('APP_DATA', getenv('APP_DATA'));")
    for folder in "lib/shaarli/data", "cache/shaarli/tmp", "cache/shaarli/cache", "cache/shaarli/pagecache":
        (home / "seed/var" / folder).mkdir(parents=True)


def start(app):
    _file(app, "config.json.php").write_text(f"<?php /*\n{json.dumps(_SETTINGS)}\n*/ ?>")
    share = app.home / "root/usr/share"
    # It would fetch each new link to read its title.
    offline = "allow_url_fopen=0", "disable_functions=curl_init"
    paths = f"include_path=.:{share}/php", f"auto_prepend_file={app.home}/prepend.php"
    app.start_php(share / "shaarli", *offline, *paths, APP_DATA=app.data)


def _file(app, name):
    return app.data / "var/lib/shaarli/data" / name


def sign_in(app, page):
    app.goto("/login")
    page.fill("#login-form [name=login]", "alice")
    page.fill("#login-form [name=password]", "right-password")
    page.click("#login-form [type=submit]")
    page.wait_for_selector("a[href$=logout]", state="attached")


def stored(app):
    packed = _file(app, "datastore.php").read_text().removeprefix("<?php /* ").removesuffix(" */ ?>")
    bookmarks = zlib.decompress(base64.b64decode(packed), wbits=-zlib.MAX_WBITS)
    return bookmarks + _file(app, "config.json.php").read_bytes()
