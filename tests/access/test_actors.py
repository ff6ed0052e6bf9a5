"""Permissions of the callers that are not users: missing, anonymous and system actors."""

import pytest
from django.contrib.auth.models import AnonymousUser
from django.db import transaction

from backend.accounts.models import COMMAND_LINE, SYSTEM
from backend.accounts.permissions import require_admin
from backend.core.exceptions import Forbidden, NotFound
from backend.jobs.models import Job
from backend.jobs.services.jobs import enqueue_job
from backend.projects.models import AuditEntry, Project, Role
from backend.projects.permissions import require_role
from backend.projects.services.projects import create_project, update_project
from tests.support.factories import make_objects, make_square


@pytest.mark.parametrize("user", [None, AnonymousUser()], ids=["missing", "anonymous"])
def test_missing_or_anonymous_user_is_denied(project, photo, user):
    with pytest.raises(NotFound):
        require_role(user, project, Role.VIEWER)
    with pytest.raises(Forbidden):
        require_admin(user)
    with pytest.raises(NotFound):
        make_objects(photo, [make_square(10, 10)], user=user)
    with pytest.raises(Forbidden):
        create_project(user=user, name="Other")
    with pytest.raises(Forbidden), transaction.atomic():
        enqueue_job("pyramid", project=project, user=user)
    assert not photo.edits.exists()
    assert list(Project.objects.all()) == [project]


@pytest.mark.parametrize("actor", [COMMAND_LINE, SYSTEM])
def test_system_actor_has_admin_permissions_and_is_stored_as_null(project, actor):
    require_admin(actor)
    update_project(user=actor, project=project, name="Renamed")
    assert AuditEntry.objects.get(field="name").user is None

    job = Job.objects.get(id=enqueue_job("pyramid", project=project, user=actor).id)
    assert job.created_by is None
    assert require_role(job.actor, project) == Role.OWNER


def test_job_of_deactivated_user_is_denied(project, labeler):
    job = enqueue_job("pyramid", project=project, user=labeler)
    assert require_role(job.actor, project) == Role.LABELER
    labeler.is_active = False
    labeler.save()
    with pytest.raises(NotFound):
        require_role(Job.objects.get(id=job.id).actor, project)
