"""The `WEIGHBRIDGE_*` variables."""

import os
import re
import ssl
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import cast
from urllib.parse import quote

from platformdirs import user_data_path

from weighbridge.errors import InputError
from weighbridge.vocabulary import ROLES, Role
from weighbridge.wording import quoted

_REDIS_SCHEMES = ("redis://", "rediss://", "unix://")
_LOG_LEVELS = ("info", "warning", "error")


@dataclass(frozen=True)
class Oidc:
    issuer: str
    audience: str
    roles: Mapping[str, Role]
    roles_claim: str = "roles"
    agency: str | None = None
    agency_claim: str | None = None
    jwks_url: str | None = None
    client_id: str | None = None
    client_secret: str | None = None


@dataclass(frozen=True)
class Configuration:
    data_dir: Path
    configured_database_url: str | None = None
    configured_redis_url: str | None = None
    api_processes: int = 2
    worker_processes: int = 2
    webhook_allow: Sequence[IPv4Network | IPv6Network] = ()
    ca_file: Path | None = None
    oidc: Oidc | None = None
    public_url: str | None = None
    rate_limit: int = 500
    jobs_per_agency: int = 2
    metrics_token: str | None = None
    log_level: str = _LOG_LEVELS[0]

    @classmethod
    def from_environment(cls, data_dir: Path | None = None) -> "Configuration":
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
            _ranges("WEBHOOK_ALLOW"),
            Path(ca_file).resolve() if (ca_file := _variable("CA_FILE")) else None,
            _oidc(),
            _public_url(),
            _count("RATE_LIMIT", cls.rate_limit),
            _count("JOBS_PER_AGENCY", cls.jobs_per_agency),
            _variable("METRICS_TOKEN"),
            _log_level(),
        )

    def tls(self) -> ssl.SSLContext:
        return trusting(self.ca_file)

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


def _log_level() -> str:
    level = (_variable("LOG_LEVEL") or Configuration.log_level).lower()
    if level not in _LOG_LEVELS:
        raise InputError(f"WEIGHBRIDGE_LOG_LEVEL must be one of {_LOG_LEVELS}.")
    return level


def _items(name: str) -> list[str]:
    return [item.strip() for item in (_variable(name) or "").split(",") if item.strip()]


def _ranges(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(item) for item in _items(name)]
    except ValueError as error:
        raise InputError(
            f"WEIGHBRIDGE_{name} must list ranges like 10.1.0.0/16: {error}."
        ) from None


def _oidc() -> Oidc | None:
    issuer, audience = _variable("OIDC_ISSUER"), _variable("OIDC_AUDIENCE")
    if issuer is None:
        return None
    if audience is None:
        raise InputError("WEIGHBRIDGE_OIDC_AUDIENCE must be set along with the issuer.")
    agency, agency_claim = _variable("OIDC_AGENCY"), _variable("OIDC_AGENCY_CLAIM")
    if (agency is None) == (agency_claim is None):
        raise InputError("Set one of WEIGHBRIDGE_OIDC_AGENCY and WEIGHBRIDGE_OIDC_AGENCY_CLAIM.")
    pairs = [item.rpartition("=") for item in _items("OIDC_ROLES")]
    if not pairs or not all(value and role in ROLES for value, _, role in pairs):
        raise InputError(f"WEIGHBRIDGE_OIDC_ROLES must list VALUE=ROLE, with roles from {ROLES}.")
    for name in ("OIDC_ISSUER", "OIDC_JWKS_URL"):
        if not (_variable(name) or "https://").startswith("https://"):
            raise InputError(f"WEIGHBRIDGE_{name} must start with https://.")
    roles, claim = (
        {value: cast(Role, role) for value, _, role in pairs},
        _variable("OIDC_ROLES_CLAIM"),
    )
    optional = (_variable(f"OIDC_{name}") for name in ("JWKS_URL", "CLIENT_ID", "CLIENT_SECRET"))
    return Oidc(issuer, audience, roles, claim or "roles", agency, agency_claim, *optional)


def _public_url() -> str | None:
    url = (_variable("PUBLIC_URL") or "").rstrip("/")
    if url and not re.fullmatch(r"https?://[^/?#@\s]+", url):
        raise InputError("WEIGHBRIDGE_PUBLIC_URL must be like https://HOST, with no path.")
    return url or None


def trusting(ca_file: str | os.PathLike[str] | None) -> ssl.SSLContext:
    """Trusts the system's authorities, and the private ones if any."""
    context = ssl.create_default_context()
    try:
        if ca_file:
            context.load_verify_locations(ca_file)
    except OSError as error:
        raise InputError(f"WEIGHBRIDGE_CA_FILE must be a PEM file: {error}") from None
    return context
