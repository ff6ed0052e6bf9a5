"""Assigns photos to labelers."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, When

from backend.accounts.models import Actor, User
from backend.core.exceptions import NotFound, ServiceError
from backend.core.realtime.events import publish_project_change
from backend.jobs.models import Job
from backend.photos.models import Photo, PhotoState
from backend.photos.selectors import get_active_photos
from backend.photos.services.photos import get_selected_photos
from backend.photos.services.states import OPEN_STATES
from backend.projects.models import Project, Role
from backend.projects.permissions import require_role
from backend.review.selectors import get_labelers


@transaction.atomic
def assign_photos(*, user: Actor, project: Project, photo_ids: Sequence[int], assignee_id: int | None) -> None:
    """Assign the photos `photo_ids` to the user `assignee_id`, or unassign them if it is None."""
    require_role(user, project, Role.OWNER)
    if assignee_id is not None and not _get_assignable_users(project).filter(id=assignee_id).exists():
        raise ServiceError("Photos can only be assigned to a labeler, reviewer or owner of this project.")
    get_selected_photos(project, photo_ids).update(assignee=assignee_id)
    publish_project_change(project.id, "photos")


@transaction.atomic
def claim_next_photo(*, user: User, project: Project) -> Photo:
    """Return the most urgent photo of `user`, or else assign an unassigned photo to `user` and return it."""
    require_role(user, project, Role.LABELER)
    # A photo whose assignee has left the project counts as unassigned.
    is_unassigned = Q(assignee=None) | ~Q(assignee__in=_get_assignable_users(project))
    available = get_active_photos(project).filter(Q(assignee=user) | is_unassigned, state__in=OPEN_STATES)
    prelabelling = Job.objects.filter(photo_id=OuterRef("id"), kind=Job.Kind.PRELABEL, state__in=Job.UNFINISHED)
    candidates = available.order_by(
        _build_priority_ordering(state=PhotoState.CHANGES_REQUESTED, assignee=user),
        _build_priority_ordering(assignee=user),
        _build_priority_ordering(state=PhotoState.CHANGES_REQUESTED),
        _build_priority_ordering(state=PhotoState.IN_PROGRESS),
        Exists(prelabelling),
        "id",
    )
    while photo := candidates.first():
        # Conditional update: of two concurrent claims, one succeeds and the other retries.
        if Photo.objects.filter(id=photo.id, assignee=photo.assignee_id, state=photo.state).update(assignee=user):
            publish_project_change(project.id, "photos")
            return photo
    if get_active_photos(project).filter(state__in=OPEN_STATES).exists():
        raise NotFound("All the photos that are left are assigned to other people.", code="nothing_to_do")
    raise NotFound("No photo is waiting to be labelled.", code="nothing_to_do")


def _get_assignable_users(project: Project) -> QuerySet[User]:
    return get_labelers(project) | User.objects.filter(is_active=True, is_superuser=True)


def _build_priority_ordering(**condition: object) -> Case:
    return Case(When(Q(**condition), then=0), default=1)
