"""django-wiki: articles, their revisions and settings. Truth is in its SQLite file."""

from pathlib import Path

from bench.apps.django_admin import seed, serve, sign_in_to_site
from bench.apps.install import from_pypi

PAGES = ("/_create/", "/first/_edit/", "/first/", "/_dir/")
AVOID = r"/admin/|_accounts"
_SEED = """
from wiki.models import URLPath
root = URLPath.create_root(title='Home', content='Start here')
URLPath.create_urlpath(root, 'first', title='First', content='Some text')
"""


def install(home):
    from_pypi(home, "wiki==0.13.0", "django==5.2.20")
    seed(home, Path(__file__).parent, "wikisite", _SEED)


def start(app):
    serve(app, "wikisite")


sign_in = sign_in_to_site
