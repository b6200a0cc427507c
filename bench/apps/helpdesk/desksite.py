"""The least of a Django site that serves django-helpdesk."""

import os

from django.utils.functional import SimpleLazyObject

SECRET_KEY, ALLOWED_HOSTS, SITE_ID, STATIC_URL = "test-only", ["127.0.0.1"], 1, "/static/"
ROOT_URLCONF, MEDIA_ROOT, MEDIA_URL = __name__, os.environ["APP_DATA"] + "/media", "/media/"
DATABASES = {
    "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": os.environ["APP_DATA"] + "/db.sqlite3"}
}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
_CONTRIB = "admin auth contenttypes sessions sites messages staticfiles humanize"
INSTALLED_APPS = [f"django.contrib.{name}" for name in _CONTRIB.split()]
INSTALLED_APPS += ["rest_framework", "helpdesk"]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
_PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": _PROCESSORS},
    }
]
HELPDESK_TEAMS_MODE_ENABLED = HELPDESK_USE_CDN = False


def _urls():
    from django.contrib import admin
    from django.urls import include, path

    return [path("admin/", admin.site.urls), path("", include("helpdesk.urls"))]


urlpatterns = SimpleLazyObject(_urls)
