"""A tombstone keeps its case's restriction, and subscribers are told of an erasure."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# An earlier tombstone does not say whether its case was restricted, so it is taken to have been.
# Its readers are those who provably could see the case at the end: whoever read its last version,
# and whoever erased it. The retention period erased in the name of whoever had set it.
_PROVEN_READERS = """
INSERT INTO tombstone_readers (tombstone_id, principal, listed)
SELECT id, erased_by, true FROM tombstones
WHERE reason NOT LIKE 'Closed and unchanged for the retention period of %'
UNION
SELECT tombstones.id, reads.principal, true FROM tombstones JOIN reads
ON reads.agency = tombstones.agency AND reads.case_name = tombstones.name
AND reads.version = tombstones.version
"""


def upgrade() -> None:
    key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.add_column(
        "tombstones",
        sa.Column("restricted", sa.Boolean(), nullable=False, server_default=sa.true()),
    )
    op.add_column("tombstones", sa.Column("lists", sa.JSON(none_as_null=True), nullable=True))
    op.create_table(
        "tombstone_readers",
        sa.Column("tombstone_id", key, nullable=False),
        sa.Column("principal", sa.Text(), nullable=False),
        sa.Column("listed", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["tombstone_id"], ["tombstones.id"], name=op.f("fk_tombstone_readers_tombstone_id")
        ),
        sa.PrimaryKeyConstraint("tombstone_id", "principal", name=op.f("pk_tombstone_readers")),
    )
    # On SQLite, Alembic adds a foreign key by dropping the table, which would delete deliveries.
    for table in ("changes", "subscriptions"):
        op.execute(
            f"ALTER TABLE {table} ADD COLUMN tombstone_id {key.compile(op.get_bind().dialect)}"
            f" CONSTRAINT fk_{table}_tombstone_id REFERENCES tombstones (id)"
        )
    op.execute(_PROVEN_READERS)
    op.execute("UPDATE tombstones SET lists = '[[null, null]]' WHERE due_at IS NOT NULL")
