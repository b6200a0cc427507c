"""The least of a Django site that serves django-wiki."""

import os

from django.utils.functional import SimpleLazyObject
from djsite import *  # noqa: F403
from djsite import INSTALLED_APPS, TEMPLATES

ROOT_URLCONF, SITE_ID = __name__, 1
MEDIA_ROOT, MEDIA_URL = os.environ["APP_DATA"] + "/media", "/media/"
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
INSTALLED_APPS += ["django.contrib.sites", "django.contrib.humanize"]
INSTALLED_APPS += "django_nyt mptt sekizai sorl.thumbnail wiki wiki.plugins.notifications".split()
TEMPLATES[0]["OPTIONS"]["context_processors"].append("sekizai.context_processors.sekizai")


def _urls():
    from django.contrib import admin
    from django.urls import include, path

    return [
        path("admin/", admin.site.urls),
        path("notifications/", include("django_nyt.urls")),
        path("", include("wiki.urls")),
    ]


urlpatterns = SimpleLazyObject(_urls)
