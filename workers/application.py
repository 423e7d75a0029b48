"""The Celery application that workers and the scheduler start from. It loads no engine."""

from typing import Any

from celery.signals import setup_logging

from weighbridge.configuration import Configuration
from weighbridge.service import logs
from weighbridge.workers.broker import create_celery

configuration = Configuration.from_environment()
logs.configure(configuration.log_level)
app = create_celery(configuration.redis_url)


@setup_logging.connect
def _keep_our_logging(**_: Any) -> None:
    """Celery sets up its own unless something listens for this."""
