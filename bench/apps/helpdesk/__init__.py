"""django-helpdesk: tickets, follow-ups and settings. Truth is in its SQLite file."""

from pathlib import Path

from bench.apps.django_admin import seed, serve, sign_in_to_site
from bench.apps.install import from_pypi

PAGES = ("/tickets/submit/", "/tickets/1/", "/tickets/1/edit/", "/ignore/add/", "/tickets/")
AVOID = r"/admin/|password|/api/|/rss"
_SEED = """
from helpdesk.models import Queue, Ticket
queue = Queue.objects.create(title='Support', slug='support')
Ticket.objects.create(queue=queue, title='Printer jams', description='Since Monday')
"""


def install(home):
    from_pypi(home, "django-helpdesk==2.6.1", "django==5.2.20")
    seed(home, Path(__file__).parent, "desksite", _SEED)


def start(app):
    serve(app, "desksite")


sign_in = sign_in_to_site
