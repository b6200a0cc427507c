"""WordPress: admin forms, admin-ajax and the block editor's REST calls. Truth is read from MariaDB."""

import os
import shutil
from functools import partial

from bench.apps.harness import free_port
from bench.apps.install import from_debian, run, system_packages

PAGES = (
    "/wp-admin/edit-tags.php?taxonomy=category",
    "/wp-admin/edit-tags.php?taxonomy=post_tag",
    "/wp-admin/user-new.php",
    "/?p=1",
    "/wp-admin/",
)
AVOID = r"update-core|site-health|site-editor|customize|options-writing|permalink|personal-data"
_CONFIG = """<?php
define('DB_NAME', 'test'); define('DB_USER', 'root'); define('DB_PASSWORD', '');
define('DB_HOST', '127.0.0.1:' . getenv('DB_PORT')); define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', getenv('SITE')); define('WP_SITEURL', getenv('SITE'));
define('WP_HTTP_BLOCK_EXTERNAL', true); define('DISABLE_WP_CRON', true);
define('AUTOMATIC_UPDATER_DISABLED', true);
$table_prefix = 'wp_';
defined('ABSPATH') || define('ABSPATH', __DIR__ . '/');
require_once ABSPATH . 'wp-settings.php';
"""
_SEED = """
define('WP_INSTALLING', true);
function wp_new_blog_notification() {}
require 'wp-load.php'; require 'wp-admin/includes/upgrade.php';
wp_install('Demo', 'alice', 'alice@example.test', false, '', 'right-password');
update_option('show_avatars', 0);
"""
# Without drafts that it makes by itself, revisions, locks, sessions and caches.
_CONTENT = (
    "posts where post_status <> 'auto-draft' and post_type <> 'revision'",
    "postmeta where meta_key <> '_edit_lock'",
    "usermeta where meta_key <> 'session_tokens'",
    "options where option_name not like '%transient%' and option_name <> 'cron'",
    *(
        "comments",
        "commentmeta",
        "links",
        "terms",
        "termmeta",
        "term_taxonomy",
        "term_relationships",
        "users",
    ),
)


def install(home):
    system_packages("php-cli", "php-mysql", "php-xml", "mariadb-server-core", "mariadb-client-core")
    libraries = "libjs-cropper", "libjs-underscore", "php-getid3", "ca-certificates"
    from_debian(home, "wordpress", "wordpress-theme-twentytwentyone", *libraries)
    site = home / "root/usr/share/wordpress"
    (site / "wp-config.php").unlink()
    (site / "wp-config.php").write_text(_CONFIG)
    if not (theme := site / "wp-content/themes/twentytwentyone").exists():
        shutil.copytree(home / "root/var/lib/wordpress/wp-content/themes/twentytwentyone", theme)
    run("mariadb-install-db", "--no-defaults", f"--datadir={home}/seed/db", "--innodb-log-file-size=4M")


def start(app):
    port = app.db_port = free_port()
    site = app.home / "root/usr/share/wordpress"
    server = shutil.which("mariadbd") or "/usr/sbin/mariadbd"
    where = f"--datadir={app.data}/db", "--socket=db.sock", "--bind-address=127.0.0.1", f"--port={port}"
    root = ["--user=root"] if os.geteuid() == 0 else []
    options = "--skip-grant-tables", "--innodb-log-file-size=4M"
    app.start(server, "--no-defaults", *where, *options, *root, port=port)
    theme = "define('WP_DEFAULT_THEME', 'twentytwentyone');"
    run("php", "-r", theme + _SEED, cwd=site, DB_PORT=port, SITE=app.url)
    app.start_php(site, "sendmail_path=/bin/true", DB_PORT=port, SITE=app.url)


def _sql(app, query):
    return run("mariadb", "--no-defaults", "-h127.0.0.1", f"-P{app.db_port}", "-N", "test", "-e", query)


def stored(app):
    return _sql(app, ";".join(f"select * from wp_{rows}" for rows in _CONTENT)).encode()


def _log_in(page, password):
    page.wait_for_timeout(500)  # its script clears and focuses a field after loading
    page.fill("#user_login", "alice")
    page.fill("#user_pass", password)
    page.click("#wp-submit")


