"""The least of a Django site that serves django-helpdesk."""

import os

from django.utils.functional import SimpleLazyObject
from djsite import *  # noqa: F403
from djsite import INSTALLED_APPS

ROOT_URLCONF, SITE_ID = __name__, 1
MEDIA_ROOT, MEDIA_URL = os.environ["APP_DATA"] + "/media", "/media/"
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
INSTALLED_APPS += ["django.contrib.sites", "django.contrib.humanize"]
INSTALLED_APPS += ["rest_framework", "helpdesk"]
HELPDESK_TEAMS_MODE_ENABLED = HELPDESK_USE_CDN = False


def _urls():
    from django.contrib import admin
    from django.urls import include, path

    return [path("admin/", admin.site.urls), path("", include("helpdesk.urls"))]


urlpatterns = SimpleLazyObject(_urls)
