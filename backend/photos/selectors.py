from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from backend.accounts.models import Actor
from backend.core.db.prepared import prepare_query
from backend.jobs.models import Job
from backend.photos.models import LOCKS_LOT, Lot, Photo
from backend.projects.models import Project, Role
from backend.projects.permissions import get_permitted_row

MAX_LOT_CHOICES = 50


def get_active_photos(project: Project) -> QuerySet[Photo]:
    """Return the photos of `project` that are not soft-deleted."""
    return project.photos.filter(deleted_at=None)


def get_photo(user: Actor, photo_id: int, required_role: Role = Role.VIEWER) -> Photo:
    return get_permitted_row(user, _select_active_photo(photo_id), required_role)


@prepare_query
def _select_active_photo(photo_id: int) -> QuerySet[Photo]:
    return Photo.objects.select_related("project").filter(id=photo_id, deleted_at=None)


def get_job_photo(job: Job) -> Photo:
    """Return the photo of `job`, even if it is soft-deleted."""
    assert job.photo_id is not None
    return Photo.objects.select_related("project").get(id=job.photo_id)


def annotate_photo_name(jobs: QuerySet[Job]) -> QuerySet[Any]:
    """Return `jobs` with `photo_name`, which is None for a job without a photo."""
    return jobs.annotate(photo_name=Subquery(Photo.objects.filter(id=OuterRef("photo_id")).values("name")))


@contextmanager
def lock_photo(photo_id: int) -> Iterator[Photo]:
    """Yield the reloaded photo in a transaction that holds its row lock, which also guards its state and objects."""
    with transaction.atomic():
        if not (found := _select_photo_for_update(photo_id)):
            raise Photo.DoesNotExist
        yield found[0]


@prepare_query
def _select_photo_for_update(photo_id: int) -> QuerySet[Photo]:
    return Photo.objects.select_for_update(of=["self"], no_key=True).select_related("project").filter(id=photo_id)


def annotate_photo_list(photos: QuerySet[Photo]) -> QuerySet[Photo]:
    """Return `photos` with their lot and assignee, annotated with `lot_locked`."""
    return photos.select_related("project", "lot", "assignee").annotate(lot_locked=_has_locking_photo("lot"))


def get_unlocked_lots(project: Project) -> QuerySet[Lot]:
    return project.lots.exclude(_has_locking_photo("id"))


def _has_locking_photo(lot_field: str) -> Exists:
    return Exists(Photo.objects.filter(LOCKS_LOT, lot=OuterRef(lot_field)))


def filter_photos(
    photos: QuerySet[Photo], *, state: str = "", lot: int | None = None, assignee: int | None = None, search: str = ""
) -> QuerySet[Photo]:
    filters = {"state": state, "lot": lot, "assignee": assignee, "name__icontains": search}
    return photos.filter(**{name: value for name, value in filters.items() if value}).order_by("id")


def get_lot_choices(lots: QuerySet[Lot], selected_id: int | None) -> list[Any]:
    """Return the `id` and `name` of the newest `MAX_LOT_CHOICES` of `lots`, and of the lot `selected_id`."""
    newest = lots.order_by("-id").values("id")[:MAX_LOT_CHOICES]
    return list(lots.filter(Q(id__in=newest) | Q(id=selected_id)).order_by("-id").values_list("id", "name", named=True))
