"""Wagtail's starter site in French: forms and a live preview. Truth is read from SQLite."""

from bench.apps.install import from_pypi, run

PAGES = (
    "/admin/redirects/add/",
    "/admin/collections/add/",
    "/admin/groups/new/",
    "/admin/users/new/",
    "/admin/",
)
_SETTINGS = """
LANGUAGE_CODE = "fr"
WAGTAILADMIN_PERMITTED_LANGUAGES = [("fr", "Français")]
WAGTAIL_ENABLE_UPDATE_CHECK = False
WAGTAIL_GRAVATAR_PROVIDER_URL = None
WAGTAIL_AUTOSAVE_INTERVAL = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
"""
_SEED = """
from django.contrib.auth.models import User
User.objects.create_superuser('alice', 'alice@example.test', 'right-password')
"""


def install(home):
    from_pypi(home, "wagtail==8.0.1")
    run(home / "venv/bin/wagtail", "start", "demo", home / "seed")
    (home / "seed/demo/settings/local.py").write_text(_SETTINGS)
    for command in ["migrate"], ["shell", "-c", _SEED]:
        run(home / "venv/bin/python", "manage.py", *command, cwd=home / "seed")


def start(app):
    app.start(app.bin / "python", "manage.py", "runserver", "--noreload", app.port)


def _log_in(page, password):
    page.fill("#id_username", "alice")
    page.fill("#id_password", password)
    page.click("[type=submit]")


def sign_in(app, page):
    app.goto("/admin/login/")
    _log_in(page, "right-password")


def drive(app, page):
    app.state = app.tables(
        "wagtailcore_page", "wagtailredirects_redirect", "wagtailcore_collection", "auth_user"
    )

    def visit(path):
        page.goto(app.url + path, wait_until="networkidle")

    visit("/admin/login/")
    app.sign_in_cases(_log_in, "right-password", "/admin/login/")

    app.opens("open-dashboard", "/admin/")

    add = "/admin/pages/add/home/homepage/3/"
    for name, title in ("page-blank-title", " "), ("save-draft", "Erreur fatale"):
        visit(add)
        page.fill("#id_title", title)
        page.keyboard.press("Tab")
        with app.write(name, add):
            page.click("button.action-save")

    app.opens("open-editor", "/admin/pages/4/edit/")
    with app.no_write("idle-in-editor", "/editing-sessions/"):
        pass
    with app.no_write("live-preview", "/preview/"):
        page.click("[data-side-panel-toggle=preview]")
    page.click("[data-side-panel-toggle=preview]")

    with app.no_write("leave-editor", sends=False):
        visit("/admin/pages/3/")

    visit("/admin/pages/4/copy/")
    with app.write("copy-to-taken-slug", "/copy/"):
        page.click("main form [type=submit]")

    for name in "add-redirect", "add-redirect-duplicate":
        visit("/admin/redirects/add/")
        page.fill("#id_old_path", "/ancien")
        page.fill("#id_redirect_link", "http://127.0.0.1/nouveau")
        with app.write(name, "/redirects/add/"):
            page.click("main form [type=submit]")

    visit("/admin/account/")
    page.fill("[name=name_email-first_name]", "Alice")
    page.fill("[name=name_email-last_name]", "Martin")
    with app.write("save-account", "/admin/account/"):
        page.click("main form [type=submit]:visible")

    visit("/admin/pages/4/delete/")
    with app.write("delete-page", "/delete/"):
        page.click("main form [type=submit]")

    visit("/admin/collections/add/")
    page.fill("#id_name", "Trop tard")
    app.sql("delete from auth_user_groups")
    app.sql("update auth_user set is_superuser = 0")  # demoted to editor meanwhile
    app.sql("insert into auth_user_groups (user_id, group_id) values (1, 2)")
    with app.write("permission-withdrawn", "/collections/add/"):
        page.click("main form [type=submit]")

    visit(add)
    page.fill("#id_title", "Après le déjeuner")
    app.drop_cookies("sessionid")
    with app.write("session-expired", add):
        page.click("button.action-save")
