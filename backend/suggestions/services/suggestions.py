"""A photo's suggestions and checks as the editor receives them, and the edit that accepts them."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db.models import F

from backend.accounts.models import Actor, to_stored_user
from backend.annotations.models import Edit, EditKind, NamedBy
from backend.annotations.selectors.objects import get_active_objects
from backend.annotations.services.changes import Change
from backend.annotations.services.edits import apply_edit
from backend.annotations.services.flags import FlagReason, get_comparison_error, get_flags, get_held_objects
from backend.core.exceptions import ServiceError
from backend.jobs.models import Job
from backend.photos.models import Photo
from backend.photos.selectors import lock_photo
from backend.photos.services.states import require_editable
from backend.projects.models import LabelClass, Project, Role
from backend.projects.permissions import require_role
from backend.projects.services.classes import create_class
from backend.suggestions.models import Analysis
from backend.suggestions.selectors.suggestions import get_open_checks, get_review_sample, get_suggested_classes
from backend.suggestions.services.analysis import is_stale, refresh_analysis_if_stale
from backend.suggestions.services.scheduling import enqueue_embedding, enqueue_photo_refresh
from labeling.checks import IssueKind
from labeling.classification.classifier import DEBRIS

ACCEPT_ACTION = "accept suggestions"


def accept_suggestions(
    *, user: Actor, photo: Photo, only: Collection[UUID] | None = None, edit_id: UUID | None = None
) -> Edit:
    """Assign the suggested class to each unnamed object, or to those in `only`, and return the edit.

    Objects that require individual review are skipped.
    """
    require_role(user, photo.project, Role.LABELER)
    refresh_analysis_if_stale(photo)
    with lock_photo(photo.id) as photo:
        author = to_stored_user(user)
        if edit_id and (existing_edit := photo.edits.filter(uuid=edit_id, author=author, kind=EditKind.BULK).first()):
            return existing_edit
        require_editable(user, photo)
        restricted = get_held_objects(photo)
        changes = [
            Change("update", uuid, version, {"class": suggested, "named_by": NamedBy.SUGGESTION})
            for uuid, version, suggested in get_suggested_classes(photo)
            if restricted.get(uuid, suggested) == suggested and (only is None or uuid in only)
        ]
        if not changes:
            raise ServiceError("There is no suggestion to accept. Name one object of each kind first.")
        return apply_edit(
            user=user, photo=photo, changes=changes, kind=EditKind.BULK, action=ACCEPT_ACTION, edit_id=edit_id
        )[0]


def get_or_create_debris_class(*, user: Actor, project: Project) -> LabelClass:
    """Return the ignored class that "not a seed" assigns. A labeler may create it."""
    require_role(user, project, Role.LABELER)
    existing = project.classes.filter(name__iexact=DEBRIS, deleted_at=None).first()
    if existing and not existing.ignored:
        raise ServiceError(
            f"The class {existing.name} is not ignored, so it would count as a seed. An owner can change that."
        )
    return existing or create_class(
        user=user, project=project, name=DEBRIS, required_role=Role.LABELER, ignored=True, colour="#9aa0a6", hotkey=""
    )


CHECK_TITLES = {
    IssueKind.QUARANTINE: "Quarantine?",
    IssueKind.UNKNOWN: "Unknown",
    IssueKind.UNUSUAL: "Unusual",
    IssueKind.PHOTO: "Photo quality",
    IssueKind.MISSED: "Missed",
    IssueKind.CLASS: "Wrong class?",
    IssueKind.DOUBLE: "Two in one",
    IssueKind.DOUBTFUL: "Doubtful",
    IssueKind.FRAGMENT: "Fragment",
    IssueKind.OVERLAP: "Overlap",
    IssueKind.EDGE: "Off the edge",
}


def get_suggestions(photo: Photo, *, with_sample: bool) -> dict[str, Any]:
    """Return the suggestions, flags and open checks of `photo`, and its review sample if `with_sample`."""
    analysis = Analysis.objects.filter(photo=photo).first()
    flags = get_flags(photo)
    suggested, restricted = defaultdict(list), get_held_objects(photo, flags)
    for uuid, _, class_id in get_suggested_classes(photo):
        suggested[str(class_id)].append(uuid)
        if restricted.get(uuid) == class_id:
            del restricted[uuid]
    checks = get_open_checks(photo).values("key", "kind", "reason", "box", "fix", objects=F("subjects"))
    return {
        "revision": analysis.revision if analysis else 0,
        "waiting": analysis.waiting if analysis else get_active_objects(photo).count(),
        "failure": get_comparison_error(photo),
        "suggested": suggested,
        "unknown": list(get_active_objects(photo).filter(insight__unknown=True).values_list("uuid", flat=True)),
        "flagged": {reason: [uuid for uuid, flag in flags.items() if flag.reason == reason] for reason in FlagReason},
        "held": list(restricted),
        "checks": [{"title": CHECK_TITLES[IssueKind(check["kind"])], **check} for check in checks],
        "sample": get_review_sample(photo) if with_sample else [],
    }


def prioritize_photo_jobs(photo: Photo, *, retry: bool = False) -> None:
    """Enqueue the missing analysis of `photo` ahead of batch jobs. With `retry`, a failed embedding is retried."""
    running = photo.jobs.filter(state=Job.State.RUNNING)
    if is_stale(photo) and not running.filter(kind=Job.Kind.REFRESH_PHOTO).exists():
        enqueue_photo_refresh(photo)
    is_waiting = photo.revision and not Analysis.objects.filter(photo=photo, waiting=0).exists()
    if (
        is_waiting
        and not running.filter(kind=Job.Kind.EMBED_OBJECTS).exists()
        and (retry or not get_comparison_error(photo))
    ):
        enqueue_embedding(photo, high_priority=True)
