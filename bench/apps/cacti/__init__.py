"""Cacti's console, whose script loads its pages and posts its forms. Truth is read from MariaDB."""

import os
import shutil

from bench.apps.harness import HOST, free_port
from bench.apps.install import from_debian, run, system_packages

PAGES = tuple(
    f"/{page}.php{query}"
    for query in ("?action=edit", "")
    for page in (
        "sites",
        "cdef",
        "vdef",
        "gprint_presets",
        "host_templates",
        "color",
        "data_source_profiles",
        "user_group_admin",
        "tree",
    )
)
# These reach other machines, run commands, or hold the explorer's own account.
AVOID = (
    r"/(host|automation_\w+|pollers|managers|data_input|utilities|settings|user_domains|user_admin|auth_\w+"
    r"|links?|reports_\w+|rrd\w+|clog\w*|help|package_import|data_debug)\.php"
)

_LIBRARIES = """
fonts-fork-awesome libjs-chart.js libjs-d3 libjs-jquery libjs-jquery-colorpicker libjs-jquery-cookie
libjs-jquery-hotkeys libjs-jquery-jstree libjs-jquery-metadata libjs-jquery-tablesorter
libjs-jquery-timepicker libjs-jquery-ui libjs-jquery-ui-theme-smoothness libjs-jquery-ui-touch-punch
libphp-phpmailer node-d3 node-dompurify node-ua-parser-js php-phpmyadmin-motranslator php-phpseclib php-twig
"""
_CONFIG = """<?php
$database_type = 'mysql'; $database_default = 'test'; $database_username = 'root'; $database_password = '';
$database_hostname = '127.0.0.1'; $database_port = getenv('DB_PORT');
$poller_id = 1; $url_path = '/'; $path_csrf_secret = getenv('APP_DATA') . '/csrf-secret.php';
"""
# What its installer would do.
_SEED = """
source {share}/conf_templates/cacti.sql;
update version set cacti = '{version}';
update user_auth set password = md5('right-password'), must_change_password = '' where username = 'admin';
update settings set value = '{data}/cacti.log' where name = 'path_cactilog';
"""
_NOT_CONTENT = "user_log", "user_auth_cache", "user_auth_row_cache", "sessions", "settings", "settings_user"
_OFFLINE = "fsockopen,stream_socket_client,socket_create,gethostbyname,mail"


def install(home):
    php = "php-cli", "php-mysql", "php-xml", "php-mbstring", "php-gd", "php-gmp"
    system_packages(*php, "mariadb-server-core", "mariadb-client-core")
    from_debian(home, "cacti", *_LIBRARIES.split())
    config = home / "root/usr/share/cacti/site/include/config.php"
    config.unlink()
    config.write_text(_CONFIG)
    run("mariadb-install-db", "--no-defaults", f"--datadir={home}/seed/db", "--innodb-log-file-size=4M")


def start(app):
    port = app.db_port = free_port()
    share = app.home / "root/usr/share/cacti"
    server = shutil.which("mariadbd") or "/usr/sbin/mariadbd"
    where = f"--datadir={app.data}/db", "--socket=db.sock", f"--bind-address={HOST}", f"--port={port}"
    root = ["--user=root"] if os.geteuid() == 0 else []
    options = "--skip-grant-tables", "--innodb-log-file-size=4M"
    app.start(server, "--no-defaults", *where, *options, *root, port=port)
    version = (share / "site/include/cacti_version").read_text().strip()
    _sql(app, _SEED.format(share=share, version=version, data=app.data))
    settings = f"include_path=.:{share.parent}/php", "allow_url_fopen=0", f"disable_functions={_OFFLINE}"
    app.start_php(share / "site", *settings, DB_PORT=port, APP_DATA=app.data)


def _sql(app, query):
    return run("mariadb", "--no-defaults", f"-h{HOST}", f"-P{app.db_port}", "-N", "test", "-e", query)


def sign_in(app, page):
    app.goto("/index.php")
    page.fill("#login_username", "admin")
    page.fill("#login_password", "right-password")
    page.click("[type=submit]")
    page.wait_for_selector("text=Logged in as")


def stored(app):
    tables = [table for table in _sql(app, "show tables").split() if table not in _NOT_CONTENT]
    return _sql(app, ";".join(f"select * from `{table}`" for table in tables)).encode()
