"""Creates and resolves comments."""

from uuid import UUID

from django.db import transaction

from backend.accounts.models import User
from backend.core.exceptions import ServiceError
from backend.core.realtime.events import get_photo_group, publish_event, publish_project_change
from backend.photos.models import Photo
from backend.projects.models import Role
from backend.projects.permissions import require_role
from backend.review.models import Comment

MAX_COMMENTS = 1000  # per photo


@transaction.atomic
def add_comment(
    *, user: User, photo: Photo, text: str, object: UUID | None = None, x: float | None = None, y: float | None = None
) -> Comment:
    """Return a new comment, anchored to `object` or to the point (`x`, `y`) in photo pixels."""
    require_role(user, photo.project, Role.LABELER)
    if object:
        target = photo.photo_objects.filter(uuid=object).first()
        if target is None:
            raise ServiceError(f"{photo.name} has no object {object}.")
        x, y = (target.left + target.right) / 2, (target.top + target.bottom) / 2
    if x is None or y is None:
        raise ServiceError("A comment needs an object, or both x and y.")
    if not (0 <= x <= photo.width and 0 <= y <= photo.height):
        raise ServiceError(f"That spot is outside the photo, which is {photo.width}×{photo.height} pixels.")
    if photo.comments.count() >= MAX_COMMENTS:
        raise ServiceError(f"A photo takes at most {MAX_COMMENTS:,} comments.")
    comment = photo.comments.create(author=user, text=text, object=object, x=x, y=y)
    _publish_comment_change(photo)
    return comment


@transaction.atomic
def resolve_comment(*, user: User, comment: Comment, resolved: bool) -> None:
    require_role(user, comment.photo.project, Role.LABELER)
    comment.resolved_by = user if resolved else None
    comment.save(update_fields=["resolved_by"])
    _publish_comment_change(comment.photo)


def _publish_comment_change(photo: Photo) -> None:
    publish_event(get_photo_group(photo.id), {"type": "comments"})
    publish_project_change(photo.project_id, "comments")
