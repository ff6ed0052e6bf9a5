"""Enqueues studies. The computation is in `analysis`, so that the web process does not import scikit-learn."""

from django.db import transaction

from backend.accounts.models import User
from backend.jobs.models import Job
from backend.jobs.services.jobs import enqueue_job
from backend.projects.permissions import require_role
from backend.traits.selectors.groups import ObjectGroup
from backend.traits.selectors.studies import get_study_status


@transaction.atomic
def enqueue_study(*, user: User, group: ObjectGroup) -> None:
    """Enqueue the study of `group` unless it is current or queued. Any member may, since it is derived data."""
    require_role(user, group.project)
    status = get_study_status(group)
    if not status.current and not (status.job and status.job.state in Job.UNFINISHED):
        enqueue_job(Job.Kind.ANALYZE_TRAITS, project=group.project, user=user, params=group.params)
