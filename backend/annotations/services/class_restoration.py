"""Restores a soft-deleted class, and the objects that its removal changed."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet

from backend.accounts.models import Actor
from backend.annotations.models import EditKind, PhotoObject
from backend.annotations.services.batches import apply_batch_edit, validate_reopening
from backend.annotations.services.changes import Change
from backend.jobs.models import Job
from backend.jobs.services.jobs import enqueue_job
from backend.photos.models import Photo, PhotoState
from backend.photos.selectors import lock_photo
from backend.projects.models import LabelClass, Project
from backend.projects.permissions import lock_project
from backend.projects.services.classes import update_class
from labeling.progress import Progress


@transaction.atomic
def restore_class(
    *, user: Actor, label_class: LabelClass, name: str = "", objects: str = "none", reopen: int = 0
) -> Job | None:
    """Restore `label_class`, and return the job that restores its objects, or None if there are none to restore.

    `objects` is "none", "unapproved" (those on unapproved photos) or "all". For a class that is already restored, this
    restores the objects that are still missing.
    """
    project = label_class.project
    lock_project(user, project)
    others = project.classes.filter(deleted_at=None).exclude(id=label_class.id)
    hotkey = "" if others.filter(hotkey=label_class.hotkey).exists() else label_class.hotkey
    update_class(user=user, label_class=label_class, deleted_at=None, hotkey=hotkey, name=name or label_class.name)
    photos = _get_photos(_get_batches(label_class))
    if objects == "unapproved":
        photos = photos.exclude(state=PhotoState.APPROVED)
    if objects == "none" or not photos.exists():
        return None
    params = {"class": label_class.id, "reopen": validate_reopening(user, project, photos, reopen)}
    return enqueue_job(Job.Kind.RESTORE_CLASS, project=project, user=user, params=params)


def count_restorable_objects(label_class: LabelClass) -> dict[str, int]:
    objects = _get_restorable_objects(_get_batches(label_class))
    approved = objects.filter(photo__state=PhotoState.APPROVED)
    return {
        "object_count": objects.count(),
        "approved_objects": approved.count(),
        "approved_photos": approved.values("photo").distinct().count(),
    }


def get_restorable_class_ids(project: Project) -> set[int]:
    """Return the ids of the restored classes of `project` that still have objects to restore."""
    jobs = project.jobs.filter(kind=Job.Kind.REMOVE_CLASS).values_list("uuid", "params")
    active_ids = set(project.classes.filter(deleted_at=None).exclude(emptied_by=None).values_list("id", flat=True))
    class_ids = {batch: params["class"] for batch, params in jobs if params["class"] in active_ids}
    batches = _get_restorable_objects(list(class_ids)).values_list("photo__edits__batch", flat=True).distinct()
    return {class_ids[batch] for batch in batches if batch}


def run_restoration(job: Job, progress: Progress) -> dict[str, Any]:
    """Run a restoration `job`, idempotently. Approved photos that are not in its "reopen" parameter are skipped."""
    label_class = job.project.classes.get(id=job.params["class"])
    batches = _get_batches(label_class)
    photos = list(_get_photos(batches))
    for index, photo in enumerate(photos):
        progress(index / len(photos), f"{label_class.name}: photo {index + 1:,} of {len(photos):,}")
        with lock_photo(photo.id) as locked:
            is_protected = locked.state == PhotoState.APPROVED and locked.id not in job.params["reopen"]
            if not is_protected and (changes := _get_inverse_changes(locked, batches)):
                action = f"restore the objects of {label_class.name}"
                apply_batch_edit(
                    user=job.actor,
                    photo=locked,
                    changes=changes,
                    batch=job.uuid,
                    kind=EditKind.RESTORE,
                    action=action,
                )
    return {"batch": str(job.uuid), "remaining": _get_restorable_objects(batches).count()}


def _get_batches(label_class: LabelClass) -> list[UUID]:
    """Return the batch ids of all removals of `label_class`.

    A restarted removal has several; `emptied_by` is the last.
    """
    jobs = label_class.project.jobs.filter(kind=Job.Kind.REMOVE_CLASS, params__class=label_class.id)
    return list(jobs.values_list("uuid", flat=True))


def _get_restorable_objects(batches: list[UUID]) -> QuerySet[PhotoObject]:
    """Return the objects whose latest change is in one of `batches`."""
    return PhotoObject.objects.filter(photo__edits__batch__in=batches, photo__edits__revision=F("revision"))


def _get_photos(batches: list[UUID]) -> QuerySet[Photo]:
    return Photo.objects.filter(id__in=_get_restorable_objects(batches).values("photo")).order_by("id")


def _get_inverse_changes(photo: Photo, batches: list[UUID]) -> list[Change]:
    objects = _get_restorable_objects(batches).filter(photo=photo).defer("geometry")
    logs = photo.edits.filter(batch__in=batches).order_by("revision").values_list("changes", flat=True)
    previous = {entry["id"]: entry["before"] for entries in logs for entry in entries}
    return [
        # Without `named_by`, a new class would count as a person's choice for this one object.
        Change(
            "restore" if each.deleted else "update",
            each.uuid,
            each.version,
            {"named_by": each.named_by} | previous[str(each.uuid)],
            reverts_to=each.version - 1,
        )
        for each in objects
    ]
