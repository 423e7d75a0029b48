"""The Celery application that workers and the scheduler start from. It loads no engine."""

from logging.config import dictConfig
from typing import Any

from celery.signals import setup_logging

from services import logs
from services.settings import Settings
from services.storage.queue import create_celery

settings = Settings.from_environment()
app = create_celery(settings.redis_url)


@setup_logging.connect
def _log_as_json(**_: Any) -> None:
    dictConfig(logs.configuration(settings.log_level))
