"""Computes a photo's examples, predictions and checks from its stored features. It runs no model."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import compress
from typing import Any

import numpy as np
from django.db.models import F
from django.utils import timezone
from numpy.typing import NDArray

from backend.annotations.models import FlagState, NamedBy
from backend.annotations.selectors.objects import get_active_objects
from backend.annotations.services.flags import Comparison, Flag, compute_flag, get_flags, get_quarantine_classes
from backend.core.realtime.events import get_photo_group, publish_event, publish_project_change
from backend.photos.models import Photo
from backend.photos.selectors import lock_photo
from backend.prelabels.selectors import get_ignore_boxes
from backend.projects.models import Project
from backend.suggestions.models import Analysis, Embeddings
from backend.suggestions.selectors.examples import compute_example_hashes, get_classes_with_examples, load_example_set
from backend.suggestions.selectors.suggestions import get_stale_photos
from backend.suggestions.services.checks import build_checks, build_suppression_filter, store_checks
from backend.suggestions.services.embeddings import decode_foreground, get_embeddings, match_embedding_records
from backend.suggestions.services.examples import is_decided, select_examples, store_examples
from backend.suggestions.services.predictions import compute_prediction_changes, store_predictions
from backend.suggestions.signals import suggestions_refreshed
from labeling.checks.issues import ClassificationContext, Outlines
from labeling.checks.ranking import find_quality_issues
from labeling.classification import OUTLIER_THRESHOLD
from labeling.classification.features import Features, to_vectors
from labeling.classification.few_shot import NO_CLASS, classify_objects
from labeling.packing import unpack_many
from labeling.photo_defects import PhotoDefect
from labeling.recipes import DEFAULT_RECIPE

OBJECT_FIELDS = (
    *("id", "uuid", "version", "revision", "geometry", "left", "top", "right", "bottom"),
    *("label_class", "named_by", "score", "confirmed", "flag_state", "flag_class"),
)
_MAX_PASS_COUNT = 3


def is_stale(photo: Photo) -> bool:
    return get_stale_photos(photo.project, compute_example_hashes(photo.project)).filter(id=photo.id).exists()


def refresh_analysis_if_stale(photo: Photo) -> None:
    if is_stale(photo):
        refresh_analysis(Photo.objects.select_related("project").get(id=photo.id))


def refresh_oldest_analysis(project: Project) -> bool:
    """Refresh the least recently refreshed stale photo of `project`. Return False if none is stale."""
    stale = get_stale_photos(project, compute_example_hashes(project)).select_related("project")
    photo = stale.order_by(F("analysis__refreshed_at").asc(nulls_last=True)).first()
    if photo:
        # Update the timestamp first, so that a failing photo cannot block the others.
        Analysis.objects.filter(photo=photo).update(refreshed_at=timezone.now())
        refresh_analysis(photo)
    return photo is not None


def refresh_analysis(photo: Photo) -> None:
    """Recompute the analysis of `photo`. It is locked only for writes, so a concurrent edit leaves it stale again."""
    objects = list(get_active_objects(photo).order_by("id").values_list(*OBJECT_FIELDS, named=True))
    stored = get_embeddings(photo)
    records, is_embedded = match_embedding_records(
        stored, [each.id for each in objects], [each.geometry for each in objects]
    )
    embedded, features = list(compress(objects, is_embedded)), records["features"][is_embedded]

    # Flags depend on the examples, and flagged objects are not examples, so iterate towards a fixed point.
    is_eligible, context = _compute_example_eligibility(photo, embedded), None
    for _ in range(_MAX_PASS_COUNT):
        sources = select_examples(embedded, features, is_eligible)
        with lock_photo(photo.id):
            if _is_superseded(photo, stored):
                return
            have_changed = store_examples(photo, embedded, features, sources)
        if context and not have_changed:
            break
        example_hashes = compute_example_hashes(photo.project)
        context, flags = _classify_objects(photo, embedded, features, np.flatnonzero(is_embedded))
        # One grain misclassified as a weed flags all similar grains, so inliers must remain examples.
        is_inlier = context.result.outlier_scores < OUTLIER_THRESHOLD
        was_eligible = is_eligible
        is_eligible = [not flag or (row in sources and bool(is_inlier[row])) for row, flag in enumerate(flags)]
        if is_eligible == was_eligible:
            break

    assert context
    off_edge = np.where(is_embedded, records["features"]["off_edge"], np.nan)
    ignore_boxes = get_ignore_boxes(photo)
    issues = find_quality_issues(
        _build_outlines(photo, objects, off_edge, stored), context, build_suppression_filter(photo, objects)
    )
    checks, ids = build_checks(photo, objects, issues), [each.id for each in embedded]
    previous_refresh_time, prediction_changes = (
        _get_refresh_time(photo),
        compute_prediction_changes(photo, ids, context),
    )
    with lock_photo(photo.id) as locked:
        if _is_superseded(photo, stored) or get_ignore_boxes(locked) != ignore_boxes:
            return
        if _get_refresh_time(photo) != previous_refresh_time:
            prediction_changes = compute_prediction_changes(photo, ids, context)
        store_predictions(prediction_changes)
        if prediction_changes.rows or prediction_changes.deleted_ids:
            publish_project_change(photo.project_id, "suggestions")
        store_checks(photo, checks)
        input_versions = {"revision": photo.revision, "embeddings_version": stored.version, **example_hashes._asdict()}
        Analysis(photo=photo, waiting=len(objects) - len(embedded), **input_versions).save()
        publish_event(get_photo_group(photo.id), {"type": "suggestions"})
        suggestions_refreshed.send(Photo, photo=locked)


def _get_refresh_time(photo: Photo) -> datetime | None:
    return Analysis.objects.filter(photo=photo).values_list("refreshed_at", flat=True).first()


def _is_superseded(photo: Photo, stored: Embeddings) -> bool:
    """Return whether a concurrent refresh has stored a newer analysis."""
    analysis = Analysis.objects.filter(photo=photo).first()
    return analysis is not None and (analysis.revision, analysis.embeddings_version) > (photo.revision, stored.version)


def _compute_example_eligibility(photo: Photo, objects: Sequence[Any]) -> list[bool]:
    """Return for each of `objects` whether it may be an example before it is classified again.

    Imported objects of a class without examples are eligible, since there is nothing to compare them with.
    """
    flags, compared = get_flags(photo), set(photo.insights.values_list("object", flat=True))
    classes_with_examples = get_classes_with_examples(photo.project) if len(compared) < len(objects) else set()

    examples = set(photo.examples.values_list("object", "label_class"))

    def is_first_of_class(row: Any) -> bool:
        return (
            row.named_by == NamedBy.IMPORT
            and row.flag_state != FlagState.PINNED
            and row.label_class not in classes_with_examples
        )

    return [
        row.uuid not in flags or (row.id, row.label_class) in examples if row.id in compared else is_first_of_class(row)
        for row in objects
    ]


def _classify_objects(
    photo: Photo, objects: Sequence[Any], features: Features, rows: NDArray[np.intp]
) -> tuple[ClassificationContext, list[Flag | None]]:
    """Return the classification context of `objects`, in which only open flags are set, and each object's flag."""
    example_set = load_example_set(photo)
    example_rows = {object_id: row for row, object_id in enumerate(example_set.objects)}
    own_example = np.array([example_rows.get(each.id, -1) for each in objects], np.intp)
    vectors = to_vectors(features, photo.scale or 1)
    classes = np.array([each.label_class or NO_CLASS for each in objects], np.int64)
    result = classify_objects(vectors, example_set.examples, own_example)

    quarantine_classes = get_quarantine_classes(photo.project_id)
    examples = set(photo.examples.filter(removed=False).values_list("object", flat=True))
    columns = result.unknown.tolist(), result.near_quarantine.tolist(), result.outlier_scores.tolist()
    flags = []
    for row, is_unknown, resembled, outlier_score in zip(objects, *columns, strict=True):
        # An example defines its class, so it is flagged neither as unknown nor as similar to that class.
        is_example = row.id in examples
        is_resembling = resembled != NO_CLASS and not (is_example and row.label_class in quarantine_classes)
        comparison = Comparison(is_unknown and not is_example, resembled if is_resembling else None, outlier_score)
        flags.append(compute_flag(row.flag_state, row.flag_class, row.label_class, comparison, quarantine_classes))
    is_open = np.array([flag is not None for flag in flags], bool)
    resembled_classes = np.array([(flag and flag.quarantine_class) or NO_CLASS for flag in flags], np.int64)
    is_unknown = is_open & (result.unknown | (resembled_classes == NO_CLASS))
    result = replace(result, unknown=is_unknown, near_quarantine=resembled_classes)
    is_user_decided = np.array([is_decided(row) for row in objects], bool) & ~is_open
    return ClassificationContext(
        rows, vectors, classes, is_user_decided, own_example, example_set.examples, result, example_set.class_names
    ), flags


def _build_outlines(
    photo: Photo, objects: Sequence[Any], off_edge: NDArray[np.float32], stored: Embeddings
) -> Outlines:
    shapes = np.array(unpack_many([each.geometry for each in objects]), dtype=object)
    # Other recipes detect only specific objects, so uncovered foreground is not a missed object.
    is_default_recipe = photo.project.recipe == DEFAULT_RECIPE
    foreground = decode_foreground(stored) if is_default_recipe else None
    defects = [PhotoDefect(kind, tuple(box)) for kind, box in stored.photo_defects if is_default_recipe]
    is_confirmed = np.array([each.confirmed for each in objects], bool)
    return Outlines(shapes, photo.size, off_edge, is_confirmed, foreground, defects)
