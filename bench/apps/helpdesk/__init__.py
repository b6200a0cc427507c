"""django-helpdesk: tickets, follow-ups and settings. Truth is in its SQLite file."""

from pathlib import Path

from bench.apps.django_admin import PASSWORD, log_in, seed, serve
from bench.apps.install import from_pypi, run

PAGES = ("/tickets/submit/", "/tickets/1/", "/tickets/1/edit/", "/ignore/add/", "/tickets/")
AVOID = r"/admin/|password|/api/|/rss"
_SEED = """
from helpdesk.models import Queue, Ticket
queue = Queue.objects.create(title='Support', slug='support')
Ticket.objects.create(queue=queue, title='Printer jams', description='Since Monday')
"""


def install(home):
    from_pypi(home, "django-helpdesk==2.6.1", "django==5.2.20")
    source = Path(__file__).parent
    seed(home, source, "desksite")
    env = {"PYTHONPATH": source, "APP_DATA": home / "seed", "DJANGO_SETTINGS_MODULE": "desksite"}
    run(home / "venv/bin/django-admin", "shell", "-c", _SEED, **env)


def start(app):
    serve(app, "desksite")


def sign_in(app, page):
    app.goto("/admin/login/?next=/")
    log_in(page, PASSWORD)
    page.wait_for_url(lambda url: "/admin/" not in url)
