"""Jobs wait in a table, under the same lease as other work."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), nullable=False),
        sa.Column("agency", sa.Text, nullable=False),
        sa.Column("queue", sa.Text, nullable=False),
        sa.Column("token", sa.Text),
        sa.Column("caller", sa.JSON, nullable=False),
        sa.Column("request", sa.JSON),
        sa.Column("refusal", sa.JSON),
        sa.Column("asked_at", sa.Double, nullable=False),
        sa.Column("progress", sa.Double, nullable=False),
        sa.Column("due_at", sa.Double),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
        sa.UniqueConstraint("token", name="uq_jobs_token"),
        sqlite_autoincrement=True,
    )
    owed = sa.text("due_at IS NOT NULL")
    columns = ["agency", "queue", "due_at"]
    op.create_index("ix_jobs_due_at", "jobs", columns, sqlite_where=owed, postgresql_where=owed)
