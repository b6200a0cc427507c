"""The least of a Django site that serves Postorius."""

import os

from django.utils.functional import SimpleLazyObject

SECRET_KEY, DEBUG, ALLOWED_HOSTS, SITE_ID, USE_TZ = "test-only", False, ["127.0.0.1"], 1, True
ROOT_URLCONF, STATIC_URL = "listsite", "/static/"
LOGIN_URL, LOGIN_REDIRECT_URL, LOGOUT_URL = "account_login", "list_index", "account_logout"
MAILMAN_REST_API_URL = os.environ.get("MAILMAN_URL", "")
MAILMAN_REST_API_USER, MAILMAN_REST_API_PASS = "restadmin", "restpass"
POSTORIUS_TEMPLATE_BASE_URL = os.environ.get("SITE", "")
DATABASES = {
    "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": os.environ["APP_DATA"] + "/db.sqlite3"}
}
INSTALLED_APPS = [
    *(
        f"django.contrib.{name}"
        for name in "auth contenttypes sessions sites messages staticfiles humanize".split()
    ),
    *"postorius django_mailman3 django_gravatar allauth allauth.account allauth.socialaccount".split(),
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "postorius.middleware.PostoriusMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "django_mailman3.context_processors.common",
                "postorius.context_processors.postorius",
            ]
        },
    }
]
MESSAGE_TAGS = {40: "danger"}  # as in Postorius's example project
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
LOGGING = {
    "version": 1,
    "handlers": {"out": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["out"], "level": "ERROR"},
}


def _urls():
    from django.urls import include, path

    return [
        path("postorius/", include("postorius.urls")),
        path("", include("django_mailman3.urls")),
        path("accounts/", include("allauth.urls")),
    ]


urlpatterns = SimpleLazyObject(_urls)
