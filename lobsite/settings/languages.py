"""The languages of the pages that visitors and strangers see."""

from lobsite.settings.environment import PACKAGE_DIR

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("ko", "한국어"), ("id", "Bahasa Indonesia"), ("nl", "Nederlands")]
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
