"""The django-q2 cluster."""

import logging
import signal
import sys
import time

from django.db import Error, connections
from django_q.cluster import Cluster

from forms import stopping
from lobsite.schedules import install_schedules
from lobsite.server import heartbeat

logger = logging.getLogger(__name__)


def run_cluster(pulse: heartbeat.Pulse) -> None:
    stopping.share_with_children()
    heartbeat.report_to(pulse)
    try:
        install_schedules()
    except Error as error:
        logger.error("The task cluster can't reach the database: %s", type(error).__name__)
        sys.exit(1)
    connections.close_all()

    cluster = Cluster()
    # django-q2's own handler blocks inside the signal, and gives long tasks no notice.
    signal.signal(signal.SIGTERM, lambda *_: stopping.announce())
    cluster.start()
    while cluster.sentinel.is_alive() and not stopping.is_announced():
        time.sleep(0.25)
    cluster.stop()
