"""Selects SAM's positive and negative point prompts. A point is a pixel's (x, y)."""

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.filters import rank
from skimage.morphology import disk

from labeling.masks import Mask
from labeling.photo import Pixels
from labeling.recipes.plants.settings import PointRule
from labeling.recipes.vegetation.colour import Index, compute_excess_green, compute_otsu_mask
from labeling.recipes.vegetation.regions import compute_distance_transform

Features = NDArray[np.float32]  # (rows, columns, channels)
Points = list[tuple[int, int]]

_MARGIN = 3  # pixels; a point on the boundary is ambiguous


def compute_reference_feature(features: Features, green: Mask) -> NDArray[np.float32]:
    """Return the mean of the normalized `features` over the `green` pixels."""
    weights = cv2.resize(green.astype(np.float32), features.shape[1::-1], interpolation=cv2.INTER_AREA)
    return np.tensordot(weights, _normalize_vectors(features), 2)


def compute_similarity_map(features: Features, reference: NDArray[np.float32], side: int) -> Index:
    """Return the (`side`, `side`) cosine similarity of `features` with `reference`."""
    return cv2.resize(
        _normalize_vectors(features) @ _normalize_vectors(reference), (side, side), interpolation=cv2.INTER_LINEAR
    )


def select_points_by_similarity(
    scores: Index, allowed: Mask, count: int, rule: PointRule, rng: np.random.Generator
) -> Points:
    """Return `count` points in `allowed`: the maximum of `scores`, then random or farthest points, by `rule`."""
    xy = _find_interior_pixels(allowed)
    if not (count and len(xy)):
        return []
    chosen = [xy[scores[xy[:, 1], xy[:, 0]].argmax()]]
    while len(chosen) < count:
        distances = np.linalg.norm(xy[:, None] - chosen, axis=2).min(1)
        chosen.append(xy[distances.argmax()] if rule == "farthest" else rng.choice(xy))
    return [(int(x), int(y)) for x, y in chosen]


def compute_entropy_mask(pixels: Pixels) -> Mask:
    """Return the high-entropy pixels, the paper's baseline plant mask. It gives no threshold, so Otsu's is used."""
    return compute_otsu_mask(rank.entropy(compute_excess_green(pixels).clip(0, 255).astype(np.uint8), disk(4)))


def sample_random_points(allowed: Mask, count: int, rng: np.random.Generator) -> Points:
    xy = np.argwhere(allowed)[:, ::-1]
    return [(x, y) for x, y in rng.choice(xy, min(count, len(xy)), replace=False).tolist()]


def _find_interior_pixels(mask: Mask) -> NDArray[np.intp]:
    depths = compute_distance_transform(mask)
    return np.argwhere(mask & (depths >= min(_MARGIN, float(depths.max()))))[:, ::-1]


def _normalize_vectors(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)
