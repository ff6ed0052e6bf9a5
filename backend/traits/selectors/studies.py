"""Queries for the study of an object group."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from backend.annotations.models import PhotoObject
from backend.jobs.models import Job
from backend.traits.selectors.groups import MAX_OBJECTS, ObjectGroup
from backend.traits.selectors.schemas import Status
from labeling.errors import InsufficientDataError
from labeling.traits import TRAITS, validate_object_count

# The lowest score first. Sizes are in the study's unit.
SCORE_DTYPE = np.dtype(
    [("key", "<i8"), ("photo", "<i8"), ("lot", "<i8"), ("score", "<f8"), ("values", "<f4", len(TRAITS))]
)
TRAIT_NAMES = [trait.name for trait in TRAITS]


@dataclass
class ScoredObject:
    photo_object: PhotoObject
    score: float | None
    traits: dict[str, float | None]


def get_study_status(group: ObjectGroup) -> Status:
    """Return whether the study of `group` is current, with its message and its latest job unless that is done."""
    if message := _get_size_error(group):
        return Status(current=True, message=message, job=None, basis="")
    basis, message = group.studies.values_list("basis", "message").first() or ("", "")
    latest = group.project.jobs.filter(kind=Job.Kind.ANALYZE_TRAITS, params=group.params).order_by("-id").first()
    current = basis == group.compute_input_hash()
    job = None if current or not latest or latest.state == Job.State.DONE else latest
    return Status(current, message if current else "", job, "" if message else basis)


def get_score_records(group: ObjectGroup) -> NDArray[np.void]:
    """Return the stored (N,) `SCORE_DTYPE` array of `group`, the lowest score first."""
    return np.frombuffer(group.studies.values_list("records", flat=True).first() or b"", SCORE_DTYPE)


def filter_scored_objects(group: ObjectGroup, query: dict[str, Any]) -> tuple[int, list[ScoredObject]]:
    """Return the number of objects that match `query`, and one page of those not deleted, the lowest score first."""
    records = get_score_records(group)
    is_match = records["lot"] == query["in_lot"] if "in_lot" in query else np.isfinite(records["score"])
    if "photo" in query:
        is_match &= records["photo"] == query["photo"]
    if query.get("key"):
        is_match &= np.isin(records["key"], query["key"])
    values = records["score"] if query["by"] == "score" else records["values"][:, TRAIT_NAMES.index(query["by"])]
    if "at_least" in query:
        is_match &= values.astype(float) >= query["at_least"]
    if "below" in query:
        is_match &= values.astype(float) < query["below"]

    page = records[np.flatnonzero(is_match)[query["offset"] :][: query["limit"]]]
    rows = PhotoObject.objects.prefetch_related("photo").in_bulk(page["key"].tolist())
    return int(is_match.sum()), [
        ScoredObject(
            row,
            _to_optional_float(record["score"]),
            dict(zip(TRAIT_NAMES, map(_to_optional_float, record["values"]), strict=True)),
        )
        for record in page
        if (row := rows.get(record["key"])) and not row.deleted and not row.photo.deleted_at
    ]


def _get_size_error(group: ObjectGroup) -> str:
    """Return why `group` is too large or too small for a study, or ""."""
    if group.size > MAX_OBJECTS:
        return f"These {group.size:,} objects are past the limit of {MAX_OBJECTS:,}. Choose a smaller lot."
    try:
        validate_object_count(group.size)
    except InsufficientDataError as reason:
        return str(reason)
    return ""


def _to_optional_float(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
