"""The `WEIGHBRIDGE_*` variables."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from platformdirs import user_data_path

from services.errors import InputError, quoted

_REDIS_SCHEMES = ("redis://", "rediss://", "unix://")


@dataclass(frozen=True)
class Settings:
    data_dir: Path
    configured_database_url: str | None = None
    configured_redis_url: str | None = None
    api_processes: int = 2
    worker_processes: int = 2

    @classmethod
    def from_environment(cls, data_dir: Path | None = None) -> "Settings":
        redis_url = _variable("REDIS_URL")
        if redis_url:
            redis_url = redis_url.replace("redis+socket://", "unix://", 1)
            if not redis_url.startswith(_REDIS_SCHEMES):
                raise InputError(f"WEIGHBRIDGE_REDIS_URL must start with one of {_REDIS_SCHEMES}.")
        return cls(
            Path(data_dir or _variable("DATA_DIR") or user_data_path("weighbridge"))
            .expanduser()
            .resolve(),
            _variable("DATABASE_URL"),
            redis_url,
            _count("API_PROCESSES", cls.api_processes),
            _count("WORKER_PROCESSES", cls.worker_processes),
        )

    @property
    def redis_socket(self) -> Path:
        return self.data_dir / "redis.sock"

    @property
    def redis_url(self) -> str:
        return self.configured_redis_url or f"unix://{quote(str(self.redis_socket))}"


def _variable(name: str) -> str | None:
    return os.environ.get(f"WEIGHBRIDGE_{name}") or None


def _count(name: str, default: int) -> int:
    text = _variable(name) or str(default)
    if not text.isdecimal() or int(text) < 1:
        raise InputError(f"WEIGHBRIDGE_{name} must be a whole number from 1, not {quoted(text)}.")
    return int(text)
