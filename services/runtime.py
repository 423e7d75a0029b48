"""The composition root: the one place where a process gets its database, cache and queue."""

from dataclasses import dataclass
from functools import cached_property

from services.settings import Settings
from services.storage.cache import Cache, connect
from services.storage.database import Database, database_url
from services.storage.queue import Wake, Waker, create_celery
from services.storage.tally import Tally


@dataclass(frozen=True)
class Runtime:
    database: Database
    cache: Cache
    wake: Wake
    settings: Settings

    @cached_property
    def tally(self) -> Tally:
        return Tally(self.cache.redis)

    @classmethod
    def from_settings(cls, settings: Settings) -> "Runtime":
        return cls(
            Database(database_url(settings)),
            Cache(connect(settings.redis_url)),
            Waker(create_celery(settings.redis_url)),
            settings,
        )
