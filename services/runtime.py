"""The composition root: the one place where a process gets its database, cache and queue."""

from dataclasses import dataclass

from services.settings import Settings
from services.storage.cache import Cache, connect
from services.storage.database import Database, database_url
from services.storage.queue import Wake, Waker, create_celery


@dataclass(frozen=True)
class Runtime:
    database: Database
    cache: Cache
    wake: Wake
    settings: Settings

    @classmethod
    def from_settings(cls, settings: Settings) -> "Runtime":
        return cls(
            Database(database_url(settings)),
            Cache(connect(settings.redis_url)),
            Waker(create_celery(settings.redis_url)),
            settings,
        )
