"""The tables as they are now. Any change here needs a migration beside it."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    }
)

_ID = BigInteger().with_variant(Integer, "sqlite")
_JSON = JSON(none_as_null=True)


def _required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


def _chore(table: str) -> list[Any]:
    """Work that a row owes, until `due_at` is null. See `chores`."""
    owed = text("due_at IS NOT NULL")
    return [
        Column("due_at", Double),
        Column("attempts", Integer, nullable=False),
        Index(f"ix_{table}_due_at", "due_at", sqlite_where=owed, postgresql_where=owed),
    ]


keys = Table(
    "keys",
    metadata,
    Column("id", _ID, primary_key=True),
    *_required(Text, "public_id", "digest", "agency", "principal", "role", "created_at"),
    *_optional(Text, "revoked_at"),
    UniqueConstraint("digest"),
    UniqueConstraint("agency", "public_id"),
)

models = Table(
    "models",
    metadata,
    Column("id", _ID, primary_key=True),
    *_required(Text, "agency", "name"),
    *_required(Integer, "revision"),
    UniqueConstraint("agency", "name"),
)

revisions = Table(
    "revisions",
    metadata,
    Column("model_id", ForeignKey("models.id"), primary_key=True),
    Column("revision", Integer, primary_key=True),
    *_required(Text, "digest", "created_at", "created_by"),
    *_required(Boolean, "illustrative"),
    *_required(_JSON, "notes", "outline"),
    *_required(Text, "document"),
)

uploads = Table(
    "uploads",
    metadata,
    Column("id", _ID, primary_key=True),
    *_required(Text, "token", "agency", "name", "format", "created_at", "created_by"),
    *_optional(Boolean, "illustrative"),
    *_optional(_JSON, "outcome"),
    *_chore("uploads"),
    *_optional(LargeBinary, "content"),
    UniqueConstraint("token"),
    Index("ix_uploads_created_at", "created_at"),
)

# Everything in a case's row but its name follows from its events and assessments.
cases = Table(
    "cases",
    metadata,
    Column("id", _ID, primary_key=True),
    *_required(Text, "agency", "name", "head", "status", "created_at", "updated_at"),
    *_required(Text, "model", "model_digest"),
    *_required(Integer, "revision", "version", "assessed_version", "failed_version"),
    *_optional(Text, "title", "reference", "assessed_tag", "failure"),
    *_chore("cases"),
    UniqueConstraint("agency", "name"),
    Index("ix_cases_agency_id", "agency", "id"),
    Index("ix_cases_agency_reference", "agency", "reference"),
)

events = Table(
    "events",
    metadata,
    Column("case_id", ForeignKey("cases.id"), primary_key=True),
    Column("version", Integer, primary_key=True),
    *_required(Text, "sender", "id", "type", "recorded_at", "key_id", "previous", "hash"),
    *_optional(Text, "occurred_at", "performed_by"),
    *_required(_JSON, "data", "resolved", "salts"),
    UniqueConstraint("case_id", "sender", "id"),
    Index("ix_events_case_id_type", "case_id", "type", "version"),
)

assessments = Table(
    "assessments",
    metadata,
    Column("case_id", ForeignKey("cases.id"), primary_key=True),
    Column("version", Integer, primary_key=True),
    *_required(Text, "tag", "published_at"),
    *_required(_JSON, "summary"),
    *_required(LargeBinary, "document"),
)
