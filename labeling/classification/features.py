"""The stored features of an object: its embedding, colour, shape and size."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon

from labeling.classification.crops import compute_moments, extract_upright_crop
from labeling.classification.edges import compute_edge_tolerance, compute_off_edge_fraction
from labeling.geometry import PixelBox, pixel_box
from labeling.masks import Mask
from labeling.models import embedder
from labeling.photo import Pixels
from labeling.progress import Progress, ignore_progress

_EMBEDDING_SIZE, _PROFILE_SIZE = 384, 8
# Databases hold these bytes, so a change needs a migration that drops them and has the photos embedded again.
FEATURES = np.dtype(
    [
        ("look", "i1", _EMBEDDING_SIZE),  # the embedding, in steps of 1 / _EMBEDDING_SCALE
        ("colour", "<f4", 3),  # median L, a and b, each from 0 to 255
        ("profile", "<f2", _PROFILE_SIZE),  # the width from one end to the other, over the mean width, less 1
        ("roundness", "<f4"),  # width over length
        ("size", "<f4"),  # log of the root of the area; NaN where the scale is not known
        ("off_edge", "<f4"),  # the fraction of the outline that follows no edge
    ]
)
Features = NDArray[np.void]  # (n,) of FEATURES
Vectors = NDArray[np.float32]  # (n, 397); the last column is the size, and may be NaN

_EMBEDDING_SCALE = 400
# The unit-length embedding dominates. These weights add what the crop normalizes away or DINOv2 is invariant to.
_COLOUR_WEIGHTS = np.array([1 / 290, 1 / 58, 1 / 58], np.float32)
_PROFILE_WEIGHT, _ROUNDNESS_WEIGHT, _SIZE_WEIGHT = 0.5, 1.4, 0.3
_MIN_SEED_ROUNDNESS = 1 / 8
_MAX_SEED_SIZE_RATIO = 6  # times as wide as the large objects beside it
_BATCH_SIZE = 128


def extract_features(
    pixels: Pixels, geometries: Sequence[MultiPolygon], progress: Progress = ignore_progress
) -> Features:
    """Return one `FEATURES` record for each of `geometries`, which lie in `pixels`. Runs the embedder."""
    size = pixels.shape[1], pixels.shape[0]
    return extract_features_from_reader(
        lambda box: pixels[box[1] : box[3], box[0] : box[2]], size, geometries, progress
    )


def extract_features_from_reader(
    read: Callable[[PixelBox], Pixels],
    photo_size: tuple[int, int],
    geometries: Sequence[MultiPolygon],
    progress: Progress = ignore_progress,
) -> Features:
    """Like `extract_features`, for a photo that is not in memory: `read` returns the pixels of a box inside it."""
    features = np.zeros(len(geometries), FEATURES)
    for start in range(0, len(geometries), _BATCH_SIZE):
        progress(start / len(geometries), "Comparing objects")
        crops = []
        for record, geometry in zip(features[start:], geometries[start : start + _BATCH_SIZE], strict=False):
            pixels, local = _read_padded_crop(read, photo_size, geometry)
            crop, mask = extract_upright_crop(pixels, local)
            crops.append(crop)
            record["colour"] = np.median(cv2.cvtColor(crop, cv2.COLOR_RGB2Lab)[mask], axis=0)
            record["profile"] = _compute_width_profile(mask)
            record["roundness"] = _compute_roundness(local)
            record["size"] = np.log(local.area) / 2
            record["off_edge"] = compute_off_edge_fraction(pixels, local)
        embeddings = np.array(list(embedder.embed_crops(crops, progress)))
        features["look"][start : start + _BATCH_SIZE] = np.rint(embeddings * _EMBEDDING_SCALE).clip(-127, 127)
    return features


def to_vectors(features: Features, unit_per_pixel: float | NDArray[np.float64] = 1) -> Vectors:
    """Return (n, 397) vectors whose distance measures dissimilarity.

    `unit_per_pixel` converts sizes to a common unit.
    """
    columns = [
        features["look"],
        (features["colour"] - 128) * _COLOUR_WEIGHTS,
        features["profile"].astype(np.float32) * _PROFILE_WEIGHT,
        features["roundness"][:, None] * _ROUNDNESS_WEIGHT,
        (features["size"] + np.log(unit_per_pixel))[:, None] * _SIZE_WEIGHT,
    ]
    vectors = np.hstack(columns, dtype=np.float32)
    vectors[:, :_EMBEDDING_SIZE] *= 1 / _EMBEDDING_SCALE
    return vectors


def find_non_seeds(vectors: Vectors) -> NDArray[np.bool_]:
    """Return which objects are too thin to be seeds, like a stalk, or far larger than the others, like a tag."""
    roundness, size = vectors[:, -2] / _ROUNDNESS_WEIGHT, vectors[:, -1] / _SIZE_WEIGHT
    return (roundness < _MIN_SEED_ROUNDNESS) | (size > np.quantile(size, 0.9) + np.log(_MAX_SEED_SIZE_RATIO))


def compute_sizes(vectors: Vectors) -> NDArray[np.float64]:
    """Return the square root of each object's area, in the unit of `to_vectors`; 1 where it is not known."""
    return np.exp(np.nan_to_num(vectors[:, -1] / _SIZE_WEIGHT), dtype=np.float64)


def _read_padded_crop(
    read: Callable[[PixelBox], Pixels], photo_size: tuple[int, int], geometry: MultiPolygon
) -> tuple[Pixels, MultiPolygon]:
    margin = int(compute_edge_tolerance(geometry)) + 2
    box = np.reshape(pixel_box(geometry), (2, 2)) + np.array([[-margin], [margin]])
    start, end = box[0].clip(0, np.subtract(photo_size, 1)), box[1].clip(1, photo_size)
    left, top, right, bottom = np.append(start, end).tolist()
    return read((left, top, right, bottom)), shapely.transform(geometry, lambda points: points - start)


def _compute_width_profile(mask: Mask) -> NDArray[np.float32]:
    """Return the relative width of the upright `mask` at `_PROFILE_SIZE` positions along its length."""
    widths = np.trim_zeros(mask.sum(axis=1, dtype=np.float32))
    samples = cv2.resize(widths[:, None], (1, _PROFILE_SIZE), interpolation=cv2.INTER_AREA)[:, 0]
    return samples / samples.mean() - 1


def _compute_roundness(geometry: MultiPolygon) -> float:
    m = compute_moments(geometry)
    across, along = np.linalg.eigvalsh([[m["mu20"], m["mu11"]], [m["mu11"], m["mu02"]]]).clip(1e-6)
    return float(np.sqrt(across / along))
