"""The clock that sends the sweep: `celery -A workers.scheduler beat`. It loads no engine."""

from services.settings import Settings
from services.storage.queue import create_celery

app = create_celery(Settings.from_environment().redis_url)
