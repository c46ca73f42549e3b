"""Logs and monitoring."""

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["console"], "level": "INFO"},
    # httpx logs whole addresses at INFO, and a webhook's path often holds a token.
    "loggers": {"httpx": {"level": "WARNING"}},
}
