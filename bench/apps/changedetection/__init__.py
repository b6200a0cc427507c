"""changedetection.io, watching only files that it serves itself. Truth is in its JSON files."""

import json

from bench.apps.install import from_pypi, run

PAGES = ("/", "/tags/list")
AVOID = r"share|settings|notif|llm|\bai\b|browser|proxy|recheck|checknow"
_SETTINGS = "url", "title", "paused"


def install(home):
    from_pypi(home, "changedetection.io==0.60.10")
    # A store that it makes by itself starts out watching two public sites.
    empty_store = (
        "from changedetectionio.store import ChangeDetectionStore as Store;"
        " Store('.', include_default_watches=False)"
    )
    run(home / "venv/bin/python", "-c", empty_store, cwd=home / "seed")


def start(app):
    app.start(
        *(app.bin / "changedetection.io", "-d", app.data, "-h", "127.0.0.1", "-p", app.port),
        DISABLE_VERSION_CHECK="true",
        ALLOW_IANA_RESTRICTED_ADDRESSES="true",
        FETCH_WORKERS=1,
    )


def drive(app, page):
    def settings():
        """What the user set. The app rewrites the rest of a watch at each check."""
        files = sorted([*app.data.glob("*/watch.json"), *app.data.glob("*/tag.json")])
        records = [json.loads(file.read_bytes()) for file in files]
        return [[record.get(field) for field in _SETTINGS] for record in records]

    app.state = settings

    def add_watch(name, url):
        app.goto("/")
        page.fill("#url", url)
        with app.write(name, method="*"):
            page.click("#add-watch-go")

    def edit(name, fields, meanwhile=lambda: None):
        app.goto("/")
        page.get_by_role("link", name="Edit", exact=True).click()
        page.wait_for_url("**/edit/**")
        for field, value in fields.items():
            page.fill(field, value)
        meanwhile()
        with app.write(name, method="*"):
            page.click("#save_button")

    address = f"{app.url}/static/styles/styles.css"
    mistyped = address.replace("http", "htp")
    add_watch("add-watch", address)
    add_watch("add-watch-bad-url", mistyped)
    edit("rename-watch", {"#title": "House style"})
    edit("edit-bad-url", {"#url": mistyped})

    with app.no_write("open-list", method="*"):
        app.goto("/")
    app.idle("idle")
    with app.write("pause-watch", method="*"):
        page.get_by_role("button", name="Pause checks", exact=True).click()

    for name in "add-group", "add-group-duplicate":
        app.goto("/tags/list")
        page.fill("#name", "Prices")
        with app.write(name, method="*"):
            page.keyboard.press("Enter")

    edit("session-expired", {"#title": "Old style"}, app.drop_cookies)
