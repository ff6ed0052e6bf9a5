import os

import pytest
from django.conf import settings
from django.db import connection
from hypothesis import settings as hypothesis_settings

from backend.accounts.models import SYSTEM
from backend.jobs.models import Job
from backend.projects.models import Role
from backend.projects.services.classes import create_class
from backend.projects.services.projects import create_project
from tests.support.factories import make_photo, make_user
from tests.support.reference import ABSENT, SHARED
from tests.support.server import CountingServer, wait_until

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


def pytest_itemcollected(item):
    if "server" in item.fixturenames:
        item.add_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_skips_in_ci((yield))


def _fail_skips_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"In CI a skip is a failure: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip(ABSENT)
    return SHARED


@pytest.fixture
def project(db):
    return create_project(user=SYSTEM, name="Imports")


@pytest.fixture
def owner(project):
    return make_user("owner", project, Role.OWNER)


@pytest.fixture
def reviewer(project):
    return make_user("reviewer", project, Role.REVIEWER)


@pytest.fixture
def labeler(project):
    return make_user("labeler", project, Role.LABELER)


@pytest.fixture
def viewer(project):
    return make_user("viewer", project, Role.VIEWER)


@pytest.fixture
def wheat(project):
    return create_class(user=SYSTEM, project=project, name="wheat")


@pytest.fixture
def weed(project):
    return create_class(user=SYSTEM, project=project, name="weed", quarantine=True)


@pytest.fixture
def photo(project):
    return make_photo(project)


@pytest.fixture(scope="module")
def module_server(request, django_db_setup):
    """Has a worker for the models queue only in a module with `pytestmark = pytest.mark.models`."""
    workers = "all" if request.node.get_closest_marker("models") else "quick"
    database = {"REDIS_URL": settings.REDIS_URL}
    if url := os.environ.get("DATABASE_URL"):
        database["DATABASE_URL"] = f"{url.rpartition('/')[0]}/{connection.settings_dict['NAME']}"
    with CountingServer(settings.DATA_DIR, "--workers", workers, **database) as running:
        yield running


@pytest.fixture
def server(module_server, transactional_db):
    """A real server on the test's own database, so the other fixtures and factories work with it."""
    logged_before = len(module_server.log)
    yield module_server
    if module_server.process.poll() is not None:
        module_server.start()

    def jobs_have_stopped():
        Job.objects.filter(state=Job.State.WAITING).update(state=Job.State.CANCELLED)
        return not Job.objects.filter(state=Job.State.RUNNING).update(cancel_requested=True)

    # A closed page's last requests would fail on the emptied database.
    wait_until(lambda: module_server.count_requests() == 0, 120)
    wait_until(jobs_have_stopped, 120)
    log = module_server.log[logged_before:]
    assert "Traceback" not in log, log
