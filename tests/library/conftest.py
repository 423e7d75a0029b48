import pytest

import weighbridge
from tests.cli.conftest import run  # noqa: F401
from tests.service import served
from tests.support import example


@pytest.fixture
def model():
    return weighbridge.Model(example("two-tests"))


@pytest.fixture
def client(admin, service):
    with served(service.app) as url, weighbridge.Client(url, admin.key["key"]) as client:
        yield client
