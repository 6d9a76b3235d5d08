"""The public address and what follows from it, the web server, its limits and its log."""

import os
from urllib.parse import urlsplit

from django.utils.functional import SimpleLazyObject

from studyapp.settings import environment

BLINDTASTE_URL = environment.public_url()
BLINDTASTE_URL_IS_SET = bool(environment.text("BLINDTASTE_URL"))
BLINDTASTE_SERVED_AT = environment.SERVED_AT
BLINDTASTE_STARTS_PER_MINUTE = environment.whole_number("BLINDTASTE_STARTS_PER_MINUTE", 1000)
_HTTPS = BLINDTASTE_URL.startswith("https:")
# We speak plain HTTP, so an HTTPS address means that a proxy stands in front.
BLINDTASTE_PROXIES = environment.whole_number("BLINDTASTE_PROXIES", int(_HTTPS))

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Eight workers stay within the 100 connections that PostgreSQL allows by default.
BLINDTASTE_WEB_WORKERS = environment.whole_number("BLINDTASTE_WEB_WORKERS", min(_CORES, 8), 1)
# More threads only help while some wait for the network.
_REMOTE = environment.text("DATABASE_URL") or environment.text("BLINDTASTE_S3_BUCKET")
BLINDTASTE_WEB_THREADS = environment.whole_number("BLINDTASTE_WEB_THREADS", 4 if _REMOTE else 1, 1)

DEBUG = bool(environment.whole_number("BLINDTASTE_DEBUG", 0))
# Lazy, so that asking for help writes nothing.
SECRET_KEY = SimpleLazyObject(lambda: environment.secret_key(environment.HOME))

_HOST = urlsplit(BLINDTASTE_URL).hostname or ""
ALLOWED_HOSTS = [
    f"[{_HOST}]" if ":" in _HOST else _HOST,
    *("127.0.0.1", "localhost", "[::1]"),
    *environment.text("BLINDTASTE_ALLOWED_HOSTS").replace(",", " ").split(),
]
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
else:
    # Browsers ignore it over plain HTTP, with an error in their console.
    SECURE_CROSS_ORIGIN_OPENER_POLICY = None

CONTENT_SECURITY_POLICY = {
    "default-src": "'self'",
    "img-src": "'self' data:",
    "object-src": "'none'",
    "base-uri": "'none'",
    "form-action": "'self'",
    "frame-ancestors": "'none'",
}

# Any request but a researcher's upload. A study file of 1 MB triples when a form encodes it.
DATA_UPLOAD_MAX_MEMORY_SIZE = 4 * 2**20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "redacting": {"()": "logging.Formatter" if DEBUG else "hosting.logs.RedactingFormatter"}
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "redacting"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        # Scanners ask for missing pages all day.
        "django.request": {"level": "ERROR"},
        # It warns that the embedded broker has no host name.
        "kombu.connection": {"level": "ERROR"},
    },
}
