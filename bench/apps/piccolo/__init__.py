"""Two tables of our own under stock Piccolo Admin, a Vue app over REST. Truth is in SQLite."""

from bench.apps.harness import HOST
from bench.apps.install import from_pypi

PAGES = ("/#/film/add/", "/#/studio/add/", "/#/film/", "/#/studio/")
AVOID = r"password|language|export"


def install(home):
    from_pypi(home, "piccolo-admin==1.14.0", "piccolo[sqlite]", "uvicorn")


def start(app):
    app.start_python("uvicorn", "films:app", "--host", HOST, "--port", app.port)


def sign_in(app, page):
    app.goto("/#/login")
    page.fill("[name=username]", "admin")
    page.fill("[name=password]", "correct-horse")
    page.press("[name=password]", "Enter")
    page.wait_for_url(lambda url: "login" not in url)
