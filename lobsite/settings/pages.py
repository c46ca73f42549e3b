"""Templates and static files."""

from lobsite.settings.environment import PACKAGE_DIR

# A wheel carries the templates inside the package; a checkout has them beside it.
_FOLDERS = [PACKAGE_DIR / "templates", PACKAGE_DIR.parent / "templates"]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [next(folder for folder in _FOLDERS if folder.is_dir())],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["heroicons.templatetags.heroicons"],
        },
    }
]

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
