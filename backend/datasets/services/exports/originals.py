"""Excludes and reports the photos whose stored original is missing or damaged."""

from collections.abc import Sequence

from backend.annotations.selectors.revisions import get_objects_at_revision
from backend.core.formatting import format_list
from backend.datasets.services.exports.schemas import ExportOptions, ExportPlan
from backend.photos.models import Photo
from backend.photos.services.ingestion import describe_photo
from backend.photos.services.storage import OriginalUnavailableError, get_original_path, has_intact_original
from labeling.formats.layouts import LAYOUTS
from labeling.progress import Progress


def add_missing_original_warning(plan: ExportPlan) -> None:
    """Add a warning to `plan` for missing originals. It skips checksums, which are too slow for a preview."""
    if _needs_originals(plan.summary.options):
        stubs = Photo.objects.only("sha256", "suffix").in_bulk([frozen.id for frozen in plan.photos])
        if names := [frozen.name for frozen in plan.photos if not get_original_path(stubs[frozen.id]).exists()]:
            plan.summary.warnings.append(_format_warning(names))


def exclude_unavailable_originals(plan: ExportPlan, progress: Progress) -> ExportPlan:
    """Return `plan` without the photos whose original fails its checksum, with the counts corrected."""
    if not _needs_originals(plan.summary.options):
        return plan
    summary, included, names = plan.summary.model_copy(deep=True), [], []
    classes = {class_id: each for each in summary.classes for class_id in each.class_ids}
    lots = {lot.id: lot for lot in summary.lots}
    for index, frozen in enumerate(plan.photos, 1):
        progress(0, f"Verifying photo {index:,} of {len(plan.photos):,}")
        photo = Photo.objects.get(id=frozen.id)
        if has_intact_original(photo):
            included.append(frozen)
            continue
        names.append(describe_photo(photo))
        summary.photo_counts[frozen.split] -= 1
        if frozen.lot_id in lots:
            lots[frozen.lot_id].photos -= 1
            if lots[frozen.lot_id].photo_counts:  # empty in a plan that an earlier version froze
                lots[frozen.lot_id].photo_counts[frozen.split] -= 1
        for fields in get_objects_at_revision(photo, frozen.revision):
            if fields["class"] in classes:
                classes[fields["class"]].objects[frozen.split] -= 1
    if not included:
        raise OriginalUnavailableError(f"No photo can be exported. {_format_warning(names)}")
    if names:
        summary.unavailable_photos += names
        summary.warnings.append(_format_warning(names))
    return ExportPlan(summary, included)


def _needs_originals(options: ExportOptions) -> bool:
    return options.format == "crops" or (options.photos and LAYOUTS[options.format].has_images)


def _format_warning(names: Sequence[str]) -> str:
    return f"Left out, since the stored original is missing or damaged: {format_list(names)}. Upload them again."
