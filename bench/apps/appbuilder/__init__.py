"""Flask-AppBuilder's own role pages, and two models of our own under it. Truth is in SQLite."""

from bench.apps.install import from_pypi

PAGES = ("/contactview/add", "/teamview/add", "/roles/add", "/contactview/list/", "/teamview/list/")
AVOID = r"password|/users|/roles/\w+/1$|permission|viewmenus|/lang/"


def install(home):
    from_pypi(home, "flask-appbuilder==5.3.1")


def start(app):
    app.start_python("flask", "--app", "contacts", "run", "--port", app.port)


def sign_in(app, page):
    app.goto("/login/")
    page.fill("#username", "admin")
    page.fill("#password", "correct-horse")
    page.press("#password", "Enter")
    page.wait_for_url(lambda url: "login" not in url)
