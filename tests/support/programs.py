"""Programs that some tests need."""

import os
import shutil
import sys
from pathlib import Path

import pytest

# .ci/check-install names the command that it has installed.
LOBSITE = os.environ.get("LOBSITE_TEST_COMMAND") or str(Path(sys.executable).with_name("lobsite"))


def need_program(*names, also_in=()):
    """The path of the first that is installed. Without any, the test skips; in CI it fails."""
    path = os.pathsep.join([os.environ["PATH"], *map(str, also_in)])
    for name in names:
        if found := shutil.which(name, path=path):
            return found
    return missing(f"{names[0]} is not installed")


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)
