"""Settings for the Django REST framework quickstart."""

import os

SECRET_KEY = "test-only"
ALLOWED_HOSTS = ["127.0.0.1"]
ROOT_URLCONF = "drfurls"
STATIC_URL = "/static/"
DATABASES = {
    "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": os.environ["APP_DATA"] + "/db.sqlite3"}
}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # fast logins
INSTALLED_APPS = [f"django.contrib.{a}" for a in ["auth", "contenttypes", "sessions", "staticfiles"]] + [
    "rest_framework"
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
