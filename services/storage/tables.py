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
    true,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    }
)

# A table whose rows can be deleted also sets `sqlite_autoincrement`, or SQLite would reuse an id
# that a message still refers to.
_ID = BigInteger().with_variant(Integer, "sqlite")
_JSON = JSON(none_as_null=True)
# A partial index serves only a query that spells its condition out.
CLOSED = text("status = 'closed'")


def _required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


def _owed(table: str, *first: str) -> list[Any]:
    """Work that a row owes, until `due_at` is null. See `leases`."""
    owed = text("due_at IS NOT NULL")
    return [
        Column("due_at", Double),
        Column("attempts", Integer, nullable=False),
        Index(f"ix_{table}_due_at", *first, "due_at", sqlite_where=owed, postgresql_where=owed),
    ]


keys = Table(
    "keys",
    metadata,
    Column("id", _ID, primary_key=True),
    *_required(Text, "public_id", "digest", "agency", "principal", "role", "created_at"),
    *_optional(Text, "revoked_at"),
    UniqueConstraint("digest"),
    UniqueConstraint("agency", "public_id"),
    Index("ix_keys_agency_principal", "agency", "principal"),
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
    *_required(Text, "kind", "digest", "created_at", "created_by"),
    *_optional(Text, "message"),
    *_required(Boolean, "illustrative"),
    *_required(_JSON, "notes", "outline"),
    *_required(Text, "document"),
)

# A model or a file of results, until a worker has read it; then only what came of it.
uploads = Table(
    "uploads",
    metadata,
    Column("id", _ID, primary_key=True),
    *_required(Text, "token", "agency", "kind", "name", "created_at"),
    *_required(_JSON, "caller", "options"),
    *_optional(_JSON, "outcome"),
    *_owed("uploads", "agency"),
    *_optional(LargeBinary, "content"),
    UniqueConstraint("token"),
    Index("ix_uploads_created_at", "created_at"),
    sqlite_autoincrement=True,
)

# A question for a worker. Its answer is kept in Redis. With no `token`, it has been cancelled.
jobs = Table(
    "jobs",
    metadata,
    Column("id", _ID, primary_key=True),
    *_required(Text, "agency", "queue"),
    *_optional(Text, "token"),
    *_required(_JSON, "caller"),
    *_optional(_JSON, "request", "refusal"),
    *_required(Double, "asked_at", "progress"),
    *_owed("jobs", "agency", "queue"),
    UniqueConstraint("token"),
    sqlite_autoincrement=True,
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
    # In lower case and with single spaces, so that an import finds a case however it was typed.
    *_optional(Text, "plain_name", "plain_reference"),
    *_required(Boolean, "restricted"),
    *_owed("cases", "agency"),
    UniqueConstraint("agency", "name"),
    Index("ix_cases_agency_id", "agency", "id"),
    Index("ix_cases_agency_reference", "agency", "reference"),
    Index("ix_cases_agency_plain_name", "agency", "plain_name"),
    Index("ix_cases_agency_plain_reference", "agency", "plain_reference"),
    Index("ix_cases_closed", "agency", "updated_at", sqlite_where=CLOSED, postgresql_where=CLOSED),
    sqlite_autoincrement=True,
)

events = Table(
    "events",
    metadata,
    Column("case_id", ForeignKey("cases.id"), primary_key=True),
    Column("version", Integer, primary_key=True),
    *_required(
        Text, "sender", "principal", "id", "type", "recorded_at", "key_id", "previous", "hash"
    ),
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
    *_required(Text, "tag", "status", "published_at"),
    *_required(_JSON, "summary"),
    *_required(LargeBinary, "document"),
)

# Who may see a case that is `restricted`.
readers = Table(
    "readers",
    metadata,
    Column("case_id", ForeignKey("cases.id"), primary_key=True),
    Column("principal", Text, primary_key=True),
)

# Who was shown which version of which case. It holds no content, and outlasts an erasure.
reads = Table(
    "reads",
    metadata,
    Column("id", _ID, primary_key=True),
    *_required(Text, "agency", "case_name", "principal", "key_id", "what", "read_at"),
    *_optional(Integer, "version"),
    *_optional(Text, "request_id"),
    Index("ix_reads_case", "agency", "case_name", "id"),
    Index("ix_reads_principal", "agency", "principal", "id"),
)

holds = Table(
    "holds",
    metadata,
    Column("id", _ID, primary_key=True),
    Column("case_id", ForeignKey("cases.id"), nullable=False),
    *_required(Text, "public_id", "reason", "placed_at", "placed_by"),
    *_optional(Text, "released_at", "released_by"),
    UniqueConstraint("case_id", "public_id"),
)

