import pytest


@pytest.fixture
def store(each_store):
    """Every test in this folder runs on SQLite and on PostgreSQL."""
    return each_store
