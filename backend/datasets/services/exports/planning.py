"""Builds an export plan from the export options."""

from collections import Counter, defaultdict

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from backend.annotations.models import ClassCount
from backend.core.exceptions import ServiceError
from backend.core.formatting import format_count, format_list
from backend.datasets.services.exports.classes import build_export_classes, describe_classes
from backend.datasets.services.exports.originals import add_missing_original_warning
from backend.datasets.services.exports.schemas import ExportClass, ExportOptions, ExportPlan, FrozenPhoto, Summary
from backend.datasets.services.exports.splits import assign_splits
from backend.datasets.services.exports.tiling import ObjectCounts, select_tiling
from backend.photos.models import ExaminedBy, Photo, PhotoState, StateChange
from backend.photos.selectors import get_active_photos
from backend.projects.models import Project
from backend.suggestions.selectors.suggestions import build_screened_filter
from labeling.formats.labels import Size
from labeling.formats.splits import SPLITS


@transaction.atomic
def freeze_export_plan(project: Project, options: ExportOptions) -> ExportPlan:
    """Return the plan for `options`, and persist its splits and class numbers for all later exports."""
    return _build_plan(Project.objects.select_for_update(no_key=True).get(id=project.id), options, persist=True)


def preview_export(project: Project, options: ExportOptions) -> Summary:
    """Return the summary of an export with `options`, without storing anything."""
    plan = _build_plan(project, options, persist=False)
    add_missing_original_warning(plan)
    return plan.summary


def _build_plan(project: Project, options: ExportOptions, *, persist: bool) -> ExportPlan:
    candidates = _get_candidate_photos(project, options)
    selected = candidates.exclude(state=PhotoState.REJECTED) if options.all else candidates.filter(state="approved")
    # Training treats a photo without objects as background, which is unverified for an unexamined one.
    is_blank = Q(examined_by=ExaminedBy.NOBODY) & ~Exists(ClassCount.objects.filter(photo=OuterRef("id")))
    unexamined = list(selected.filter(is_blank).order_by("id").values_list("name", flat=True))
    photos, counts, photo_sizes = _load_snapshot(selected.exclude(is_blank), project)
    excluded_count = candidates.count() - len(photos) - len(unexamined)
    if not photos:
        if unexamined:
            detail = f"No photo has been examined: {format_list(unexamined)}. Pre-label them, or label them by hand."
            raise ServiceError(detail, code="not_examined")
        if excluded_count and not options.all:
            raise ServiceError("No photo is approved yet. Approve some, or export all photos.", code="nothing_approved")
        raise ServiceError("There are no photos to export. Add some, and approve them.", code="no_photos")

    assignment = assign_splits(project, photos, persist=persist)
    classes = build_export_classes(
        project, options, has_unnamed=any(None in each for each in counts.values()), persist=persist
    )
    totals = _count_objects(classes, photos, counts)
    class_notes, class_warnings = describe_classes(project, options, classes, totals)
    tiling, tiling_note = select_tiling(options, classes, counts, photo_sizes)
    regions = project.recipe_settings.get("ignore") or []
    notes = [
        tiling_note,
        excluded_count > 0
        and f"Left out: {format_count(excluded_count, 'photo')} {'to retake' if options.all else 'not yet approved'}.",
        *class_notes,
        regions and options.photos and f"Painted grey: {format_count(len(regions), 'ignored region')} in each photo.",
    ]
    summary = Summary(
        project=project.name,
        frozen_at=timezone.now(),
        options=options,
        photo_counts={split: sum(photo.split == split for photo in photos) for split in SPLITS},
        classes=classes,
        lots=assignment.lots,
        shared_lots=assignment.shared_lots,
        tiling=tiling,
        blanked_regions=regions,
        notes=[note for note in notes if note],
        warnings=[
            *assignment.warnings,
            *class_warnings,
            *_build_training_warnings(photos, counts, classes),
            *_describe_unexamined(photos, unexamined),
        ],
    )
    return ExportPlan(summary, photos)


def _get_candidate_photos(project: Project, options: ExportOptions) -> QuerySet[Photo]:
    if not options.lots:
        return get_active_photos(project)
    if unknown := set(options.lots) - set(project.lots.values_list("id", flat=True)):
        raise ServiceError(f"The project has no lot {min(unknown)}.")
    return get_active_photos(project).filter(lot__in=options.lots)


def _load_snapshot(photos: QuerySet[Photo], project: Project) -> tuple[list[FrozenPhoto], ObjectCounts, Counter[Size]]:
    """Return the photos, their object counts and their sizes. One statement reads all three, so they are consistent."""
    approval = StateChange.objects.filter(photo=OuterRef("id"), after=PhotoState.APPROVED).order_by("-id")
    rows = photos.order_by("id").values(
        *("id", "name", "lot_id", "sha256", "revision", "state", "mm_per_pixel", "examined_by", "width", "height"),
        screened=build_screened_filter(),
        lot_name=Coalesce("lot__name", Value("")),
        approved_by=Subquery(approval.values("user__username")[:1]),
        approved_at=Subquery(approval.values("created_at")[:1]),
        class_id=F("class_counts__label_class"),
        count=F("class_counts__count"),
    )
    frozen: dict[int, FrozenPhoto] = {}
    counts: ObjectCounts = defaultdict(Counter)
    sizes: Counter[Size] = Counter()
    for row in rows.iterator():
        if row["id"] not in frozen:
            photo = frozen[row["id"]] = FrozenPhoto.model_validate({**row, "lot": row["lot_name"]})
            photo.mm_per_pixel = photo.mm_per_pixel or project.mm_per_pixel
            if photo.state != PhotoState.APPROVED:
                photo.approved_by = photo.approved_at = None
            sizes[row["width"], row["height"]] += 1
        if row["count"]:
            counts[row["id"]][row["class_id"]] = row["count"]
    return list(frozen.values()), dict(counts), sizes


def _count_objects(classes: list[ExportClass], photos: list[FrozenPhoto], counts: ObjectCounts) -> Counter[int | None]:
    """Set each class's `objects`, and return the number of objects by class id."""
    totals: dict[str, Counter[int | None]] = {split: Counter() for split in SPLITS}
    for photo in photos:
        totals[photo.split].update(counts.get(photo.id, {}))
    for each in classes:
        each.objects = {split: sum(total[class_id] for class_id in each.class_ids) for split, total in totals.items()}
    return sum(totals.values(), Counter())


def _describe_unexamined(photos: list[FrozenPhoto], excluded_names: list[str]) -> list[str]:
    subjects = {
        "Left out, since nobody has examined them": excluded_names,
        "Not examined, so objects may be missing": [photo.name for photo in photos if not photo.examined_by],
        "Approved without a search for unknown seeds": [
            photo.name for photo in photos if photo.examined_by and photo.approved_at and not photo.screened
        ],
    }
    return [f"{subject}: {format_list(names)}." for subject, names in subjects.items() if names]


def _build_training_warnings(photos: list[FrozenPhoto], counts: ObjectCounts, classes: list[ExportClass]) -> list[str]:
    warnings = []
    if untrained := [each.name for each in classes if each.total and not each.objects["train"]]:
        warnings.append(f"Training would have no {format_list(untrained)}. Pin a lot that has some to train.")
    if empty_photo_count := sum(photo.id not in counts and photo.state != PhotoState.APPROVED for photo in photos):
        warnings.append(
            f"Without objects or approval: {format_count(empty_photo_count, 'photo')}. "
            "A trainer takes them for background."
        )
    return warnings
