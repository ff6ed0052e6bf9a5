"""Settings for both deployments. DATABASE_URL selects PostgreSQL, and REDIS_URL selects Redis."""

import os
import zlib
from pathlib import Path
from typing import Any

import django_stubs_ext
import environ
from django.utils.csp import CSP

from backend.core.data_directory import ensure_data_directory, load_secret_key
from labeling.version import __version__

django_stubs_ext.monkeypatch()
env = environ.Env()

# Deny other system accounts access to the database and the photos, wherever the data directory is.
os.umask(0o027)
DATA_DIR = ensure_data_directory()
SECRET_KEY = load_secret_key(DATA_DIR)
DEBUG = env.bool("GRAINMARK_DEBUG", False)
PUBLIC_HOSTS = env.list("GRAINMARK_HOSTS", default=[])
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *PUBLIC_HOSTS]

# Set behind a proxy that terminates TLS.
HTTPS = env.bool("GRAINMARK_HTTPS", False)
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = HTTPS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS
SECURE_HSTS_SECONDS = 30 * 24 * 3600 if HTTPS else 0
SECURE_REDIRECT_EXEMPT = ["^healthz$"]
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "script-src": [CSP.SELF, CSP.WASM_UNSAFE_EVAL],  # WebAssembly hashes photos before they are uploaded
    "img-src": [CSP.SELF, "data:", "blob:"],
    "form-action": [CSP.SELF],
    **{name: [CSP.NONE] for name in ("object-src", "base-uri", "frame-ancestors")},
}

# A wheel carries static/ and templates/ inside the package; a checkout has them beside it.
PACKAGE_DIR = Path(__file__).resolve().parent
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

GRAINMARK_APPS = [
    "backend.core",
    "backend.accounts",
    "backend.projects",
    "backend.jobs",
    "backend.photos",
    "backend.annotations",
    "backend.prelabels",
    "backend.suggestions",
    "backend.review",
    "backend.datasets",
    "backend.reports",
    "backend.traits",
    "backend.operations",
]
INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    *GRAINMARK_APPS,
]
MIDDLEWARE = [
    "backend.core.middleware.AllowedHostMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "backend.core.middleware.PageMiddleware",
]
ROOT_URLCONF = "backend.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
            ],
            "builtins": [
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "backend.core.templatetags.interface",
            ],
        },
    }
]

SQLITE: dict[str, Any] = {
    "ENGINE": "backend.core.db.sqlite",
    "NAME": DATA_DIR / "grainmark.sqlite3",
    "CONN_MAX_AGE": None,
    "OPTIONS": {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
    },
}
DATABASES: dict[str, Any] = {"default": SQLITE}
if env.str("DATABASE_URL", ""):
    # Under ASGI each request has a thread of its own, and would otherwise open a connection of its own.
    DATABASES["default"] = env.db() | {"CONN_HEALTH_CHECKS": True}
    _pool = {"min_size": 2, "max_size": 16, "timeout": 15}
    DATABASES["default"].setdefault("OPTIONS", {}).update(pool=_pool, prepare_threshold=1)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = env.str("REDIS_URL", "")
CHANNEL_LAYERS = {
    "default": {"BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer", "CONFIG": {"hosts": [REDIS_URL]}}
    if REDIS_URL
    else {"BACKEND": "channels.layers.InMemoryChannelLayer", "CONFIG": {"capacity": 1000}}
}

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["backend.accounts.sessions.Backend"]
SESSION_ENGINE = "backend.accounts.sessions"
_VALIDATORS = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    *({"NAME": f"{_VALIDATORS}.{name}Validator"} for name in ("MinimumLength", "CommonPassword", "NumericPassword")),
    # The default of 0.7 would also reject a long password that merely contains a short name.
    {"NAME": f"{_VALIDATORS}.UserAttributeSimilarityValidator", "OPTIONS": {"max_similarity": 0.9}},
]
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "login"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "backend.accounts.permissions.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["backend.core.json.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["backend.core.json.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "backend.core.exception_handlers.handle_api_exception",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Grainmark",
    "VERSION": __version__,
    "OAS_VERSION": "3.1.0",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],
    "SCHEMA_PATH_PREFIX": "/api/",
}
DATA_UPLOAD_MAX_MEMORY_SIZE = 64 * 2**20
DATA_UPLOAD_MAX_NUMBER_FILES = 1000  # each holds a file descriptor until the request ends
FILE_UPLOAD_TEMP_DIR = DATA_DIR / "tmp"
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.TemporaryFileUploadHandler"]

# The URL changes with the files, so browsers can cache the editor's modules without revalidation.
STATICFILES_DIRS = [ASSETS_DIR / "static"]
_static_mtimes = sorted(path.stat().st_mtime_ns for path in (ASSETS_DIR / "static").rglob("*"))
STATIC_URL = f"/static/{zlib.crc32(repr(_static_mtimes).encode()):x}/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0 if DEBUG else 365 * 24 * 3600

TIME_ZONE = env.str("GRAINMARK_TIME_ZONE", "UTC")
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "backend.core.log_formatting.JsonLinesFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "backend": {"level": env.str("GRAINMARK_LOG_LEVEL", "WARNING").upper()},
        "django": {"handlers": [], "level": "ERROR"},
        "psycopg.pool": {"level": "ERROR"},
        "pyvips": {"level": "ERROR"},
    },
}
