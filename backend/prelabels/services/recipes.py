"""Configures a project's recipe and ignore regions, and enqueues or previews its runs."""

from collections import Counter
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import QuerySet

from backend.accounts.models import SYSTEM, Actor, User, to_stored_user
from backend.accounts.permissions import is_admin
from backend.core.exceptions import Forbidden, NotFound, ServiceError
from backend.core.realtime.events import get_photo_group, publish_event, publish_project_change
from backend.jobs.models import Job
from backend.jobs.services.jobs import cancel_jobs, enqueue_job, enqueue_jobs
from backend.photos.models import Photo
from backend.photos.selectors import lock_photo
from backend.photos.services.states import OPEN_STATES, require_editable
from backend.prelabels.models import IgnoreRegion
from backend.prelabels.selectors import Box, get_ignore_boxes, get_project_ignore_boxes, get_run_settings
from backend.prelabels.services.assist import prelabel_region
from backend.prelabels.signals import ignore_regions_changed
from backend.projects.models import Project, Role
from backend.projects.permissions import lock_project, require_role
from labeling.instances import Instance
from labeling.recipes import parse_recipe_settings
from labeling.recipes.fields import list_setting_fields
from labeling.recipes.settings import MAX_REGIONS

PRELABEL_ACTION = "pre-label"
_INTERACTIVE_PRIORITY = 5


def validate_recipe_settings(user: Actor, project: Project, recipe: str, values: dict[str, Any]) -> dict[str, Any]:
    """Return `values` in their stored form. Only an admin may set a model; other users may keep or clear it."""
    validated_settings = parse_recipe_settings(recipe, values).model_dump(mode="json", exclude_defaults=True)
    for field in [] if is_admin(user) else list_setting_fields(recipe):
        if (
            field.admin
            and field.name in validated_settings
            and validated_settings[field.name] != project.recipe_settings.get(field.name)
        ):
            raise Forbidden(f"{field.title}: only an admin can name a model, a folder or a checkpoint.")
    return validated_settings


@transaction.atomic
def update_recipe(
    *,
    user: Actor,
    project: Project,
    recipe: str | None = None,
    settings: dict[str, Any] | None = None,
    prelabel_new_photos: bool | None = None,
) -> None:
    """Update the pre-label settings of `project`. An argument that is None is not changed."""
    require_role(user, project, Role.OWNER)
    if recipe or settings is not None:
        resolved = _resolve_recipe(user, project, recipe, settings)
        previous_boxes = get_project_ignore_boxes(project)
        project.recipe, project.recipe_settings = resolved["recipe"], resolved["settings"]
        project.save(update_fields=["recipe", "recipe_settings"])
        if get_project_ignore_boxes(project) != previous_boxes:
            ignore_regions_changed.send(Project, project=project, photo=None)
    if prelabel_new_photos is not None:
        project.prelabel_new_photos = prelabel_new_photos
        project.save(update_fields=["prelabel_new_photos"])
    publish_project_change(project.id, "prelabels")


@transaction.atomic
def enqueue_interactive_prelabel(
    *, user: Actor, photo: Photo, recipe: str | None = None, settings: dict[str, Any] | None = None
) -> Job:
    """Return a pre-label job for `photo` that has priority over batches, and cancel the photo's other waiting ones."""
    require_editable(user, photo, is_manual=False)
    params = _resolve_recipe(user, photo.project, recipe, settings)
    job = enqueue_job(Job.Kind.PRELABEL, project=photo.project, photo_id=photo.id, user=user, params=params)
    Job.objects.filter(id=job.id).update(priority=_INTERACTIVE_PRIORITY)
    superseded_jobs = photo.jobs.filter(kind=Job.Kind.PRELABEL, state=Job.State.WAITING).exclude(id=job.id)
    cancel_jobs(user=SYSTEM, project=photo.project, jobs=superseded_jobs)
    return job


