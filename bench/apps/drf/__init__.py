"""Django REST framework's browsable API: forms and XHRs, all answered with HTML. Truth is in SQLite."""

from pathlib import Path

from bench.apps.django_admin import PASSWORD, log_in, seed, serve
from bench.apps.install import from_pypi

PAGES = ("/groups/", "/groups/1/", "/")
AVOID = r"format="
_LOGIN = "/api-auth/login/?next=/groups/"


def install(home):
    from_pypi(home, "django==5.2.20", "djangorestframework==3.18.3")
    seed(home, Path(__file__).parent, "drfsite")


def start(app):
    serve(app, "drfsite")


def sign_in(app, page):
    app.goto(_LOGIN)
    log_in(page, PASSWORD)


def drive(app, page):
    def submit(case, path, method, name, meanwhile=lambda: None):
        app.goto(path)
        form = page.locator(f"#{method.lower()}-object-form")
        form.locator("[name=name]").fill(name)
        meanwhile()
        with app.write(case, path, method=method):
            form.locator("button").click()

    def delete(case, path, meanwhile=lambda: None):
        app.goto(path)
        page.click("[data-target='#deleteModal']")
        meanwhile()
        with app.write(case, path, method="DELETE"):
            page.click("#deleteModal .btn-danger")

    app.state = app.tables("auth_user", "auth_group")  # a login sets last_login
    app.goto(_LOGIN)
    app.sign_in_cases(log_in, PASSWORD, "/api-auth/login/")

    with app.no_write("options", "/groups/", method="OPTIONS"):
        page.click("button:has-text('OPTIONS')")

    submit("create", "/groups/", "POST", "editors")
    submit("create-duplicate", "/groups/", "POST", "editors")
    submit("update", "/groups/1/", "PUT", "crew")
    submit("update-blank", "/groups/1/", "PUT", "")
    delete("delete", "/groups/3/")
    delete("delete-already-gone", "/groups/2/", lambda: app.sql("delete from auth_group where id = 2"))
    submit("session-expired", "/groups/1/", "PUT", "too-late", lambda: app.drop_cookies("sessionid"))
