"""Brings a database up to this version's tables."""

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from services.errors import InputError
from services.storage.database import Database

_LOCK = 0x57454947  # Any number will do, so long as every process uses the same.


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", "services.storage:migrations")
    return config


def is_current(database: Database) -> bool:
    with database.read() as connection:
        stored = MigrationContext.configure(connection).get_current_revision()
    return stored == ScriptDirectory.from_config(_config()).get_current_head()


def upgrade(database: Database) -> None:
    config = _config()
    try:
        with database.write() as connection:
            if not database.is_sqlite:
                connection.execute(select(func.pg_advisory_xact_lock(_LOCK)))
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
    except CommandError as error:
        raise InputError(f"The database was written by a newer Weighbridge. {error}") from None
    except DBAPIError as error:
        cause = str(error.orig).splitlines()[0]
        raise InputError(f"Cannot open the database: {cause}") from None