def sign_in(app, page):
    app.goto("/wp-login.php")
    _log_in(page, "right-password")


def drive(app, page):
    sql = partial(_sql, app)

    def changes(query):
        before = sql(query)
        return lambda: sql(query) != before

    def content():
        return sql("select * from wp_posts where post_status <> 'auto-draft'; select * from wp_terms")

    app.goto("/wp-login.php")
    app.sign_in_cases(
        _log_in,
        "right-password",
        "/wp-login.php",
        changes("select 1 from wp_usermeta where meta_key = 'session_tokens'"),
    )

    app.opens("open-dashboard", "/wp-admin/", content)

    app.goto("/wp-admin/edit-tags.php?taxonomy=category")
    for name in "add-category", "add-category-duplicate":
        page.fill("#tag-name", "Errors")
        with app.write(name, "/admin-ajax.php", changes("select * from wp_terms")):
            page.click("#submit")

    app.goto("/wp-admin/options-general.php")
    page.fill("#blogname", "Renamed")
    with app.write(
        "save-settings", "/options.php", changes("select * from wp_options where option_name = 'blogname'")
    ):
        page.click("#submit")
    page.fill("#new_admin_email", "bob@nowhere")
    with app.write(
        "save-settings-bad-email",
        "/options.php",
        changes("select 1 from wp_options where option_value = 'bob@nowhere'"),
    ):
        page.click("#submit")

    for name, login in ("add-user-duplicate", "alice"), ("add-user", "bob"):
        app.goto("/wp-admin/user-new.php")
        page.fill("#user_login", login)
        page.fill("#email", "bob@example.test")
        page.uncheck("#send_user_notification")
        with app.write(name, "/user-new.php", changes("select ID from wp_users")):
            page.click("#createusersub")

    for name in "comment", "comment-duplicate":
        app.goto("/?p=1")
        page.fill("#comment", "Warning: this failed for me too.")
        with app.write(name, "/wp-comments-post.php", changes("select comment_ID from wp_comments")):
            page.click("#submit")

    app.goto("/wp-admin/edit.php")
    with app.no_write("idle-until-heartbeat", "/admin-ajax.php", content):
        pass
    page.hover("#post-1")
    page.click("#post-1 .editinline")
    page.fill("#edit-1 [name=post_title]", "Quickly edited")
    titles = "select post_title from wp_posts where ID = 1"
    with app.write("quick-edit", "/admin-ajax.php", changes(titles)):
        page.click("#edit-1 .save")

    page.hover("#post-1")
    page.click("#post-1 .editinline")
    page.fill("#edit-1 [name=post_title]", "Locked out")
    sql("delete from wp_postmeta where meta_key = '_edit_lock'")  # Bob opens the post meanwhile
    sql("insert into wp_postmeta values (null, 1, '_edit_lock', concat(unix_timestamp(), ':2'))")
    with app.write("quick-edit-locked", "/admin-ajax.php", changes(titles)):
        page.click("#edit-1 .save")

    app.opens("open-media-library", "/wp-admin/upload.php", content)
    with app.no_write("media-search", "/admin-ajax.php", lambda: sql("select * from wp_posts")):
        page.locator("#media-search-input").press_sequentially("Sa")

    app.opens("open-site-health", "/wp-admin/site-health.php", content)

    with app.no_write("open-block-editor", state=content, sends=False):
        app.goto("/wp-admin/post.php?post=2&action=edit")
        page.wait_for_selector(".components-guide")
    page.keyboard.press("Escape")
    page.fill(".editor-post-title__input", "About us")
    with app.write(
        "block-editor-update", "pages%2F2", changes("select post_title from wp_posts where ID = 2")
    ):
        page.click(".editor-post-publish-button")

    app.goto("/wp-admin/profile.php")
    page.fill("#nickname", "Too late")
    app.drop_cookies()
    with app.write(
        "session-expired", "/profile.php", changes("select 1 from wp_usermeta where meta_value = 'Too late'")
    ):
        page.click("#submit")
