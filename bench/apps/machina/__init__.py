"""django-machina: a forum's topics, replies and profiles. Truth is in its SQLite file."""

from pathlib import Path

from bench.apps.django_admin import seed, serve, sign_in_to_site
from bench.apps.install import from_pypi

PAGES = ("/forum/talk-1/topic/create/", "/member/profile/edit/", "/forum/talk-1/")
AVOID = r"/admin/|/feeds"
_SEED = """
from machina.apps.forum.models import Forum
Forum.objects.create(name='Talk', type=Forum.FORUM_POST)
"""


def install(home):
    from_pypi(home, "django-machina==1.3.1", "django==4.2.26", "setuptools==80.9.0")
    seed(home, Path(__file__).parent, "forumsite", _SEED)


def start(app):
    serve(app, "forumsite")


sign_in = sign_in_to_site
