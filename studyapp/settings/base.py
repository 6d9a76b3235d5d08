"""Apps, pages, languages and the public address."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from django.utils.functional import SimpleLazyObject

from labelling.languages import LANGUAGE_NAMES
from studyapp.settings import environment

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the pages and catalogues inside the package, a checkout beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

BLINDTASTE_HOME = environment.HOME
BLINDTASTE_URL = environment.public_url()
BLINDTASTE_STARTS_PER_MINUTE = environment.whole_number("BLINDTASTE_STARTS_PER_MINUTE", 1000)
_HTTPS = BLINDTASTE_URL.startswith("https:")
# We speak plain HTTP, so an HTTPS address means that a proxy stands in front.
BLINDTASTE_PROXIES = environment.whole_number("BLINDTASTE_PROXIES", int(_HTTPS))

DEBUG = bool(environment.whole_number("BLINDTASTE_DEBUG", 0))
# Lazy, so that asking for help writes nothing.
SECRET_KEY = SimpleLazyObject(lambda: environment.secret_key(BLINDTASTE_HOME))

ALLOWED_HOSTS = [urlsplit(BLINDTASTE_URL).hostname, "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [BLINDTASTE_URL]
if _HTTPS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_HSTS_PRELOAD = True
    SESSION_COOKIE_SECURE = True
    CSRF_COOKIE_SECURE = True

INSTALLED_APPS = [
    "modeltranslation",
    "dashboard",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_countries",
    "labelling",
    "analysis",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

ROOT_URLCONF = "studyapp.urls"
WSGI_APPLICATION = "studyapp.wsgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

STATIC_URL = "/static/"
# Served straight from the installed apps, so that there is no collectstatic step.
WHITENOISE_USE_FINDERS = True

LANGUAGE_CODE = "en"
LANGUAGES = list(LANGUAGE_NAMES.items())
LOCALE_PATHS = [_ASSETS / "locale"]
TIME_ZONE = os.environ.get("TZ") or "UTC"
USE_TZ = True
