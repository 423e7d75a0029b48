"""The Celery application. Tasks only call into `services`."""
