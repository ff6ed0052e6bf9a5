"""Queries on the edit log: a photo's history, batches, and their undo chains."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID, uuid5

from django.db.models import Count, Max, Min, QuerySet, Sum

from backend.annotations.models import Edit
from backend.jobs.models import Job
from backend.photos.models import Photo
from backend.projects.models import Project


def get_photo_history(photo: Photo, object_id: UUID | None = None) -> QuerySet[Edit]:
    """Return the edits of `photo`, or only those that change `object_id`, newest first."""
    edits = photo.edits.select_related("author").order_by("-revision")
    # A text search of one photo's log takes milliseconds, and avoids writing an index row per changed object.
    return edits.filter(changes__icontains=str(object_id)) if object_id else edits


def get_class_names(project: Project) -> dict[int, str]:
    """Return the class names of `project` by id, including soft-deleted classes."""
    return dict(project.classes.values_list("id", "name"))


def get_batch_edits(project: Project) -> QuerySet[Edit]:
    return Edit.objects.filter(photo__project=project, batch__isnull=False)


def derive_undo_batch_id(batch: UUID) -> UUID:
    """Return the id of the batch that reverts `batch`. It is also its edits' id, which makes the undo idempotent."""
    return uuid5(batch, "undo")


def get_undo_chain(scope: Project | Photo, batch: UUID) -> list[UUID]:
    """Return `batch`, its undo, the undo of that (a redo) and so on, as far as `scope` has edits of them."""
    edits, chain = get_batch_edits(scope) if isinstance(scope, Project) else scope.edits.all(), [batch]
    while edits.filter(batch=(undo_id := derive_undo_batch_id(chain[-1]))).exists():
        chain.append(undo_id)
    return chain


def is_undone(project: Project, batch: UUID) -> bool:
    """Return whether `batch` has been undone on any photo, and is redone on none."""
    chain = get_undo_chain(project, batch)
    return len(chain) > 1 and not _is_redone(project, chain)


def get_undo_jobs(project: Project, batch_ids: Iterable[UUID]) -> dict[UUID, Job]:
    """Return the latest undo job of each of `batch_ids`, except a successful one that a redo has reverted."""
    jobs = project.jobs.filter(kind=Job.Kind.UNDO_BATCH, params__batch__in=list(map(str, batch_ids))).order_by("id")
    latest = {UUID(job.params["batch"]): job for job in jobs}
    return {
        batch: job
        for batch, job in latest.items()
        if job.state != Job.State.DONE
        or job.result.get("refused_photos")
        or not _is_redone(project, get_undo_chain(project, batch))
    }


def _is_redone(project: Project, chain: list[UUID]) -> bool:
    """Return whether some photo has a redo in `chain` without the undo that follows it."""
    edits = get_batch_edits(project)
    return edits.filter(batch__in=chain[2::2]).count() > edits.filter(batch__in=chain[3::2]).count()


def get_batch_summaries(project: Project) -> QuerySet[Edit, Any]:
    """Return one summary row per bulk action of `project`, newest first."""
    return (
        get_batch_edits(project)
        .values("batch")
        .annotate(
            title=Max("action"),
            author_name=Max("author__username"),
            time=Min("created_at"),
            photo_count=Count("photo", distinct=True),
            object_count=Sum("change_count"),
        )
        .order_by("-time")
    )
