import pytest

from tests.operations.lab import Lab
from tests.support.services import ABSENT, ARE_INSTALLED, run_services


def pytest_itemcollected(item):
    item.add_marker("slow")


@pytest.fixture(scope="module")
def services():
    if not ARE_INSTALLED:
        pytest.skip(ABSENT)
    with run_services() as running:
        yield running


@pytest.fixture
def new_lab(request, tmp_path_factory):
    """Makes an empty installation, deployed as "one machine" or as "lab server"."""

    def make(deployment, data=None):
        urls = {}
        if deployment == "lab server":
            postgres, broker = request.getfixturevalue("services")
            urls = {"DATABASE_URL": postgres.create_database(), "REDIS_URL": broker.url}
        lab = Lab(data or tmp_path_factory.mktemp("data"), **urls)
        request.addfinalizer(lab.close)
        return lab

    return make


@pytest.fixture(params=["one machine", "lab server"])
def lab(request, new_lab):
    made = new_lab(request.param)
    made.add_admin()
    return made
