"""The traits of a project or a lot as CSV rows."""

from collections.abc import Iterator
from uuid import UUID

import numpy as np

from backend.photos.services.storage import verify_original
from backend.traits.selectors.groups import ObjectGroup, get_usable_photos
from backend.traits.selectors.studies import get_score_records, get_study_status
from backend.traits.services.measurements import NO_CLASS, filter_unmeasured, iter_measurements
from labeling.formats.labels import UNNAMED
from labeling.traits.table import COLUMNS, OUTLIER_COLUMNS, Cell, format_outlier_cells, format_trait_cells


def export_trait_rows(group: ObjectGroup, all_classes: bool) -> Iterator[list[Cell]]:
    """Return the CSV rows, and measure photos as needed.

    Without `all_classes`, a current study's scores are included.
    """
    # Verify first: a streaming response cannot report an error after it has started.
    for photo in filter_unmeasured(get_usable_photos(group.project, group.lot_id)):
        verify_original(photo)
    return _iter_rows(group, all_classes)


def _iter_rows(group: ObjectGroup, all_classes: bool) -> Iterator[list[Cell]]:
    names = {NO_CLASS: UNNAMED, **dict(group.project.classes.values_list("id", "name"))}
    scores = {} if all_classes else _get_current_scores(group)
    yield ["lot", "photo", "object", "class", *COLUMNS, *(OUTLIER_COLUMNS if scores else [])]
    for photo, records in iter_measurements(get_usable_photos(group.project, group.lot_id)):
        if not all_classes:
            records = records[records["class"] == (group.class_id or NO_CLASS)]
        cells = format_trait_cells(records["centre"], records["values"], photo.scale)
        for (key, uuid, class_id), object_cells in zip(records[["key", "uuid", "class"]].tolist(), cells, strict=True):
            score_cells = format_outlier_cells(scores.get(key, np.nan)) if scores else []
            lot = photo.lot.name if photo.lot else None
            yield [lot, photo.name, str(UUID(bytes=uuid)), names.get(class_id), *object_cells, *score_cells]


def _get_current_scores(group: ObjectGroup) -> dict[int, float]:
    status = get_study_status(group)
    return dict(get_score_records(group)[["key", "score"]].tolist()) if status.current and status.basis else {}
