from pathlib import Path

import click
import numpy as np
import shapely
from numpy.typing import NDArray

from backend.cli.photo_files import PhotoFinder, validate_output_path
from backend.cli.progress import print_warning, show_progress
from backend.core.files import write_atomically
from labeling.errors import InsufficientDataError, LabelingError
from labeling.formats.coco import read_coco
from labeling.formats.labels import UNNAMED, LabelledPhoto
from labeling.photo import read_photo
from labeling.progress import scale_progress
from labeling.spreadsheet import format_csv
from labeling.traits import TRAITS, Values, measure
from labeling.traits.table import COLUMNS, OUTLIER_COLUMNS, Cell, format_outlier_cells, format_trait_cells


@click.command()
@click.argument("coco", metavar="COCO.json", type=click.Path(path_type=Path))
@click.option("--out", required=True, metavar="FILE.csv", type=click.Path(path_type=Path), help="The file to write.")
@click.option("--mm-per-pixel", type=float, help="The photos' scale. Without it, sizes are in pixels.")
@click.option("--unusual", is_flag=True, help="Add which objects stand out from their class.")
def command(coco: Path, out: Path, mm_per_pixel: float | None, unusual: bool) -> None:
    """Measure the shape, colour and texture of each object in a COCO file. Needs no server."""
    if mm_per_pixel is not None and not 0 < mm_per_pixel < 1e6:
        raise click.ClickException(f"--mm-per-pixel must be above 0 and below a million, not {mm_per_pixel}.")
    validate_output_path(out, [coco])
    labels = read_coco(coco)
    for skipped in labels.skipped:
        print_warning(f"Left out {skipped.where}: {skipped.reason}")
    if not labels.has_masks and any(photo.instances for photo in labels.photos):
        raise click.ClickException(f"{coco}: it has only boxes, and traits are measured on outlines.")

    photos, values = _measure_photos(labels.photos, PhotoFinder(coco))
    if labels.photos and not photos:
        raise SystemExit(1)
    objects = [(photo.name, instance) for photo in photos for instance in photo.instances]
    classes = [instance.label or UNNAMED for _, instance in objects]
    centres = shapely.get_coordinates(shapely.centroid([instance.geometry for _, instance in objects]))
    rows: list[list[Cell]] = [
        [photo, instance.id, name, *cells]
        for (photo, instance), name, cells in zip(
            objects, classes, format_trait_cells(centres, values, mm_per_pixel), strict=True
        )
    ]
    if unusual:
        rows = [
            row + format_outlier_cells(score)
            for row, score in zip(rows, _compute_outlier_scores(values, classes), strict=True)
        ]
    header = ["photo", "object", "class", *COLUMNS, *(OUTLIER_COLUMNS if unusual else [])]
    with write_atomically(out) as temporary_path:
        temporary_path.write_text(format_csv([header, *rows]), "utf-8-sig", newline="")
    print_warning(f"Wrote the traits of {len(rows):,} objects to {out}.")
    if len(photos) < len(labels.photos):
        raise SystemExit(1)


def _measure_photos(photos: list[LabelledPhoto], finder: PhotoFinder) -> tuple[list[LabelledPhoto], Values]:
    """Return the photos that could be read, and the traits of their objects. The others are reported."""
    measured, parts = [], [np.empty((0, len(TRAITS)))]
    with show_progress() as progress:
        for index, photo in enumerate(photos):
            try:
                path = finder.find_file(photo)
                if photo.instances:
                    photo_progress = scale_progress(progress, index / len(photos), (index + 1) / len(photos))
                    parts.append(measure(read_photo(path), [each.geometry for each in photo.instances], photo_progress))
            except LabelingError as error:
                print_warning(f"Error: {error}")
            else:
                measured.append(photo)
    return measured, np.vstack(parts)


def _compute_outlier_scores(values: Values, classes: list[str]) -> NDArray[np.float64]:
    from labeling.traits.unusual import find_unusual  # scikit-learn takes a second to import

    scores = np.full(len(values), np.nan)
    for name in dict.fromkeys(classes):
        rows = [row for row, other in enumerate(classes) if other == name]
        try:
            scores[rows] = find_unusual(values[rows]).scores
        except InsufficientDataError as reason:
            print_warning(f"No scores for {name}. {reason}")
    return scores
