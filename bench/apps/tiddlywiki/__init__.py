"""TiddlyWiki on Node: an optimistic page that syncs with PUT and DELETE. Truth is in its .tid files."""

import json

from bench.apps.install import from_npm


def install(home):
    from_npm(home, "tiddlywiki@5.4.1")


def _serve(app, *options):
    app.start(
        "node",
        app.home / "node_modules/tiddlywiki/tiddlywiki.js",
        app.data,
        "--listen",
        "host=127.0.0.1",
        f"port={app.port}",
        *options,
    )


def start(app):
    tiddlers = app.data / "tiddlers"
    tiddlers.mkdir()
    (app.data / "tiddlywiki.info").write_text(
        json.dumps(
            {"plugins": ["tiddlywiki/tiddlyweb", "tiddlywiki/filesystem"], "themes": ["tiddlywiki/vanilla"]}
        )
    )
    (tiddlers / "Old.tid").write_text("title: Old\n\nHello.")
    (tiddlers / "$__AnimationDuration.tid").write_text("title: $:/config/AnimationDuration\n\n0")
    (tiddlers / "$__SyncThrottle.tid").write_text("title: $:/config/SyncThrottleInterval\n\n100")
    _serve(app)


def drive(app, page):
    tiddlers = app.data / "tiddlers"

    def content():
        return sorted(f.name for f in tiddlers.glob("[!$]*.tid") if not f.name.startswith("Draft of"))

    def saved(title):
        return lambda: f"{title}.tid" in content()

    def press(within, button):
        page.click(f"{within} button[class*='Buttons%2F{button}']")

    def draft(title):
        press(".tc-page-controls", "new-tiddler")
        page.fill("input.tc-titlebar", title)
        page.wait_for_timeout(700)  # let the draft's own autosave finish

    def save():
        press(".tc-tiddler-edit-frame", "save")

    with app.no_write("open-wiki", state=content, sends=False):
        app.goto("/")
        page.wait_for_timeout(1000)  # the first sync
    app.idle("idle", state=content)

    with app.no_write("search-and-open", "/tiddlers/", content, method="PUT"):
        page.fill(".tc-search input", "Old")
        page.click(".tc-search-results a.tc-tiddlylink >> nth=0")

    press("[data-tiddler-title=Old]", "edit")
    page.wait_for_timeout(700)
    with app.write("delete-tiddler", "/tiddlers/Old", lambda: "Old.tid" not in content(), method="DELETE"):
        press(".tc-tiddler-edit-frame", "delete")

    draft("First")
    with app.write("save-tiddler", "/tiddlers/First", saved("First"), method="PUT"):
        save()

    draft("Unwritable")
    away = tiddlers.rename(app.data / "unmounted")
    tiddlers.touch()  # the folder is gone, so the server's disk write fails
    with app.write(
        "server-disk-write-fails", "/tiddlers/Unwritable", saved("Unwritable"), method="PUT", hidden=True
    ):
        save()

    draft("Offline")
    app.stop()
    tiddlers.unlink()
    away.rename(tiddlers)
    with app.write("server-down", "/tiddlers/", saved("Offline"), method="PUT"):
        save()

    page.goto("about:blank")  # give up on the unsent change
    _serve(app)
    app.goto("/")
    draft("Locked")
    app.stop()
    _serve(app, "readers=(anon)", "writers=admin", "username=admin", "password=right-password")
    with app.write("permission-denied", "/tiddlers/", saved("Locked"), method="PUT"):
        save()