retention_policies = Table(
    "retention_policies",
    metadata,
    Column("agency", Text, primary_key=True),
    *_required(Integer, "closed_days"),
    *_required(Text, "set_by", "starts_at"),
)

# What is left of an erased case. It owes a purge, which `cache_tags` and `lists` are for.
tombstones = Table(
    "tombstones",
    metadata,
    Column("id", _ID, primary_key=True),
    *_required(Text, "agency", "name", "head", "erased_at", "erased_by", "reason"),
    *_required(Integer, "version"),
    Column("restricted", Boolean, nullable=False, server_default=true()),
    *_optional(_JSON, "cache_tags", "lists"),
    *_owed("tombstones", "agency"),
    UniqueConstraint("agency", "name"),
)

# Who is told that a restricted case was erased. Only those still `listed` then see its tombstone.
tombstone_readers = Table(
    "tombstone_readers",
    metadata,
    Column("tombstone_id", ForeignKey("tombstones.id"), primary_key=True),
    Column("principal", Text, primary_key=True),
    *_required(Boolean, "listed"),
)

# The newest token seen from each principal of the identity provider.
token_holders = Table(
    "token_holders",
    metadata,
    Column("agency", Text, primary_key=True),
    Column("principal", Text, primary_key=True),
    *_optional(Text, "role"),
    *_required(Double, "issued_at", "expires_at"),
    *_optional(Text, "name"),
)

# Who a console cookie stands for. Only the cookie's digest is stored.
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Text, primary_key=True),
    *_required(Text, "agency", "principal", "role", "key_id"),
    *_required(Double, "expires_at"),
    Index("ix_sign_ins_expires_at", "expires_at"),
)

mappings = Table(
    "mappings",
    metadata,
    Column("id", _ID, primary_key=True),
    *_required(Text, "agency", "name", "sender", "digest", "updated_at", "updated_by"),
    *_required(_JSON, "tests"),
    UniqueConstraint("agency", "name"),
    UniqueConstraint("agency", "sender"),
)

feeds = Table(
    "feeds",
    metadata,
    Column("agency", Text, primary_key=True),
    *_required(BigInteger, "position"),
)

# A ping has no case and no position, so it is in no feed. An erasure has only a tombstone.
changes = Table(
    "changes",
    metadata,
    Column("id", _ID, primary_key=True),
    *_required(Text, "public_id", "agency", "type", "created_at"),
    Column("case_id", ForeignKey("cases.id")),
    Column("tombstone_id", ForeignKey("tombstones.id")),
    *_optional(BigInteger, "position"),
    *_required(_JSON, "data"),
    UniqueConstraint("public_id"),
    UniqueConstraint("agency", "position"),
    Index("ix_changes_agency_created_at", "agency", "created_at"),
    Index("ix_changes_case_id", "case_id"),
    sqlite_autoincrement=True,
)

# It follows one case, or the tombstone of that case, or with neither the whole agency.
subscriptions = Table(
    "subscriptions",
    metadata,
    Column("id", _ID, primary_key=True),
    *_required(Text, "public_id", "agency", "principal", "url", "payload", "secret", "created_at"),
    Column("case_id", ForeignKey("cases.id")),
    Column("tombstone_id", ForeignKey("tombstones.id")),
    *_required(_JSON, "types", "old_secrets"),
    *_optional(Text, "description", "disabled_at", "disabled_reason"),
    *_optional(Double, "failing_since", "paused_until"),
    # Only an admin who is not its owner.
    *_optional(Text, "disabled_by"),
    UniqueConstraint("public_id"),
    Index("ix_subscriptions_agency_case_id", "agency", "case_id"),
    sqlite_autoincrement=True,
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("id", _ID, primary_key=True),
    Column("subscription_id", ForeignKey("subscriptions.id", ondelete="CASCADE"), nullable=False),
    Column("change_id", ForeignKey("changes.id"), nullable=False),
    *_required(Text, "status"),
    *_optional(Text, "lease"),
    *_optional(Double, "first_tried_at"),
    *_owed("deliveries"),
    UniqueConstraint("subscription_id", "change_id"),
    Index("ix_deliveries_change_id", "change_id"),
    sqlite_autoincrement=True,
)

attempts = Table(
    "attempts",
    metadata,
    Column("id", _ID, primary_key=True),
    Column("delivery_id", ForeignKey("deliveries.id", ondelete="CASCADE"), nullable=False),
    *_required(Text, "started_at"),
    *_required(Double, "seconds"),
    *_optional(Integer, "status_code"),
    *_optional(Text, "error"),
    Index("ix_attempts_delivery_id", "delivery_id", "id"),
)
