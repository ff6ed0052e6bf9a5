"""Selects and validates the tile size and overlap of an export."""

from collections import Counter, defaultdict
from typing import Literal

from django.db.models import Avg, F, Max
from django.db.models.functions import Greatest

from backend.annotations.models import PhotoObject
from backend.core.exceptions import ServiceError
from backend.core.formatting import format_count
from backend.datasets.services.exports.schemas import ExportClass, ExportOptions
from labeling.formats.dataset_images import TRAINING_SIDE, Tiling, is_worth_tiling, suggest_overlap, suggest_tile_side
from labeling.formats.labels import Size
from labeling.formats.layouts import LAYOUTS

MIN_TILE_SIZE, MAX_TILE_SIZE = 32, 16_384
MAX_TILES_PER_PHOTO = 10_000  # automatic tiles cut the largest photo (600 megapixels) into 6,000 at most
MAX_TILES_PER_EXPORT = 2_000_000  # 10,000 belt photos of 200 tiles each
_SAMPLE_PHOTOS_PER_CLASS = 3  # enough to estimate the object size, for any project size

ObjectCounts = dict[int, Counter[int | None]]  # by photo, then by class


def select_tiling(
    options: ExportOptions, classes: list[ExportClass], counts: ObjectCounts, photo_sizes: Counter[Size]
) -> tuple[Tiling | None, str]:
    """Return the tiling and a note that describes it, or (None, "") if the export is not tiled."""
    tile, photo_side = _get_tile_option(options), max(map(max, photo_sizes))
    if tile == "off" or not LAYOUTS[options.format].has_images:
        return None, ""
    lengths, max_length = _measure_object_lengths(classes, counts)
    side = suggest_tile_side(lengths, photo_side) if tile == "auto" else tile
    if side is None:
        return None, ""
    overlap = suggest_overlap(side, lengths, max_length) if options.overlap is None else options.overlap
    if overlap > side // 2:
        raise ServiceError(f"Tiles of {side} px can overlap by {side // 2} px at most, not {overlap}.")
    tiling = Tiling(side, overlap)
    image_count = _validate_tile_count(options, tiling, photo_sizes)
    note = f"Cut into tiles of {side} px that overlap by at least {overlap} px"
    if tile == "auto":
        min_training_length = min(lengths) * TRAINING_SIDE / photo_side
        note += f", since whole photos shrunk to {TRAINING_SIDE} px for training "
        note += f"would have objects of {min_training_length:.0f} px"
    return tiling, f"{note}. That makes {format_count(image_count, 'image')}."


def is_tiled(options: ExportOptions, tiling: Tiling | None, size: Size) -> bool:
    """Return whether a photo of `size` is tiled. An explicit tile size is a maximum for every image."""
    return tiling is not None and (_get_tile_option(options) != "auto" or is_worth_tiling(max(size), tiling.side))


def _get_tile_option(options: ExportOptions) -> Literal["auto", "off"] | int:
    return options.tile or ("auto" if options.format.startswith("yolo") and options.photos else "off")


def _validate_tile_count(options: ExportOptions, tiling: Tiling, photo_sizes: Counter[Size]) -> int:
    """Return the number of images in the export."""
    counts = {size: tiling.count_tiles(size) if is_tiled(options, tiling, size) else 1 for size in photo_sizes}
    width, height = max(counts, key=counts.__getitem__)
    if counts[width, height] > MAX_TILES_PER_PHOTO:
        raise ServiceError(
            f"Tiles of {tiling.side} px that overlap by {tiling.overlap} px cut a photo of {width}×{height} px into "
            f"{counts[width, height]:,} tiles, and the limit is {MAX_TILES_PER_PHOTO:,}. Choose larger tiles.",
            code="too_many_tiles",
        )
    total = sum(counts[size] * photo_count for size, photo_count in photo_sizes.items())
    if total > MAX_TILES_PER_EXPORT:
        raise ServiceError(
            f"The export would have {total:,} tiles, and the limit is {MAX_TILES_PER_EXPORT:,}. "
            "Choose larger tiles, or fewer lots.",
            code="too_many_tiles",
        )
    return total


def _measure_object_lengths(classes: list[ExportClass], counts: ObjectCounts) -> tuple[list[float], float]:
    """Return the mean object length of each exported class, and the maximum length, in pixels."""
    photo_ids_by_class = defaultdict(list)
    for photo_id, class_counts in counts.items():
        for class_id in class_counts:
            photo_ids_by_class[class_id].append(photo_id)
    exported = [class_id for each in classes for class_id in each.class_ids]
    sample = {photo_id for class_id in exported for photo_id in photo_ids_by_class[class_id][:_SAMPLE_PHOTOS_PER_CLASS]}
    length = Greatest(F("right") - F("left"), F("bottom") - F("top"))
    rows = (
        PhotoObject.objects.filter(photo__in=sample, deleted=False)
        .values_list("label_class")
        .annotate(mean=Avg(length), longest=Max(length))
    )
    measured = [(mean, longest) for class_id, mean, longest in rows if class_id in exported]
    return [mean for mean, _ in measured], max((longest for _, longest in measured), default=0)
