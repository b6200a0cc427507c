"""The least of a Django site that serves django-machina."""

import os

from django.utils.functional import SimpleLazyObject
from machina import MACHINA_MAIN_STATIC_DIR, MACHINA_MAIN_TEMPLATE_DIR

SECRET_KEY, ALLOWED_HOSTS, SITE_ID, STATIC_URL = "test-only", ["127.0.0.1"], 1, "/static/"
ROOT_URLCONF, MEDIA_ROOT, MEDIA_URL = __name__, os.environ["APP_DATA"] + "/media", "/media/"
DATABASES = {
    "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": os.environ["APP_DATA"] + "/db.sqlite3"}
}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
_CONTRIB = "admin auth contenttypes sessions sites messages staticfiles humanize"
INSTALLED_APPS = [f"django.contrib.{name}" for name in _CONTRIB.split()]
_PARTS = "conversation conversation.forum_attachments conversation.forum_polls feeds moderation search"
INSTALLED_APPS += ["mptt", "haystack", "widget_tweaks", "machina", "machina.apps.forum"]
INSTALLED_APPS += [f"machina.apps.forum_{name}" for name in f"{_PARTS} tracking member permission".split()]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "machina.apps.forum_permission.middleware.ForumPermissionMiddleware",
]
_PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
    "machina.core.context_processors.metadata",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [MACHINA_MAIN_TEMPLATE_DIR],
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": _PROCESSORS},
    }
]
STATICFILES_DIRS = [MACHINA_MAIN_STATIC_DIR]
_IN_MEMORY = {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
CACHES = {"default": _IN_MEMORY, "machina_attachments": _IN_MEMORY}
HAYSTACK_CONNECTIONS = {"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}}


def _urls():
    from django.contrib import admin
    from django.urls import include, path

    return [path("admin/", admin.site.urls), path("", include("machina.urls"))]


urlpatterns = SimpleLazyObject(_urls)
