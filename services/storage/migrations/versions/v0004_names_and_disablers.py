"""The provider's users have names, and a subscription keeps the admin who disabled it."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_DISABLED_BY_ANOTHER = """
UPDATE subscriptions SET disabled_by = substr(disabled_reason, 13, length(disabled_reason) - 13)
WHERE disabled_reason LIKE 'Disabled by %' AND disabled_reason != 'Disabled by ' || principal || '.'
"""


def upgrade() -> None:
    op.add_column("token_holders", sa.Column("name", sa.Text(), nullable=True))
    op.add_column("subscriptions", sa.Column("disabled_by", sa.Text(), nullable=True))
    op.execute(_DISABLED_BY_ANOTHER)
