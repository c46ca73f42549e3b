"""Importing this starts Django on an empty, throw-away SQLite database."""

import atexit
import os
import shutil
import tempfile

import django
from django.core.management import call_command

_folder = tempfile.mkdtemp(prefix="lobsite-spam-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)

for _name in [name for name in os.environ if name.startswith("LOBSITE_")]:
    del os.environ[_name]
os.environ.update(LOBSITE_DATA_DIR=_folder, DJANGO_SETTINGS_MODULE="lobsite.settings")
django.setup()
call_command("migrate", verbosity=0)
