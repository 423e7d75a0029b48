"""gunicorn's settings for the API."""

import gc
import signal
from typing import Any

import gevent

from services import logs
from services.access.shares import MOST_WAITING
from services.settings import Settings

_settings = Settings.from_environment()
worker_class = "gevent"
workers = _settings.api_processes
worker_connections = 3 * MOST_WAITING
keepalive = 75
control_socket_disable = True
loglevel = "warning"


def on_starting(arbiter: Any) -> None:
    """gunicorn's own setting for this would also make it word an access line for each request."""
    logs.configure(_settings.log_level)


def post_worker_init(worker: Any) -> None:
    def stop(*arguments: Any) -> None:
        """Streams and held requests would otherwise outlast the grace period, and be cut."""
        worker.handle_exit(*arguments)
        gevent.spawn(worker.wsgi.extensions["news"].close)

    signal.signal(signal.SIGTERM, stop)
    gc.freeze()
    gc.set_threshold(20_000)
