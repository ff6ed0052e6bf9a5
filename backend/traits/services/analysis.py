"""Computes the study of an object group in a worker."""

import time
from collections import Counter
from dataclasses import asdict
from functools import partial

import numpy as np
from django.db import transaction
from numpy.typing import NDArray

from backend.jobs.services.runner import run_cancellable
from backend.photos.models import Photo
from backend.photos.serializers import build_tiles_url
from backend.traits.models import Study
from backend.traits.selectors.groups import ObjectGroup
from backend.traits.selectors.schemas import Figures, Histogram, LotQuartiles, MapPoint, PhotoWithUnusual, TraitFigures
from backend.traits.selectors.studies import SCORE_DTYPE
from backend.traits.services.measurements import (
    NO_CLASS,
    filter_unmeasured,
    get_or_compute_measurements,
    iter_measurements,
)
from labeling.errors import InsufficientDataError
from labeling.progress import Progress, scale_progress
from labeling.traits import TRAITS, to_millimetres
from labeling.traits.unusual import compute_bhattacharyya_distance, compute_tsne_map, find_unusual

TIME_SLICE_SECONDS = 10
MAX_STUDIES_PER_PROJECT = 12
_BIN_COUNT = 30
_MAX_LISTED_PHOTOS = 200


def measure_pending_photos(group: ObjectGroup, progress: Progress) -> bool:
    """Measure photos for up to `TIME_SLICE_SECONDS`, so that other jobs can run. Return whether it finished in time."""
    total, pending = group.get_photos().count(), list(filter_unmeasured(group.get_photos()))
    deadline = time.monotonic() + TIME_SLICE_SECONDS
    for index, photo in enumerate(pending, total - len(pending)):
        report_progress = partial(_report_photo_progress, progress, index, total)
        report_progress(0, "")
        get_or_compute_measurements(photo, report_progress)
        if time.monotonic() > deadline:
            return False
    return True


def _report_photo_progress(progress: Progress, index: int, total: int, fraction: float, message: str) -> None:
    progress((index + fraction) / total, f"Measuring photo {index + 1:,} of {total:,}")


def compute_study(group: ObjectGroup, progress: Progress) -> None:
    """Compute and store the study of `group`, and delete those beyond `MAX_STUDIES_PER_PROJECT`."""
    study: dict[str, object] = {"basis": group.compute_input_hash(), "figures": None, "message": "", "records": b""}
    photos = list(group.get_photos().select_related("project"))
    without_scale = sum(not photo.scale for photo in photos)
    records = _load_records(group, in_mm=not without_scale, progress=progress)
    try:
        figures = _score_and_summarize(group, records, photos, without_scale, progress)
        study |= {"figures": asdict(figures), "records": records[np.argsort(records["score"])].tobytes()}
    except InsufficientDataError as reason:
        study["message"] = str(reason)
    progress(1, "Saving")
    with transaction.atomic():
        Study.objects.update_or_create(project=group.project, group=group.key, defaults=study)
        expired_ids = group.project.studies.order_by("-made_at").values_list("id", flat=True)[MAX_STUDIES_PER_PROJECT:]
        Study.objects.filter(id__in=list(expired_ids)).delete()


def _load_records(group: ObjectGroup, in_mm: bool, progress: Progress) -> NDArray[np.void]:
    parts = [np.zeros(0, SCORE_DTYPE)]
    for photo, measured in iter_measurements(group.get_photos()):
        progress(0, "Reading the measurements")
        measured = measured[measured["class"] == (group.class_id or NO_CLASS)]
        part = np.zeros(len(measured), SCORE_DTYPE)
        part["key"], part["photo"], part["lot"], part["score"] = measured["key"], photo.id, photo.lot_id or 0, np.nan
        part["values"] = to_millimetres(measured["values"], photo.scale if in_mm and photo.scale else 1)
        parts.append(part)
    return np.concatenate(parts)


