"""The Celery application that workers and the scheduler start from. It loads no engine."""

from typing import Any

from celery.signals import setup_logging

from services import logs
from services.settings import Settings
from services.storage.queue import create_celery

settings = Settings.from_environment()
logs.configure(settings.log_level)
app = create_celery(settings.redis_url)


@setup_logging.connect
def _keep_our_logging(**_: Any) -> None:
    """Celery sets up its own unless something listens for this."""
