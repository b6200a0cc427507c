"""MediaWiki in German: forms, and its action API behind the watch star. Truth is in SQLite."""

import zlib

from bench.apps.install import from_debian, run, system_packages

PAGES = (
    "/index.php?title=Notizen&action=edit",
    "/index.php?title=Diskussion:Hauptseite&action=edit&section=new",
    "/index.php?title=Spezial:Benutzerkonto_anlegen",
    "/index.php?title=Spezial:Einstellungen",
    "/index.php?title=Spezial:Markierungen",
    "/index.php?title=Spezial:Beobachtungsliste_bearbeiten/raw",
)
AVOID = r"passwort|sperren|zugangsdaten"
_WIKI = "root/usr/share/mediawiki"
_SETTINGS = """
$wgServer = getenv('SITE'); $wgSQLiteDataDir = getenv('APP_DATA'); $wgCacheDirectory = getenv('CACHE');
$wgObjectCaches[CACHE_DB]['server']['dbDirectory'] = $wgSQLiteDataDir;
$wgJobTypeConf['default']['server']['dbDirectory'] = $wgSQLiteDataDir;
$wgLocalisationCacheConf = ['store' => 'array'] + $wgLocalisationCacheConf;
$wgPingback = false; $wgEnableEmail = false; $wgJobRunRate = 0;
$wgGroupPermissions['*']['edit'] = false;
$wgSpamRegex = ['/billige Uhren/'];
"""


def install(home):
    system_packages("php-cli", "php-xml", "php-mbstring", "php-intl", "php-sqlite3")
    from_debian(home, "mediawiki", "mediawiki-classes")
    wiki = home / _WIKI
    (wiki / "LocalSettings.php").unlink()
    (wiki / "includes/PlatformSettings.php").unlink(missing_ok=True)  # Debian's system-wide paths
    options = "--dbtype=sqlite --dbname=wiki --lang=de --scriptpath= --pass=right-password --skins=Vector"
    run("php", wiki / "maintenance/install.php", *options.split(), f"--dbpath={home}/seed", "Demo", "Alice")
    with open(wiki / "LocalSettings.php", "a") as settings:
        settings.write(_SETTINGS)


def _places(app):
    return {"SITE": app.url, "APP_DATA": app.data, "CACHE": app.home}


def start(app):
    app.db = app.data / "wiki.sqlite"
    app.start_php(app.home / _WIKI, **_places(app))


def _log_in(page, password):
    page.fill("#wpName1", "Alice")
    page.fill("#wpPassword1", password)
    page.click("#wpLoginAttempt")


def sign_in(app, page):
    app.goto("/index.php?title=Spezial:Anmelden")
    _log_in(page, "right-password")


def drive(app, page):
    app.state = app.tables("revision", "watchlist")

    def edit(title, text):
        app.goto(f"/index.php?title={title}&action=edit")
        page.fill("#wpTextbox1", text)
        if page.locator("#wpWatchthis").count():
            page.uncheck("#wpWatchthis")

    def signed_in():
        wiki_db, app.db = app.db, app.data / "wikicache.sqlite"
        rows = app.sql("select value from objectcache where keyname like '%MWSession%'")
        app.db = wiki_db
        return any(b'"userName";s:5:"Alice"' in zlib.decompress(value, -15) for (value,) in rows)

    app.goto("/index.php?title=Spezial:Anmelden")
    app.sign_in_cases(_log_in, "right-password", "Anmelden", signed_in)

    edit("Notizen", "Fehler: Speichern fehlgeschlagen.")
    with app.no_write("preview", "action=submit"):
        page.click("#wpPreview")
    with app.no_write("show-changes", "action=submit"):
        page.click("#wpDiff")
    with app.write("save-page", "action=submit"):
        page.click("#wpSave")

    app.opens("open-page", "/index.php?title=Notizen")
    with app.no_write("search-suggestions", "/api.php", method="GET"):
        page.locator("#searchInput").press_sequentially("Not", delay=300)
    page.keyboard.press("Escape")

    with app.write("watch-page", "/api.php"):
        page.click("#ca-watch a")

    edit("Notizen", "Meine Fassung.")
    (app.data / "theirs.txt").write_text("Eine andere Fassung.")
    script = f"php {app.home / _WIKI}/maintenance/edit.php Notizen < theirs.txt"
    run("sh", "-c", script, cwd=app.data, **_places(app))
    with app.write("edit-conflict", "action=submit"):
        page.click("#wpSave")

    edit("Werbung", "Hier gibt es billige Uhren.")
    with app.write("spam-filter", "action=submit"):
        page.click("#wpSave")

    edit("Vorlagen", '<div class="error">So sieht ein Fehler aus.</div>')
    with app.write("save-page-with-error-markup", "action=submit"):
        page.click("#wpSave")

    for name, target in ("move-to-same-title", "Notizen"), ("move-page", "Archiv"):
        app.goto("/index.php?title=Spezial:Verschieben/Notizen")
        page.wait_for_load_state("networkidle")
        page.fill("[name=wpNewTitleMain]", target)
        page.keyboard.press("Tab")
        with app.write(name, "Verschieben"):
            page.click("[name=wpMove]")

    edit("Spaeter", "Nach einer langen Pause.")
    app.drop_cookies()
    with app.write("session-expired", "action=submit"):
        page.click("#wpSave")
