"""The least of a Django site that serves django-machina."""

import os

from django.utils.functional import SimpleLazyObject
from djsite import *  # noqa: F403
from djsite import INSTALLED_APPS, MIDDLEWARE, TEMPLATES
from machina import MACHINA_MAIN_STATIC_DIR, MACHINA_MAIN_TEMPLATE_DIR

ROOT_URLCONF, SITE_ID = __name__, 1
MEDIA_ROOT, MEDIA_URL = os.environ["APP_DATA"] + "/media", "/media/"
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
INSTALLED_APPS += ["django.contrib.sites", "django.contrib.humanize"]
_PARTS = "conversation conversation.forum_attachments conversation.forum_polls feeds moderation search"
INSTALLED_APPS += ["mptt", "haystack", "widget_tweaks", "machina", "machina.apps.forum"]
INSTALLED_APPS += [f"machina.apps.forum_{name}" for name in f"{_PARTS} tracking member permission".split()]
MIDDLEWARE += ["machina.apps.forum_permission.middleware.ForumPermissionMiddleware"]
TEMPLATES[0]["DIRS"] = [MACHINA_MAIN_TEMPLATE_DIR]
TEMPLATES[0]["OPTIONS"]["context_processors"].append("machina.core.context_processors.metadata")
STATICFILES_DIRS = [MACHINA_MAIN_STATIC_DIR]
_IN_MEMORY = {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
CACHES = {"default": _IN_MEMORY, "machina_attachments": _IN_MEMORY}
HAYSTACK_CONNECTIONS = {"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}}


def _urls():
    from django.contrib import admin
    from django.urls import include, path

    return [path("admin/", admin.site.urls), path("", include("machina.urls"))]


urlpatterns = SimpleLazyObject(_urls)
