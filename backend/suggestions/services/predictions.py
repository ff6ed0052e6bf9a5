"""Stores each object's prediction as an `Insight` row, by which the gallery sorts and filters."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from django.db import connection

from backend.photos.models import Photo
from backend.suggestions.models import Insight
from labeling.checks.issues import ClassificationContext
from labeling.classification.few_shot import NO_CLASS

_COLUMNS = ["suggested_class_id", "near_quarantine_id", "unknown", "doubt", "oddness"]
_MIN_SCORE_CHANGE = 0.02  # each new example shifts every score slightly; smaller changes are not written
_DELETE_BATCH_SIZE = 900
# Raw SQL: the ORM is ten times slower for thousands of rows, and edits are blocked during the write.
_UPSERT_SQL = (
    f"INSERT INTO {Insight._meta.db_table} (object_id, photo_id, project_id, {', '.join(_COLUMNS)}) "
    f"VALUES (%s, %s, %s{', %s' * len(_COLUMNS)}) "
    f"ON CONFLICT (object_id) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in _COLUMNS)}"
)


class PredictionChanges(NamedTuple):
    rows: list[tuple[Any, ...]]
    deleted_ids: list[int]


def compute_prediction_changes(
    photo: Photo, object_ids: Sequence[int], context: ClassificationContext
) -> PredictionChanges:
    """Return the rows to upsert and the object ids to delete, so that the stored predictions match `context`."""
    result, is_named = context.result, context.classes != NO_CLASS
    # An object whose class differs from the suggested one has maximum uncertainty.
    uncertainty = np.where(is_named & (result.suggested != context.classes), 1, result.uncertainty)
    columns = [
        [None if class_id == NO_CLASS else class_id for class_id in classes.tolist()]
        for classes in (np.where(is_named, NO_CLASS, result.suggested), result.near_quarantine)
    ]
    scores = result.unknown.tolist(), uncertainty.tolist(), result.outlier_scores.tolist()

    stored = {row[0]: row[1:] for row in photo.insights.values_list("object", *_COLUMNS)}
    changed = []
    for object_id, *new in zip(object_ids, *columns, *scores, strict=True):
        old = stored.pop(object_id, None)
        if not old or list(old[:3]) != new[:3] or max(abs(old[3] - new[3]), abs(old[4] - new[4])) > _MIN_SCORE_CHANGE:
            changed.append((object_id, photo.id, photo.project_id, *new))
    return PredictionChanges(changed, list(stored))


def store_predictions(changes: PredictionChanges) -> None:
    """Write `changes`. The caller must hold the photo's lock."""
    with connection.cursor() as cursor:
        cursor.executemany(_UPSERT_SQL, changes.rows)
    for start in range(0, len(changes.deleted_ids), _DELETE_BATCH_SIZE):
        Insight.objects.filter(object__in=changes.deleted_ids[start : start + _DELETE_BATCH_SIZE]).delete()