def _score_and_summarize(
    group: ObjectGroup, records: NDArray[np.void], photos: list[Photo], without_scale: int, progress: Progress
) -> Figures:
    """Write the outlier scores into `records`, and return the statistics. Objects of other trend lots get no score."""
    rows = np.flatnonzero(records["lot"] == group.lot_id) if group.lot_id else np.arange(len(records))
    values = records["values"][rows].astype(float)
    result = find_unusual(values, scale_progress(progress, 0, 0.5))
    records["score"][rows] = result.scores
    mapped, points = run_cancellable(partial(compute_tsne_map, values, result.scores), progress, 0.6, "Drawing the map")
    scored = records[np.isfinite(records["score"])]
    is_outlier = scored["score"] < 0
    return Figures(
        objects=len(scored),
        unusual=int(is_outlier.sum()),
        too_small=len(rows) - len(scored),
        without_scale=without_scale,
        kernel=result.kernel,
        nu=result.nu,
        gamma=None if result.gamma is None else str(result.gamma),
        silhouette=result.silhouette,
        scores=_compute_histogram(scored["score"], is_outlier),
        map=[
            MapPoint(int(record["key"]), round(x, 2), round(y, 2), bool(record["score"] < 0))
            for record, (x, y) in zip(records[rows[mapped]], points.tolist(), strict=True)
        ],
        traits=_summarize_traits(group, records, scored, "px" if without_scale else "mm"),
        photos=_rank_photos_by_outliers(photos, scored["photo"][is_outlier]),
    )


def _summarize_traits(
    group: ObjectGroup, records: NDArray[np.void], scored: NDArray[np.void], unit: str
) -> list[TraitFigures]:
    complete = records[np.isfinite(records["values"]).all(axis=1)]
    by_lot = {lot: values for lot in group.trend_lots if len(values := complete["values"][complete["lot"] == lot.id])}
    is_outlier, figures = scored["score"] < 0, []
    for column, trait in enumerate(TRAITS):
        values = scored["values"][:, column].astype(float)
        trend = [
            LotQuartiles(
                lot.id, lot.name, len(lot_values), *np.quantile(lot_values[:, column], [0.25, 0.5, 0.75]).tolist()
            )
            for lot, lot_values in by_lot.items()
        ]
        figures.append(
            TraitFigures(
                name=trait.name,
                title=trait.title,
                unit=trait.format_unit(unit),
                bhattacharyya=compute_bhattacharyya_distance(values[~is_outlier], values[is_outlier]),
                usual_median=float(np.median(values[~is_outlier])),
                unusual_median=float(np.median(values[is_outlier])),
                histogram=_compute_histogram(values, is_outlier),
                trend=trend,
            )
        )
    return figures


def _compute_histogram(values: NDArray[np.float64], is_outlier: NDArray[np.bool_]) -> Histogram:
    """Return a histogram with a bin edge at 0, the outlier threshold. Its range excludes extreme `values`."""
    low, high = np.quantile(values, [0.002, 0.998])
    step = (high - low) / _BIN_COUNT or 1
    edges = np.arange(np.floor(low / step) - 1, np.floor(high / step) + 3) * step
    counts = (
        np.histogram(part.clip(edges[0], edges[-1]), edges)[0] for part in (values[~is_outlier], values[is_outlier])
    )
    return Histogram(edges.tolist(), *(each.tolist() for each in counts))


def _rank_photos_by_outliers(photos: list[Photo], photo_ids: NDArray[np.int64]) -> list[PhotoWithUnusual]:
    counts = Counter(photo_ids.tolist())
    ranked = sorted((photo for photo in photos if counts[photo.id]), key=lambda photo: -counts[photo.id])
    return [
        PhotoWithUnusual(photo.id, photo.name, photo.width, photo.height, build_tiles_url(photo), counts[photo.id])
        for photo in ranked[:_MAX_LISTED_PHOTOS]
    ]
