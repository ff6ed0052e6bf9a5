"""Maintains the quarantine finds, and records reviewers' decisions on them."""

from collections.abc import Iterable, Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from backend.accounts.models import User
from backend.annotations.models import REVERT_KINDS, Edit, PhotoObject
from backend.annotations.selectors.objects import get_active_objects
from backend.annotations.services.changes import Change
from backend.core.db.bulk import insert_rows
from backend.core.db.prepared import prepare_query
from backend.core.exceptions import NotFound, ServiceError
from backend.core.realtime.events import publish_project_change
from backend.photos.models import Photo, TrailEntry
from backend.projects.models import Project, Role
from backend.projects.permissions import require_role
from backend.projects.selectors import get_class_states
from backend.review.models import Find
from backend.review.services.duplicates import merge_duplicate_finds

# A class that has lost its quarantine flag keeps only the finds that a reviewer has decided.
VISIBLE_FIND_FILTER = Q(label_class__quarantine=True) | ~Q(status=Find.Status.SUSPECTED)


def get_finds(
    project: Project, *, status: str = "", lot: int | None = None, photo: int | None = None
) -> QuerySet[Find]:
    """Return the finds of `project` that match the non-empty filters, the newest first."""
    filters = {"status": status, "photo__lot": lot, "photo": photo}
    finds = project.finds.filter(VISIBLE_FIND_FILTER, photo__deleted_at=None)
    finds = finds.filter(**{name: value for name, value in filters.items() if value})
    return finds.select_related("object__photo__lot", "object__label_class", "label_class", "decided_by").order_by(
        "-id"
    )


def get_unrejected_finds(project: Project) -> QuerySet[Find]:
    """Return the suspected and confirmed finds of `project`, including those on deleted photos."""
    return project.finds.filter(VISIBLE_FIND_FILTER).exclude(status=Find.Status.REJECTED)


@transaction.atomic
def decide_finds(*, user: User, project: Project, find_ids: Sequence[int], status: str, note: str = "") -> None:
    """Set the `status` of the finds `find_ids`, and log each decision. A rejection requires a `note`."""
    require_role(user, project, Role.REVIEWER)
    if status == Find.Status.REJECTED and not note.strip():
        raise ServiceError("Say in a note why this is no quarantine find.")
    finds = project.finds.filter(id__in=find_ids)
    if finds.update(status=status, note=note, decided_by=user, decided_at=timezone.now()) != len(set(find_ids)):
        raise NotFound("One of the finds is not on this project's list.")
    # A later decision replaces this one on the find.
    decision = {"user": user, "event": "find", "note": note}
    values = finds.values_list("photo", "photo__revision", "object__uuid", "label_class__name")
    rows = [(photo_id, revision, uuid, f"{status} as {name}") for photo_id, revision, uuid, name in values]
    insert_rows(TrailEntry, ["photo_id", "revision", "object", "what"], rows, **decision)
    publish_project_change(project.id, "finds")


# The callers of the functions below must hold the photo's lock.


def update_finds(photo: Photo, edit: Edit, changes: Sequence[Change]) -> None:
    """Delete the finds that `edit` reverts, create those for the quarantine classes it assigns, and merge
    duplicates.
    """
    if not _has_quarantine_class(photo):
        return
    if edit.kind in REVERT_KINDS:
        _delete_reverted_finds(photo, {change.object: change.reverts_to for change in changes})
    _record_finds_from_edit(photo, edit)
    if any(entry["after"].keys() & {"geometry", "deleted", "class"} for entry in edit.changes):
        _merge_duplicates(photo)


def _has_quarantine_class(photo: Photo) -> bool:
    return any(is_quarantine for _, _, is_quarantine in get_class_states(photo.project_id))


def _delete_reverted_finds(photo: Photo, versions: dict[UUID, int | None]) -> None:
    """Delete the undecided finds of objects that revert to `versions` older than their find."""
    rows = photo.finds.filter(decided_at=None).values_list("id", "object__uuid", "object_version")
    reverted = [
        find_id
        for find_id, uuid, find_version in rows
        if (target_version := versions.get(uuid)) is not None and target_version < find_version
    ]
    if reverted:
        photo.finds.filter(id__in=reverted).delete()
        publish_project_change(photo.project_id, "finds")


def _merge_duplicates(photo: Photo) -> None:
    if len(finds := _select_finds(photo.id)) > 1 and merge_duplicate_finds(finds):
        publish_project_change(photo.project_id, "finds")


@prepare_query
def _select_finds(photo_id: int) -> QuerySet[Find]:
    return Find.objects.filter(photo=photo_id).select_related("object")


def _record_finds_from_edit(photo: Photo, edit: Edit) -> None:
    classes = {entry["id"]: entry["after"]["class"] for entry in edit.changes if entry["after"].get("class")}
    assigned_class_ids = set(classes.values())
    if assigned_class_ids and any(
        quarantine and class_id in assigned_class_ids for class_id, _, quarantine in get_class_states(photo.project_id)
    ):
        changed = _get_quarantine_objects(photo).filter(revision=edit.revision)
        _upsert_classified_finds(photo, [each for each in changed if str(each.uuid) in classes])


def record_classified_finds(photo: Photo) -> None:
    """Create a find for each object of `photo` in a quarantine class, for use after a class becomes one."""
    _upsert_classified_finds(
        photo, _get_quarantine_objects(photo).exclude(find__named=True, find__label_class=F("label_class"))
    )
    _merge_duplicates(photo)


def record_predicted_finds(photo: Photo) -> None:
    """Synchronise the finds with the predictions.

    A find is deleted only if it is undecided and its object is unchanged.
    """
    predicted_finds = photo.finds.filter(named=False, status=Find.Status.SUSPECTED, object_version=F("object__version"))
    deleted_count, _ = predicted_finds.exclude(object__insight__near_quarantine=F("label_class")).delete()
    similar_objects = photo.photo_objects.filter(insight__near_quarantine__isnull=False, find=None)
    rows = similar_objects.values_list("id", "version", "insight__near_quarantine")
    if Find.objects.bulk_create([_build_find(photo, *row, named=False) for row in rows]) or deleted_count:
        _merge_duplicates(photo)
        publish_project_change(photo.project_id, "finds")


def _get_quarantine_objects(photo: Photo) -> QuerySet[PhotoObject]:
    return get_active_objects(photo).filter(label_class__quarantine=True).defer("geometry")


def _upsert_classified_finds(photo: Photo, objects: Iterable[PhotoObject]) -> None:
    confirmed = set(photo.finds.filter(status=Find.Status.CONFIRMED).values_list("object", "label_class"))
    first_named = dict(photo.finds.filter(named=True).values_list("object", "object_version"))
    finds = [
        _build_find(photo, each.id, first_named.get(each.id, each.version), each.label_class_id, named=True)
        for each in objects
    ]
    # A rejected find that is named again, or a confirmed one that is named otherwise, needs a new decision.
    for find in finds:
        if (find.object_id, find.label_class_id) in confirmed:
            find.status = Find.Status.CONFIRMED
    updated = ["label_class", "named", "status", "object_version"]
    if Find.objects.bulk_create(finds, update_conflicts=True, unique_fields=["object"], update_fields=updated):
        publish_project_change(photo.project_id, "finds")


def _build_find(photo: Photo, object_id: int, version: int, class_id: int | None, *, named: bool) -> Find:
    common_fields = {"project_id": photo.project_id, "photo": photo, "object_id": object_id}
    return Find(**common_fields, object_version=version, label_class_id=class_id, named=named)
