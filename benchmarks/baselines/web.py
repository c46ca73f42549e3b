"""python -m benchmarks.baselines.web bare|drf PORT"""

import logging
import os
import sys

import django
from django.conf import settings

from lobsite.server.binding import Bind
from lobsite.server.web import run_web

MIDDLEWARE = {
    "bare": [],
    # As `django-admin startproject` writes it.
    "drf": [
        "django.middleware.security.SecurityMiddleware",
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        "django.middleware.clickjacking.XFrameOptionsMiddleware",
    ],
}

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "lobsite.settings"
    django.setup()
    settings.ROOT_URLCONF = "benchmarks.baselines.urls"
    settings.MIDDLEWARE = MIDDLEWARE[sys.argv[1]]
    settings.REST_FRAMEWORK = {}
    # django-q2 would log every task, and Lobsite logs no post.
    logging.disable(logging.INFO)
    run_web(Bind("127.0.0.1", int(sys.argv[2])))
