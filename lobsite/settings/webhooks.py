"""Where webhooks may go, and when they are retried."""

import ssl
from datetime import timedelta

from lobsite.settings import environment

_RETRIES = 5
_LONGEST_DELAY = timedelta(days=30)


def _delays(value: str) -> list[timedelta]:
    seconds = [float(item) for item in environment.comma_list(value)]
    if not 1 <= len(seconds) <= _RETRIES or not all(0 <= s <= _LONGEST_DELAY.total_seconds() for s in seconds):
        raise ValueError(value)
    return [timedelta(seconds=delay) for delay in seconds]


def _certificate_file(path: str) -> str:
    if path:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    return path


WEBHOOK_ALLOW_NETWORKS = environment.networks("LOBSITE_WEBHOOK_ALLOW_NETWORKS")
WEBHOOK_CA_FILE = environment.read("LOBSITE_WEBHOOK_CA_FILE", "", _certificate_file, "a PEM file of certificates")
WEBHOOK_RETRY_DELAYS = environment.read(
    "LOBSITE_WEBHOOK_RETRY_SECONDS",
    "60,300,1800,7200,43200",
    _delays,
    "one to five numbers of seconds, like 60,300,1800,7200,43200",
)
