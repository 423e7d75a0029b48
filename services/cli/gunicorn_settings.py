"""gunicorn's settings for the API."""

import gc
import signal
from typing import Any

import gevent

from weighbridge.configuration import Configuration
from weighbridge.service import logs
from weighbridge.service.quotas import MOST_WAITING

_configuration = Configuration.from_environment()
worker_class = "gevent"
workers = _configuration.api_processes
worker_connections = 3 * MOST_WAITING
keepalive = 75
control_socket_disable = True
loglevel = "warning"


def on_starting(arbiter: Any) -> None:
    """gunicorn's own setting for this would also make it word an access line for each request."""
    logs.configure(_configuration.log_level)


def post_worker_init(worker: Any) -> None:
    def stop(*arguments: Any) -> None:
        """Streams and held requests would otherwise outlast the grace period, and be cut."""
        worker.handle_exit(*arguments)
        gevent.spawn(worker.wsgi.extensions["runtime"].announcements.close)

    signal.signal(signal.SIGTERM, stop)
    gc.freeze()
    gc.set_threshold(20_000)
