"""The stock Django admin: every write is a form navigation. Truth is read from its SQLite file."""

import os
from pathlib import Path

from bench.apps.install import from_pypi, run

PAGES = ("/admin/",)
AVOID = r"password"
PASSWORD = "correct-horse"
_SEED = f"""
from django.contrib.auth.models import Group, User
User.objects.create_superuser('admin', password='{PASSWORD}')
for name in ('staff', 'doomed'): Group.objects.create(name=name)
"""


def install(home):
    from_pypi(home, "django==5.2.20")
    seed(home, Path(__file__).parent, "djsite")


def seed(home, source, settings, more=""):
    for command in ["migrate"], ["shell", "-c", _SEED + more]:
        run(home / "venv/bin/django-admin", *command, **_environment(source, home / "seed", settings))


def serve(app, settings):
    command = "runserver", "--noreload", "--insecure", app.port
    app.start(app.bin / "django-admin", *command, **_environment(app.source, app.data, settings))


def _environment(source, data, settings):
    """Another app's settings may build on `djsite`."""
    path = os.pathsep.join(map(str, (source, Path(__file__).parent)))
    return {"PYTHONPATH": path, "APP_DATA": data, "DJANGO_SETTINGS_MODULE": settings}


def start(app):
    serve(app, "djsite")


def log_in(page, password):
    page.fill("#id_username", "admin")
    page.fill("#id_password", password)
    page.click("[type=submit]")


def sign_in(app, page):
    app.goto("/admin/")
    log_in(page, PASSWORD)


def sign_in_to_site(app, page):
    """Through the admin's form, for a site that is served beside it."""
    app.goto("/admin/login/?next=/")
    log_in(page, PASSWORD)
    page.wait_for_url(lambda url: "/admin/" not in url)


def drive(app, page):
    app.state = app.tables("auth_user", "auth_group")  # a login sets last_login
    groups = "/admin/auth/group/"
    app.goto("/admin/")
    app.sign_in_cases(log_in, PASSWORD, "/admin/login/")

    for name in "add-group", "add-group-duplicate":
        app.goto(groups + "add/")
        page.fill("#id_name", "editors")
        with app.write(name, "/group/add/"):
            page.click("[name=_save]")

    app.goto(groups + "1/change/")
    page.fill("#id_name", "crew")
    with app.write("edit-save-and-continue", "/group/1/change/"):
        page.click("[name=_continue]")

    app.goto(groups)
    page.check(".action-select[value='2']")
    page.select_option("[name=action]", "delete_selected")
    with app.no_write("bulk-delete-confirmation-page", "/admin/auth/group/"):
        page.click("[name=index]")

    app.goto(groups + "2/delete/")
    app.sql("delete from auth_group where id = 2")  # a colleague got there first
    with app.write("delete-already-gone", "/group/2/delete/"):
        page.click("#content [type=submit]")

    app.goto(groups + "1/delete/")
    with app.write("delete-group", "/group/1/delete/"):
        page.click("#content [type=submit]")

    app.goto("/admin/auth/user/1/change/")
    with page.expect_popup() as opened:
        page.click("#add_id_groups")
    opened.value.fill("#id_name", "from-a-popup")
    with app.write("add-group-in-popup", "/group/add/", sends=False), opened.value.expect_event("close"):
        opened.value.click("[name=_save]", no_wait_after=True)

    app.goto(groups + "add/")
    page.fill("#id_name", "no-csrf")
    app.drop_cookies("csrftoken")
    with app.write("csrf-cookie-lost", "/group/add/"):
        page.click("[name=_save]")

    app.goto(groups + "add/")
    page.fill("#id_name", "too-late")
    app.drop_cookies("sessionid")
    with app.write("session-expired", "/group/add/"):
        page.click("[name=_save]")