@transaction.atomic
def enqueue_prelabel_batch(*, user: Actor, project: Project, photos: QuerySet[Photo]) -> dict[str, Any]:
    """Enqueue a job for each of `photos` that is editable and has no waiting one.

    Return the counts and the batch id.
    """
    lock_project(user, project, Role.REVIEWER)
    parse_recipe_settings(project.recipe, project.recipe_settings)
    waiting = project.jobs.filter(kind=Job.Kind.PRELABEL, state=Job.State.WAITING).values("photo_id")
    eligible = photos.filter(state__in=OPEN_STATES, deleted_at=None).exclude(id__in=waiting)
    photo_ids, batch = list(eligible.order_by("id").values_list("id", flat=True)), str(uuid4())
    reasons = Counter(
        "in_bin" if deleted_at else "waiting" if state in OPEN_STATES else state
        for state, deleted_at in photos.exclude(id__in=eligible).values_list("state", "deleted_at")
    )
    enqueue_jobs(
        Job.Kind.PRELABEL, project=project, tasks=[(photo_id, {"batch": batch}) for photo_id in photo_ids], user=user
    )
    return {"queued": len(photo_ids), "left_out": reasons.total(), "left_out_reasons": dict(reasons), "batch": batch}


def preview_recipe(
    *, user: User, photo: Photo, box: Sequence[float], recipe: str | None = None, settings: dict[str, Any] | None = None
) -> list[Instance]:
    """Return the instances that the recipe detects inside `box`, without storing them.

    It runs in the model process, so queued pre-label jobs do not delay it.
    """
    require_role(user, photo.project, Role.LABELER)
    resolved = _resolve_recipe(user, photo.project, recipe, settings)
    return prelabel_region(photo, box, resolved["recipe"], get_run_settings(photo, resolved["settings"]), user)


def add_ignore_region(*, user: Actor, photo: Photo, box: Box) -> IgnoreRegion:
    """Return the region for `box`, clipped to `photo`. An equal existing region is reused, so a retry is idempotent."""
    clipped = [min(max(round(edge), 0), limit) for edge, limit in zip(box, photo.size * 2, strict=True)]
    with lock_photo(photo.id) as photo:
        require_editable(user, photo)
        if clipped[0] >= clipped[2] or clipped[1] >= clipped[3]:
            raise ServiceError("The region must cover part of the photo, with left < right and top < bottom.")
        if existing := next((each for each in photo.ignore_regions.all() if each.box == clipped), None):
            return existing
        if len(get_ignore_boxes(photo)) >= MAX_REGIONS:
            raise ServiceError(f"A photo can have at most {MAX_REGIONS} regions to ignore, including the project's.")
        region = photo.ignore_regions.create(box=clipped, created_by=to_stored_user(user))
        _publish_region_change(photo)
    return region


def remove_ignore_region(*, user: Actor, photo: Photo, region_id: int) -> Box:
    """Delete the region `region_id` and return its box."""
    with lock_photo(photo.id) as photo:
        require_editable(user, photo)
        region = photo.ignore_regions.filter(id=region_id).first()
        if region is None:
            raise NotFound("This region is no longer on the photo.")
        region.delete()
        _publish_region_change(photo)
    return region.box


@transaction.atomic
def move_ignore_region_to_project(*, user: Actor, photo: Photo, region_id: int) -> None:
    project = photo.project
    lock_project(user, project)
    project.refresh_from_db()
    boxes = [*get_project_ignore_boxes(project), remove_ignore_region(user=user, photo=photo, region_id=region_id)]
    update_recipe(user=user, project=project, settings=project.recipe_settings | {"ignore": boxes})


def _publish_region_change(photo: Photo) -> None:
    publish_event(get_photo_group(photo.id), {"type": "ignore-regions"})
    ignore_regions_changed.send(Project, project=photo.project, photo=photo)


def _resolve_recipe(
    user: Actor, project: Project, recipe: str | None, settings: dict[str, Any] | None
) -> dict[str, Any]:
    recipe = recipe or project.recipe
    if settings is None:
        settings = project.recipe_settings if recipe == project.recipe else {}
    return {"recipe": recipe, "settings": validate_recipe_settings(user, project, recipe, settings)}
