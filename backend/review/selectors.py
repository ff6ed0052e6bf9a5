from datetime import timedelta
from typing import Any

from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from backend.accounts.models import User
from backend.annotations.models import ClassCount
from backend.core.db.expressions import count_related
from backend.photos.models import Photo, PhotoState
from backend.photos.selectors import annotate_photo_list, get_active_photos
from backend.projects.models import Membership, Project, Role
from backend.review.models import Comment
from backend.review.services.finds import get_unrejected_finds
from backend.suggestions.selectors.suggestions import build_open_check_count, build_screened_filter


def get_labelers(project: Project) -> QuerySet[User]:
    """Return the active members of `project` whose role allows labeling."""
    memberships = Membership.objects.filter(project=project).exclude(role=Role.VIEWER)
    return User.objects.filter(is_active=True, id__in=memberships.values("user"))


def can_self_approve(user: User, project: Project) -> bool:
    """Return whether `project` allows self-approval, or has no labeler other than `user`."""
    return project.allow_self_approval or not get_labelers(project).exclude(id=user.id).exists()


def get_review_queue(
    project: Project, *, lot: int | None = None, labeler: int | None = None, hours: int | None = None
) -> QuerySet[Photo]:
    """Return the photos in review for at least `hours`: possible quarantine photos first, then the longest waiting."""
    quarantine_counts = ClassCount.objects.filter(label_class__in=project.classes.filter(quarantine=True))
    quarantine = Q(id__in=quarantine_counts.values("photo")) | Q(id__in=get_unrejected_finds(project).values("photo"))
    filters = {
        "lot": lot,
        "submitted_by": labeler,
        "state_since__lte": hours and timezone.now() - timedelta(hours=hours),
    }
    active_filters = {name: value for name, value in filters.items() if value}
    photos = get_active_photos(project).filter(state=PhotoState.IN_REVIEW, **active_filters)
    return photos.annotate(quarantine=quarantine).order_by("-quarantine", "state_since", "id")


def annotate_queue_details(project: Project, queue: QuerySet[Photo]) -> QuerySet[Photo]:
    """Return `queue` annotated with `open_comments`, `open_checks`, `checked` and `find_count`."""
    return (
        annotate_photo_list(queue)
        .select_related("submitted_by")
        .annotate(
            open_comments=count_related(Comment.objects.filter(resolved_by=None), "photo"),
            open_checks=build_open_check_count(),
            checked=build_screened_filter(),
            find_count=count_related(get_unrejected_finds(project), "photo"),
        )
    )


def filter_approvable(user: User, project: Project, queue: QuerySet[Photo]) -> QuerySet[Photo]:
    """Return the photos of `queue` that `user` may approve."""
    return queue if can_self_approve(user, project) else queue.exclude(submitted_by=user)


def get_review_status(user: User, photo: Photo) -> dict[str, Any]:
    """Return the review state of `photo`, relative to `user`."""
    state_changes = photo.state_changes.select_related("user").order_by("id")
    last_review = state_changes.filter(after__in=[PhotoState.APPROVED, PhotoState.CHANGES_REQUESTED]).last()
    is_own = photo.state == PhotoState.IN_REVIEW and photo.submitted_by_id == user.id
    other_edits = photo.edits.exclude(author=user, job=None).aggregate(last=Max("revision", default=0))
    return {
        "state": photo.state,
        "last_step": state_changes.last(),
        "reviewed_revision": last_review.revision if last_review else None,
        "others_revision": other_edits["last"],
        "own_submission": is_own,
        "needs_another_reviewer": is_own and not can_self_approve(user, photo.project),
    }
