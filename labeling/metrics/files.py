"""Evaluation of one COCO file against another."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from labeling.errors import FormatError
from labeling.formats.coco import read_coco
from labeling.formats.labels import LabelledPhoto, Labels, Size, Skipped
from labeling.formats.names import NameIndex, parse_tile_name, rank_path
from labeling.formats.tile_labels import TileLabels, join_tiles
from labeling.metrics.pairs import pair_up
from labeling.metrics.summary import Report, summarize
from labeling.progress import Progress, ignore_progress


def evaluate_files(
    truth_path: Path,
    predicted_path: Path,
    progress: Progress = ignore_progress,
    warn: Callable[[str], None] | None = None,
) -> Report:
    """Return the report for `predicted_path` against `truth_path`. Photos are paired by hash, else by file name.

    `warn` is called for each skipped item, and for each photo without predictions.
    """
    progress(0, f"Reading {truth_path.name}")
    truth = read_coco(truth_path)
    if not truth.photos:
        raise FormatError(f"{truth_path}: the file lists no images.")
    progress(0.4, f"Reading {predicted_path.name}")
    predicted = read_coco(predicted_path, index_from=truth_path)
    has_predictions = any(photo.instances for photo in predicted.photos)
    paired_photos, unpaired = _pair_photos(truth.photos, predicted, truth_path)
    if not any(paired_photos) and unpaired:
        raise FormatError(
            f"{predicted_path}: none of its photos is in {truth_path}, which has {truth.photos[0].name}. "
            f"{unpaired[0].where}: {unpaired[0].reason}"
        )
    if not has_predictions and (errors := [skipped for skipped in predicted.skipped if skipped.is_fault]):
        raise FormatError(f"{errors[0].where}: {errors[0].reason} No prediction in the file can be read.")

    warnings = [f"Left out {each.where}: {each.reason}" for each in truth.skipped + predicted.skipped + unpaired]
    # A detector's box would match few masks, however well it fits.
    use_masks = truth.has_masks and (predicted.has_masks or not has_predictions)
    photos = []
    for done, (true, paired_photo) in enumerate(zip(truth.photos, paired_photos, strict=True)):
        progress(0.7 + 0.3 * done / len(paired_photos), f"Comparing {true.name}")
        if paired_photo is None:
            warnings.append(f"{true.name} is not in {predicted_path}, so its objects count as missed.")
            paired_photo = LabelledPhoto(true.name, true.size)
        photos.append(pair_up(true.instances, paired_photo.instances, _resolve_size(true, paired_photo), use_masks))
    if warn:
        for warning in warnings:
            warn(warning)
    return summarize(photos)


def _pair_photos(
    truth: list[LabelledPhoto], predicted: Labels, truth_path: Path
) -> tuple[list[LabelledPhoto | None], list[Skipped]]:
    """Return the predictions for each photo of `truth`, and the predicted photos that pair with none."""
    for photos in truth, predicted.photos:
        names = Counter((unicodedata.normalize("NFC", photo.name), photo.sha256) for photo in photos)
        for (name, _), count in names.most_common(1):
            if count > 1:
                raise FormatError(f"{photos[0].source}: {count} images are called {name}.")
    by_hash = {photo.sha256: index for index, photo in enumerate(truth) if photo.sha256}
    by_name = NameIndex((photo.name, index) for index, photo in enumerate(truth))
    candidates: dict[int, list[LabelledPhoto]] = defaultdict(list)
    tiles: dict[int, list[TileLabels]] = defaultdict(list)
    unpaired = Labels()
    for photo in predicted.photos:
        with unpaired.record_errors(photo.name):
            indexes = [by_hash[photo.sha256]] if photo.sha256 in by_hash else by_name.find(photo.name)
            tile = None if indexes else parse_tile_name(photo.name)
            indexes = by_name.find(tile[0]) if tile else indexes
            if not indexes:
                raise FormatError(f"it is not in {truth_path}.")
            if len(indexes) > 1:
                raise FormatError(f"{len(indexes)} photos in {truth_path} have this name.")
            if photo.sha256 and truth[indexes[0]].sha256 not in (None, photo.sha256):
                raise FormatError(f"the photo of this name in {truth_path} has another SHA-256.")
            if tile:
                tiles[indexes[0]].append((tile[1], photo))
            else:
                candidates[indexes[0]].append(photo)

    paired_photos: list[LabelledPhoto | None] = [None] * len(truth)
    for index, photo_tiles in tiles.items():
        candidates[index].append(replace(truth[index], instances=join_tiles(photo_tiles, truth[index].size, predicted)))
    for index, photos in candidates.items():
        true = truth[index]
        ranks = [(bool(true.sha256) and each.sha256 == true.sha256, rank_path(true.name, each.name)) for each in photos]
        for photo, rank in zip(photos, ranks, strict=True):
            if rank == max(ranks) and ranks.count(rank) == 1:
                paired_photos[index] = photo
            else:
                unpaired.skipped.append(Skipped(photo.name, f"another predicted photo fits {true.name} as well."))
    return paired_photos, unpaired.skipped


def _resolve_size(true: LabelledPhoto, predicted: LabelledPhoto) -> Size:
    if true.size and predicted.size and true.size != predicted.size:
        raise FormatError(
            f"{predicted.source}: {predicted.name} is {predicted.size[0]}×{predicted.size[1]} pixels here, "
            f"but {true.size[0]}×{true.size[1]} in {true.source}."
        )
    if size := true.size or predicted.size:
        return size
    shapes = [shapely.Point(1, 1), *(instance.geometry for instance in true.instances + predicted.instances)]
    width, height = np.ceil(shapely.total_bounds(shapes)[2:]).astype(int).tolist()
    return width, height
