"""django-wiki: articles, their revisions and settings. Truth is in its SQLite file."""

from pathlib import Path

from bench.apps.django_admin import PASSWORD, log_in, seed, serve
from bench.apps.install import from_pypi, run

PAGES = ("/_create/", "/first/_edit/", "/first/", "/_dir/")
AVOID = r"/admin/|_accounts"
_SEED = """
from wiki.models import URLPath
root = URLPath.create_root(title='Home', content='Start here')
URLPath.create_urlpath(root, 'first', title='First', content='Some text')
"""


def install(home):
    from_pypi(home, "wiki==0.13.0", "django==5.2.20")
    source = Path(__file__).parent
    seed(home, source, "wikisite")
    env = {"PYTHONPATH": source, "APP_DATA": home / "seed", "DJANGO_SETTINGS_MODULE": "wikisite"}
    run(home / "venv/bin/django-admin", "shell", "-c", _SEED, **env)


def start(app):
    serve(app, "wikisite")


def sign_in(app, page):
    app.goto("/admin/login/?next=/")
    log_in(page, PASSWORD)
    page.wait_for_url(lambda url: "/admin/" not in url)
