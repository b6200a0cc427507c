"""Postorius: Django forms over Mailman's REST API. Truth is in the SQLite files of both."""

from pathlib import Path

from bench.apps.harness import HOST, free_port
from bench.apps.install import from_pypi, run

_LIST = "/postorius/lists/news.example.test"
PAGES = (
    "/postorius/lists/new/",
    "/postorius/domains/new/",
    *(f"{_LIST}/{page}" for page in ("bans/", "members/moderator/", "settings/", "header-matches/")),
    "/postorius/bans/",
    "/postorius/lists/",
)
# The explorer's own account, and what only asks a subscriber to confirm.
AVOID = r"/accounts/|/user-profile/|/users|subscribe"

_MAILMAN = """
[mailman]
layout: here
[paths.here]
var_dir: {data}/mailman
[mta]
incoming: mailman.mta.null.NullMTA
[webservice]
hostname: {host}
port: {port}
workers: 1
"""
_SEED = """
from allauth.account.models import EmailAddress
from django.contrib.auth.models import User
from django_mailman3.lib.mailman import get_mailman_client
from django_mailman3.models import MailDomain
get_mailman_client().create_domain('example.test').create_list('news')
MailDomain.objects.create(site_id=1, mail_domain='example.test')
alice = User.objects.create_superuser('alice', 'alice@example.test', 'right-password')
EmailAddress.objects.create(user=alice, email=alice.email, verified=True, primary=True)
"""


def install(home):
    pins = "postorius==1.3.13 mailman==3.3.10 django==5.0.14 django-allauth==65.23.4 sqlalchemy==2.0.44"
    from_pypi(home, *pins.split())
    env = {"PYTHONPATH": Path(__file__).parent, "APP_DATA": home / "seed"}
    run(home / "venv/bin/django-admin", "migrate", "--settings", "listsite", **env)


def start(app):
    port = free_port()
    (app.data / "mailman.cfg").write_text(_MAILMAN.format(data=app.data, host=HOST, port=port))
    # Of Mailman's runners only this one starts, so no mail leaves its queue.
    app.start(app.bin / "runner", "-C", app.data / "mailman.cfg", "--runner=rest:0:1", port=port)
    env = {
        "PYTHONPATH": app.source,
        "DJANGO_SETTINGS_MODULE": "listsite",
        "APP_DATA": app.data,
        "MAILMAN_URL": f"http://{HOST}:{port}",
        "SITE": app.url,
    }
    run(app.bin / "django-admin", "shell", "-c", _SEED, **env)
    options = "--noreload", "--insecure", "--skip-checks"
    app.start(app.bin / "django-admin", "runserver", *options, f"{HOST}:{app.port}", **env)


def sign_in(app, page):
    app.goto("/accounts/login/")
    page.fill("[name=login]", "alice")
    page.fill("[name=password]", "right-password")
    page.press("[name=password]", "Enter")
    page.wait_for_url("**/postorius/lists/**")
