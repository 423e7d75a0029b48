import gc
import os
import shutil
from contextlib import closing
from ipaddress import ip_network

import pytest
from sqlalchemy import make_url

from tests import economies, first_names
from tests.service import Service
from tests.stack.servers import postgres_server
from weighbridge.configuration import Configuration
from weighbridge.engine.propagator import compile_loops
from weighbridge.storage.backup import upgrade
from weighbridge.storage.database import Database, database_url
from weighbridge.storage.tables import metadata

SLOWEST = (
    *("browser", "test_short_drill.py", "test_openapi.py", "test_serve.py", "test_processes.py"),
    *("test_case_system.py", "test_end_to_end.py", "test_on_postgresql.py", "test_backup.py"),
    *("test_commands.py", "test_limits.py", "test_against_the_rules.py", "test_row_versions.py"),
)


def pytest_configure():
    first_names.provide()
    economies.apply()


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session):
    """While the others collect, one process compiles the engine, which each would do at once."""
    if session.config.pluginmanager.has_plugin("dsession"):
        compile_loops()


def _group_of(item):
    """A group's tests run in one process, and so share its servers."""
    shares_a_stack = item.path.parent.name == "browser" and "postgresql" not in item.path.name
    return "browser" if shares_a_stack else item.path.name


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Begun last, one of the slowest would run on while the other cores stood idle."""
    places = {group: place for place, group in enumerate(SLOWEST)}
    items.sort(key=lambda item: places.get(_group_of(item), len(places)))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group_of(item)))


def pytest_collection_finish():
    """Each collection of garbage would otherwise walk through every module and test again."""
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def _no_settings_from_outside():
    for name in list(os.environ):
        if name.startswith("WEIGHBRIDGE_"):
            del os.environ[name]


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    with postgres.new_database() as url:
        yield url


@pytest.fixture(scope="session")
def _empty_sqlite(tmp_path_factory):
    directory = tmp_path_factory.mktemp("empty")
    with closing(Database(database_url(Configuration(directory)))) as database:
        upgrade(database)
    return directory / "weighbridge.db"


@pytest.fixture
def store():
    """A module that overrides this with `each_store` runs on both databases."""
    return "sqlite"


@pytest.fixture(params=["sqlite", "postgresql"])
def each_store(request):
    return request.param


@pytest.fixture(scope="session")
def _empty_postgres(postgres, tmp_path_factory):
    with postgres.new_database() as url:
        settings = Configuration(tmp_path_factory.getbasetemp(), url)
        with closing(Database(database_url(settings))) as database:
            upgrade(database)
        yield make_url(url).database


@pytest.fixture
def database_address(store, request):
    """For PostgreSQL, a copy of a database that was migrated once. A test may alter it."""
    if store == "sqlite":
        yield None
        return
    template = request.getfixturevalue("_empty_postgres")
    with request.getfixturevalue("postgres").new_database(template) as url:
        yield url


@pytest.fixture(scope="session")
def _reused_postgres(postgres, _empty_postgres, tmp_path_factory):
    with postgres.new_database(_empty_postgres) as url:
        settings = Configuration(tmp_path_factory.getbasetemp(), url)
        with closing(Database(database_url(settings))) as database:
            yield database


def _empty(database):
    """TRUNCATE would make new files, and have every connection plan its statements again."""
    deletions = [f'DELETE FROM "{table.name}"' for table in reversed(metadata.sorted_tables)]
    restart = "SELECT setval(oid, 1, false) FROM pg_class WHERE relkind = 'S'"
    with database.write() as connection:
        connection.exec_driver_sql(";".join([*deletions, restart]))


@pytest.fixture
def database(store, request, tmp_path, _empty_sqlite):
    """On PostgreSQL, tests take turns in one, unless they ask for `database_address` too."""
    if store == "postgresql" and "database_address" not in request.fixturenames:
        database = request.getfixturevalue("_reused_postgres")
        _empty(database)
        yield database
        return
    shutil.copy(_empty_sqlite, tmp_path)
    address = request.getfixturevalue("database_address")
    with closing(Database(database_url(Configuration(tmp_path, address)))) as database:
        if store == "sqlite":
            economies.share_compiled_statements(database)
        yield database


@pytest.fixture
def settings(tmp_path):
    return Configuration(tmp_path, webhook_allow=[ip_network("127.0.0.1/32")])


@pytest.fixture
def service(database, settings):
    service = Service(database, settings)
    yield service
    service.app.extensions["runtime"].announcements.close()


@pytest.fixture
def admin(service):
    """The admin `office`, whose agency has the model `m` (two-tests) and the case `c1`."""
    client = service.client(principal="office")
    client.put_model()
    client.open()
    return client
