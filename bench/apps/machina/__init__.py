"""django-machina: a forum's topics, replies and profiles. Truth is in its SQLite file."""

from pathlib import Path

from bench.apps.django_admin import PASSWORD, log_in, seed, serve
from bench.apps.install import from_pypi, run

PAGES = ("/forum/talk-1/topic/create/", "/member/profile/edit/", "/forum/talk-1/")
AVOID = r"/admin/|/feeds"
_SEED = """
from machina.apps.forum.models import Forum
Forum.objects.create(name='Talk', type=Forum.FORUM_POST)
"""


def install(home):
    from_pypi(home, "django-machina==1.3.1", "django==4.2.26", "setuptools==80.9.0")
    source = Path(__file__).parent
    seed(home, source, "forumsite")
    env = {"PYTHONPATH": source, "APP_DATA": home / "seed", "DJANGO_SETTINGS_MODULE": "forumsite"}
    run(home / "venv/bin/django-admin", "shell", "-c", _SEED, **env)


def start(app):
    serve(app, "forumsite")


def sign_in(app, page):
    app.goto("/admin/login/?next=/")
    log_in(page, PASSWORD)
    page.wait_for_url(lambda url: "/admin/" not in url)
