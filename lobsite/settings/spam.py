"""The proof-of-work widget's files."""

from importlib.resources import files

# Only the files: as an installed app, altcha-django would ask for settings of views that we don't use.
STATICFILES_DIRS = [str(files("altcha_django") / "static")]
