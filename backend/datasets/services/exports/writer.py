"""Writes the zip of an export plan, with each photo's objects at its frozen revision."""

from collections.abc import Callable, Iterator
from pathlib import Path

from django.db.models import Q

from backend.annotations.selectors.revisions import get_objects_at_revision
from backend.annotations.services.changes import COLUMNS, Fields
from backend.core.files import write_atomically
from backend.datasets.services.exports.originals import exclude_unavailable_originals
from backend.datasets.services.exports.schemas import ExportPlan, FrozenPhoto
from backend.datasets.services.exports.tiling import is_tiled
from backend.photos.models import Photo
from backend.photos.services.storage import get_original_path
from labeling.formats.dataset import write_dataset
from labeling.formats.dataset_images import CUT_RULE, DatasetPhoto
from labeling.formats.flat_geometry import PackedInstances
from labeling.formats.labels import build_box
from labeling.formats.layouts import LAYOUTS
from labeling.progress import Progress
from labeling.version import __version__


def write_export(plan: ExportPlan, target: Path, progress: Progress) -> ExportPlan:
    """Write the zip to `target` atomically. Return `plan` without the photos whose original is unavailable."""
    plan = exclude_unavailable_originals(plan, progress)
    summary = plan.summary
    manifest = {
        "grainmark": __version__,
        **summary.model_dump(mode="json"),
        **({"cut_objects": CUT_RULE} if summary.tiling else {}),
        "photos": [photo.model_dump(mode="json") for photo in plan.photos],
    }
    photo_index = 0

    def report_progress() -> None:
        progress(photo_index / len(plan.photos), f"Photo {photo_index + 1:,} of {len(plan.photos):,}")

    def start_photo(index: int) -> None:
        nonlocal photo_index
        photo_index = index
        report_progress()

    with write_atomically(target) as temporary_path:
        write_dataset(
            temporary_path,
            _iter_dataset_photos(plan, start_photo),
            [each.category for each in summary.classes],
            format=summary.options.format,
            tiling=summary.tiling,
            with_photos=summary.options.photos,
            manifest=manifest,
            check_cancelled=report_progress,
        )
        progress(1, "Finishing")
    return plan


def _iter_dataset_photos(plan: ExportPlan, start_photo: Callable[[int], None]) -> Iterator[DatasetPhoto]:
    names = {class_id: each.name for each in plan.summary.classes for class_id in each.class_ids}
    blanks = [build_box(*region) for region in plan.summary.blanked_regions]
    details = LAYOUTS[plan.summary.options.format].details
    for index, frozen in enumerate(plan.photos):
        start_photo(index)
        photo = Photo.objects.get(id=frozen.id)
        objects = [each for each in _load_frozen_objects(photo, frozen, details) if each["class"] in names]
        instances = PackedInstances([each["geometry"] for each in objects], [names[each["class"]] for each in objects])
        yield DatasetPhoto(
            id=frozen.id,
            name=frozen.name,
            path=get_original_path(photo),
            size=photo.size,
            split=frozen.split,
            instances=instances,
            lot=frozen.lot,
            sha256=frozen.sha256,
            mm_per_pixel=frozen.mm_per_pixel,
            blanks=blanks,
            details=objects,
            is_tiled=is_tiled(plan.summary.options, plan.summary.tiling, photo.size),
        )


def _load_frozen_objects(photo: Photo, frozen: FrozenPhoto, details: tuple[str, ...]) -> list[Fields]:
    """Return the required fields of the objects at `frozen.revision`. The edit log is read only after a later edit."""
    fields = ("revision", "class", "geometry", *details)
    columns = [{**COLUMNS, "id": "uuid"}.get(field, field) for field in fields]
    current = photo.photo_objects.filter(Q(deleted=False) | Q(revision__gt=frozen.revision)).order_by("id")
    objects = [dict(zip(fields, row, strict=True)) for row in current.values_list(*columns)]
    if any(each["revision"] > frozen.revision for each in objects):
        photo.refresh_from_db()
        return get_objects_at_revision(photo, frozen.revision)
    return objects
