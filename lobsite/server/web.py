"""The web server."""

from django.conf import settings
from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels

from lobsite.server.binding import Bind

CONNECTIONS_PER_WORKER = 512
STOP_SECONDS = 5


def run_web(bind: Bind) -> None:
    Granian(
        "lobsite.wsgi:application",
        address=bind.ip_address,
        port=bind.port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=settings.WEB_WORKERS,
        blocking_threads=settings.WEB_THREADS,
        backpressure=CONNECTIONS_PER_WORKER,
        respawn_failed_workers=True,
        workers_kill_timeout=STOP_SECONDS,
        log_level=LogLevels.error,
        # Through our own handler, in our format.
        log_dictconfig={"handlers": {}, "loggers": {}},
    ).serve()
