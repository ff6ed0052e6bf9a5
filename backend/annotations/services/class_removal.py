"""Merges and deletes classes. Objects are updated photo by photo, and the class is soft-deleted once it has none."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from backend.accounts.models import Actor
from backend.annotations.models import EditKind
from backend.annotations.selectors.objects import get_active_objects
from backend.annotations.services.batches import apply_batch_edit, validate_reopening
from backend.annotations.services.changes import Change
from backend.annotations.services.flags import get_flags
from backend.core.exceptions import Conflict, ServiceError
from backend.jobs.models import Job
from backend.jobs.services.jobs import enqueue_job
from backend.photos.models import Photo, PhotoState
from backend.photos.selectors import lock_photo
from backend.projects.models import LabelClass, Project, ReferencePicture
from backend.projects.permissions import lock_project
from backend.projects.services.audit import record_changes
from backend.projects.services.classes import publish_class_changes
from labeling.progress import Progress


def get_photos_with_class(label_class: LabelClass) -> QuerySet[Photo]:
    """Return the photos with objects of `label_class`, including soft-deleted ones, which may be restored."""
    return Photo.objects.filter(class_counts__label_class=label_class).order_by("id")


@transaction.atomic
def remove_class(
    *, user: Actor, label_class: LabelClass, objects: str = "", into: int | None = None, reopen: int = 0
) -> Job | None:
    """Remove `label_class`, and return the job that updates its objects, or None if it has none.

    `objects` is "merge" (`into` another class), "unname" or "delete".
    """
    project = label_class.project
    lock_project(user, project)
    if (objects == "merge") != (into is not None):
        raise ServiceError('"into" goes with "objects": "merge", and names the class that gets the objects.')
    if into == label_class.id:
        raise ServiceError("A class cannot be merged into itself.")
    target = _get_merge_target(project, into) if into is not None else None
    if not get_photos_with_class(label_class).exists():
        _soft_delete_class(user, label_class, target)
        return None
    if not objects:
        raise ServiceError(
            f"{label_class.name} has objects. Say where they go: merge, unname or delete.", code="in_use"
        )
    if project.jobs.filter(kind=Job.Kind.REMOVE_CLASS, state__in=Job.UNFINISHED).exists():
        raise Conflict("Another class is being merged or deleted. Wait until that is done.")
    approved = validate_reopening(user, project, get_photos_with_class(label_class), reopen)
    params = {"class": label_class.id, "objects": objects, "into": into, "reopen": approved}
    return enqueue_job(Job.Kind.REMOVE_CLASS, project=project, user=user, params=params)


def run_removal(job: Job, progress: Progress) -> dict[str, Any]:
    """Run a removal `job`.

    It repeats until no object has the class, so it is idempotent and covers concurrent edits.
    """
    label_class = job.project.classes.get(id=job.params["class"])
    target = _get_merge_target(job.project, job.params["into"]) if job.params["into"] else None
    while True:
        with transaction.atomic():
            lock_project(job.actor, job.project)
            if not (photos := list(get_photos_with_class(label_class))):
                label_class.emptied_by = job.uuid
                _soft_delete_class(job.actor, label_class, target)
                return {"batch": str(job.uuid)}
        for index, photo in enumerate(photos):
            progress(index / len(photos), f"{label_class.name}: photo {index + 1:,} of {len(photos):,}")
            _remove_class_from_photo(job, photo, label_class, target)


def _remove_class_from_photo(job: Job, photo: Photo, label_class: LabelClass, target: LabelClass | None) -> None:
    with lock_photo(photo.id) as photo:
        rows = get_active_objects(photo).filter(label_class=label_class).values_list("uuid", "version", "named_by")
        if not rows:
            return
        if photo.state == PhotoState.APPROVED and photo.id not in job.params["reopen"]:
            raise Conflict(f"{photo.name} was approved meanwhile. Ask again, to reopen it too.")
        kind = EditKind.CLASS_MERGE if target else EditKind.BULK
        if target:
            # A merge is not a decision about individual objects, so `named_by` is preserved.
            changes = [
                Change("update", key, version, {"class": target.id, "named_by": by}) for key, version, by in rows
            ]
            action = f"merge {label_class.name} into {target.name}"
        elif job.params["objects"] == "unname":
            changes = [Change("update", key, version, {"class": None}) for key, version, _ in rows]
            action = f"delete the class {label_class.name}"
        else:
            # A flagged object is kept, and only its class is cleared.
            flags = {key for key, flag in get_flags(photo).items() if flag.is_compared}
            changes = [
                Change("update", key, version, {"class": None}) if key in flags else Change("delete", key, version)
                for key, version, _ in rows
            ]
            action = f"delete the class {label_class.name} with its objects"
        apply_batch_edit(user=job.actor, photo=photo, changes=changes, batch=job.uuid, kind=kind, action=action)


def _soft_delete_class(user: Actor, label_class: LabelClass, target: LabelClass | None) -> None:
    if LabelClass.objects.filter(id=label_class.id, deleted_at=None).update(
        deleted_at=timezone.now(), emptied_by=label_class.emptied_by
    ):
        note = f"Merged into {target.name}" if target else ""
        record_changes(user, label_class.project, "class", label_class, {"in_bin": False}, {"in_bin": True}, note)
        for picture in label_class.pictures.order_by("id") if target else []:
            ReferencePicture.objects.get_or_create(label_class=target, jpeg=picture.jpeg)
        publish_class_changes(label_class.project)


def _get_merge_target(project: Project, class_id: int) -> LabelClass:
    found = project.classes.filter(id=class_id, deleted_at=None).first()
    if found is None:
        raise ServiceError("The class to merge into is not in this project, or is in the bin.")
    return found
