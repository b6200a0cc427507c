"""Syncthing, cut off from every peer and service. Truth is in its config.xml and its database."""

from xml.etree import ElementTree

from bench.apps.install import from_conda_forge, run

AVOID = r"settings|advanced|device|usage"
_ALONE = {
    "listenAddress": "tcp://127.0.0.1:0",
    "globalAnnounceEnabled": "false",
    "localAnnounceEnabled": "false",
    "relaysEnabled": "false",
    "natEnabled": "false",
    "stunKeepaliveStartS": "0",
    "crashReportingEnabled": "false",
    "urAccepted": "-1",
    "autoUpgradeIntervalH": "0",
    "setLowPriority": "false",
}
# The example in Syncthing's manual. With discovery off, there is no address to dial.
_PEER = "MFZWI3D-BONSGYC-YLTMRWG-C43ENR5-QXGZDMM-FZWI3DP-BONSGYY-LTMRWAD"


def install(home):
    from_conda_forge(home, "syncthing=2.0.15")
    login = "--gui-user=alice", "--gui-password=right-password"
    run(home / "env/bin/syncthing", "generate", "--home", home / "seed/home", "--no-port-probing", *login)


def start(app):
    config = app.data / "home/config.xml"
    tree = ElementTree.parse(config)
    for option, value in _ALONE.items():
        tree.find(f"options/{option}").text = value
    tree.find("gui/address").text = f"127.0.0.1:{app.port}"
    tree.write(config)
    options = "--no-browser", "--no-restart", "--no-upgrade", "--no-port-probing"
    folders = "--config", config.parent, "--data", app.data / "state"
    app.start(app.home / "env/bin/syncthing", "serve", *folders, *options, HOME=app.data)
    app.db = app.data / "state/index-v2/main.db"


def _log_in(page, password):
    page.fill("#user", "alice")
    page.fill("#password", password)
    page.keyboard.press("Enter")
    page.wait_for_selector("text=Add Folder" if password == "right-password" else "text=Incorrect user name")


def sign_in(app, page):
    app.goto("/")
    _log_in(page, "right-password")


def drive(app, page):
    config = app.data / "home/config.xml"
    app.state = config.read_bytes

    app.goto("/")
    signed_in = app.changes("select value from kv where key = 'misc/sessions'")
    app.sign_in_cases(_log_in, "right-password", "/auth/password", signed_in)

    def save(name, modal, meanwhile=lambda: None):
        page.hover(f"{modal} .modal-footer button:has-text('Save')")
        with app.write(name, method="*"):
            meanwhile()  # At the last moment: the page reloads as soon as one of its polls is refused.
            page.mouse.down()
            page.mouse.up()

    def open_modal(button, modal):
        page.click(button)
        page.wait_for_selector(f"{modal}.in")

    open_modal("button:has-text('Add Folder')", "#editFolder")
    page.fill("#folderLabel", "Photos")
    page.fill("#folderPath", str(app.data / "photos"))
    save("add-folder", "#editFolder")

    open_modal("button:has-text('Add Remote Device')", "#editDevice")
    page.fill("#deviceID", _PEER)
    page.fill("#editDevice #name", "Laptop")
    save("add-device", "#editDevice")

    page.click("button.panel-heading:has-text('Photos')")
    with app.write("pause-folder", method="*"):
        page.click(".panel:has-text('Photos') button:has-text('Pause'):visible")

    with app.no_write("reload", method="*"):
        page.reload()
        page.wait_for_selector("text=Photos")
    with app.no_write("idle", method="*", sends=False):
        page.wait_for_timeout(2000)

    def open_settings():
        page.click("a.dropdown-toggle:has-text('Actions')")
        open_modal("a:has-text('Settings'):visible", "#settings")

    open_settings()
    page.fill("#DeviceName", "Attic")
    save("session-expired", "#settings", app.drop_cookies)

    sign_in(app, page)
    page.wait_for_selector("text=Photos")
    open_settings()
    page.fill("#DeviceName", "Study")
    # The disk that holds the settings goes away. A read-only folder would not stop root.
    unplugged = config.parent.rename(app.data / "unplugged")
    app.state = (unplugged / config.name).read_bytes
    save("rename-settings-disk-gone", "#settings")
