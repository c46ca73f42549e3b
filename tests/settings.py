"""The product's own settings, on throw-away data."""

import os

from tests.support.environment import DATA_DIR, shared_environment

for _name in [name for name in os.environ if name.startswith("LOBSITE_") and "_TEST_" not in name]:
    del os.environ[_name]
os.environ.update(shared_environment())

from lobsite.settings import *  # noqa: E402
from lobsite.settings import DATABASES  # noqa: E402

if DATABASES["default"]["ENGINE"] == "lobsite.sqlite":
    # A file, so that threads meet the locks that they meet in production.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}

# Hashing is most of what making an account costs.
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
