"""Evaluates pre-labels against the approved photos. A worker computes the report; pages only read it."""

import hashlib
from dataclasses import asdict, dataclass, replace
from typing import Any

from django.db.models import Exists, Max, OuterRef

from backend.annotations.models import Edit, EditKind, Origin
from backend.annotations.selectors.objects import get_active_objects
from backend.annotations.services.changes import Fields
from backend.core.realtime.events import publish_project_change
from backend.jobs.models import Job
from backend.jobs.services.jobs import enqueue_job
from backend.photos.models import Photo, PhotoState
from backend.photos.selectors import get_active_photos
from backend.prelabels.models import PhotoComparison, QualityReport
from backend.projects.models import Project
from labeling.instances import Instance
from labeling.metrics import PhotoPairs, pair_up, summarize
from labeling.metrics.tables import format_tables
from labeling.packing import unpack_many

MAX_PHOTOS = 200
_PHOTOS_PER_JOB = 10  # so that other quick jobs are not starved


@dataclass(frozen=True)
class _ReportInputs:
    """The values whose change invalidates the report."""

    revisions: dict[int, int]  # by photo
    names: dict[str, str]  # by class
    ignored: list[int]

    def get_photo_hash(self, photo_id: int) -> str:
        return _compute_hash((self.revisions[photo_id], self.ignored))


def get_quality_report(project: Project) -> tuple[QualityReport | None, bool]:
    """Return the latest report, and whether it is stale. A stale report's update is enqueued."""
    basis = _get_report_inputs(project)
    if not basis.revisions:
        return None, False
    report = QualityReport.objects.filter(project=project).first()
    is_stale = report is None or report.basis != _compute_hash(basis)
    if is_stale:
        enqueue_job(Job.Kind.PRELABEL_QUALITY, project=project)
    return report, is_stale


def update_quality_report(project: Project) -> None:
    """Compare up to `_PHOTOS_PER_JOB` photos, then store the report or enqueue a job for the remaining ones."""
    basis = _get_report_inputs(project)
    comparisons = PhotoComparison.objects.filter(photo__in=basis.revisions).order_by("photo")
    stored_hashes = dict(comparisons.values_list("photo", "basis"))
    missing = [
        photo_id for photo_id in basis.revisions if stored_hashes.get(photo_id) != basis.get_photo_hash(photo_id)
    ]
    for photo in Photo.objects.filter(id__in=missing[:_PHOTOS_PER_JOB]):
        fields = {"basis": basis.get_photo_hash(photo.id), "pairs": vars(_match_prelabels(photo, basis.ignored))}
        PhotoComparison.objects.update_or_create(photo=photo, defaults=fields)
    if len(missing) > _PHOTOS_PER_JOB:
        enqueue_job(Job.Kind.PRELABEL_QUALITY, project=project)
    elif not QualityReport.objects.filter(project=project, basis=_compute_hash(basis)).exists():
        report = summarize(
            [_resolve_class_names(PhotoPairs(**pairs), basis) for pairs in comparisons.values_list("pairs", flat=True)]
        )
        report_fields = {"basis": _compute_hash(basis), "report": asdict(report), "tables": format_tables(report)}
        QualityReport.objects.update_or_create(project=project, defaults=report_fields)
        publish_project_change(project.id, "prelabels")


def _get_report_inputs(project: Project) -> _ReportInputs:
    # A model may not duplicate existing objects, so only photos whose first edit is a model's are evaluated.
    # A failed or empty run counts as missing every object.
    edits = Edit.objects.filter(photo=OuterRef("id"))
    runs = Job.objects.filter(
        photo_id=OuterRef("id"), kind=Job.Kind.PRELABEL, state__in=[Job.State.DONE, Job.State.FAILED]
    )
    is_prelabelled_first = Exists(edits.filter(revision=1, origin=Origin.MODEL))
    has_empty_run = Exists(runs) & ~Exists(edits.exclude(origin=Origin.PERSON))
    photos = get_active_photos(project).filter(is_prelabelled_first | has_empty_run, state=PhotoState.APPROVED)
    latest = photos.alias(approval=Max("state_changes__id")).order_by("-approval", "id")[:MAX_PHOTOS]
    classes = list(project.classes.all())
    return _ReportInputs(
        dict(sorted(latest.values_list("id", "revision"))),
        {str(each.id): each.name for each in classes},
        [each.id for each in classes if each.ignored],
    )


def _match_prelabels(photo: Photo, ignored_class_ids: list[int]) -> PhotoPairs:
    def build_instances(rows: list[tuple[Any, ...]]) -> list[Instance]:
        shapes = unpack_many([row[0] for row in rows])
        return [
            Instance(shape, class_id and str(class_id), score, class_id in ignored_class_ids)
            for shape, (_, class_id, score) in zip(shapes, rows, strict=True)
        ]

    approved = list(get_active_objects(photo).order_by("id").values_list("geometry", "label_class", "score"))
    prelabels = [
        (each["geometry"], each["class"], each["score"])
        for each in _replay_prelabel_edits(photo)
        if not each["deleted"]
    ]
    return pair_up(build_instances(approved), build_instances(prelabels), photo.size)


def _replay_prelabel_edits(photo: Photo) -> list[Fields]:
    """Return the fields of the objects that result from applying only the photo's pre-label edits."""
    objects: dict[str, Fields] = {}
    runs = photo.edits.filter(kind=EditKind.PRELABEL).order_by("revision")
    for changes in runs.values_list("changes", flat=True):
        for change in changes:
            if change["op"] == "create" or change["id"] in objects:
                objects.setdefault(change["id"], {}).update(change["after"])
    return list(objects.values())


def _resolve_class_names(pairs: PhotoPairs, basis: _ReportInputs) -> PhotoPairs:
    true, predicted = (
        [basis.names.get(x, x) for x in labels] for labels in (pairs.true_labels, pairs.predicted_labels)
    )
    return replace(pairs, true_labels=true, predicted_labels=predicted)


def _compute_hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()
