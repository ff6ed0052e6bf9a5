"""Moves coarse contours onto the edges in the full-resolution photo, with sub-pixel accuracy."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from labeling.contours import Ring
from labeling.photo import Pixels

_STEPS = 8  # candidate offsets on each side of the outline
_OUTER_SAMPLES = 2  # further samples beyond them, to measure the colour outside
_BEND_COST = 0.08  # per step sideways between neighbouring points; a clear edge is worth about 1 a point
_DISTANCE_COST = 0.5  # at the maximum distance
_FAINT_EDGE = 60  # 8-bit levels; the fainter an object's edge is than this, the closer it stays to the rough outline
_STEEP_EDGE = 5  # 8-bit levels per pixel; no soft shadow is as steep
_POINTS_PER_BATCH = 16_384
_QUARTER_TURN = np.array([1, -1], np.float32)  # of a vector whose x and y are swapped


@dataclass(frozen=True)
class RefinedContour:
    ring: Ring
    clear_edge_fraction: float  # of `ring` that lies on a strong edge


def refine_contours(
    pixels: Pixels, rings: Sequence[Ring], max_distances: Sequence[float], border_colour: Sequence[float]
) -> list[RefinedContour]:
    """Return `rings`, each moved onto nearby edges by at most its entry of `max_distances`, in pixels.

    `border_colour` is assumed outside the photo.
    """
    by_count = defaultdict(list)
    for index, ring in enumerate(rings):
        perimeter = cv2.arcLength(ring.astype(np.float32), True)
        by_count[min(1024, 32 * int(np.ceil(perimeter / 32 / max(2, max_distances[index] / 2))))].append(index)
    refined: dict[int, RefinedContour] = {}
    for count, indexes in by_count.items():
        for start in range(0, len(indexes), _POINTS_PER_BATCH // count):
            batch = indexes[start : start + _POINTS_PER_BATCH // count]
            points = np.array([_resample_ring(rings[index], count) for index in batch])
            steps = np.array([max_distances[index] / _STEPS for index in batch], np.float32)
            refined.update(zip(batch, _refine_batch(pixels, points, steps, border_colour), strict=True))
    return [refined[index] for index in range(len(rings))]


def _refine_batch(
    pixels: Pixels, points: Ring, steps: NDArray[np.float32], border_colour: Sequence[float]
) -> list[RefinedContour]:
    """Refine rings of equal point count. Arrays are (rings, points, offsets along the normal, channels)."""
    points = ndimage.gaussian_filter1d(points, 0.7, axis=1, mode="wrap")
    tangents = ndimage.gaussian_filter1d(points, 1.5, axis=1, order=1, mode="wrap")
    outwards = tangents[..., ::-1] * _QUARTER_TURN
    outwards *= steps[:, None, None] / (np.linalg.norm(outwards, axis=-1, keepdims=True) + 1e-6)
    profiles = np.array([_sample_profiles(pixels, *ring, border_colour) for ring in zip(points, outwards, strict=True)])
    strength = _compute_edge_strength(profiles)
    typical_strength = np.median(strength.max(axis=2), axis=1)[:, None, None] + _FAINT_EDGE
    offsets = np.linspace(-1, 1, 2 * _STEPS + 1, dtype=np.float32)
    path = _find_best_path(np.sqrt(strength / typical_strength) - _DISTANCE_COST * offsets**2)

    # The vertex of the parabola through the three strengths around each chosen offset.
    around = (path[..., None] + (-1, 0, 1)).clip(0, 2 * _STEPS)
    before, peak, after = np.moveaxis(np.take_along_axis(strength, around, axis=2), 2, 0)
    fraction = ((after - before) / np.maximum(2 * (2 * peak - before - after), 1e-3)).clip(-0.5, 0.5)
    shifts = ndimage.gaussian_filter1d(path - _STEPS + fraction, 0.6, axis=1, mode="wrap")
    is_clear = (peak > 2 * strength.mean(axis=2) + 1) | (peak > 2 * steps[:, None] * _STEEP_EDGE)
    return list(map(RefinedContour, points + shifts[..., None] * outwards, is_clear.mean(axis=1).tolist(), strict=True))


def _resample_ring(ring: Ring, count: int) -> Ring:
    """Return `count` evenly spaced points of `ring`, clockwise on the screen."""
    if cv2.contourArea(ring.astype(np.float32), oriented=True) < 0:
        ring = ring[::-1]
    closed = np.append(ring[:, 0] + 1j * ring[:, 1], complex(*ring[0]))
    distance = np.append(0, np.cumsum(np.abs(np.diff(closed))))
    points = np.interp(np.arange(count) * (distance[-1] / count), distance, closed)
    return points.view(float).reshape(-1, 2).astype(np.float32)


def _sample_profiles(
    pixels: Pixels, points: Ring, outwards: Ring, border_colour: Sequence[float]
) -> NDArray[np.float32]:
    """Return the colours along each point's normal, averaged along the contour to reduce noise."""
    offsets = np.arange(-_STEPS - _OUTER_SAMPLES, _STEPS + _OUTER_SAMPLES + 1, dtype=np.float32)
    xs, ys = (points[:, axis, None] - 0.5 + outwards[:, axis, None] * offsets for axis in (0, 1))
    left, top = (min(max(0, int(at.min()) - 1), size - 1) for at, size in ((xs, pixels.shape[1]), (ys, len(pixels))))
    crop = pixels[top : max(top, int(ys.max())) + 3, left : max(left, int(xs.max())) + 3]
    xs, ys = xs - left, ys - top
    along = outwards[:, None, ::-1] * _QUARTER_TURN
    samples = [
        cv2.remap(
            crop, xs + side * along[..., 0], ys + side * along[..., 1], cv2.INTER_LINEAR, borderValue=border_colour
        )
        for side in (-0.7, 0.7)
    ]
    return cv2.addWeighted(samples[0], 0.5, samples[1], 0.5, 0, dtype=cv2.CV_32F)


def _compute_edge_strength(profiles: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return a (rings, points, offsets) score of how likely each offset is to be the object's boundary."""
    slopes = (
        profiles[:, :, _OUTER_SAMPLES + 1 : 1 - _OUTER_SAMPLES]
        - profiles[:, :, _OUTER_SAMPLES - 1 : -1 - _OUTER_SAMPLES]
    )
    slopes = cv2.GaussianBlur(slopes.reshape(-1, *slopes.shape[2:]), (3, 1), 0).reshape(slopes.shape)

    # A gradient that points away from the background colour is a neighbour's edge.
    inside = profiles[:, :, _STEPS // 2 : _STEPS].mean(axis=2)
    leaving = _normalize_vectors(np.median(profiles[:, :, -1], axis=1, keepdims=True) - inside)
    size = np.sqrt(np.einsum("rpkc,rpkc->rpk", slopes, slopes))
    strength = (size + (slopes @ leaving[..., None])[..., 0]) / 2

    # A gradient with another one further out is a marking, or the shading of a rounded edge.
    strongest_beyond = np.maximum.accumulate(strength[..., ::-1], axis=2)[..., ::-1]
    like_shading = -(leaving * _normalize_vectors(inside)).sum(axis=-1, keepdims=True).clip(None, 0)
    strength[..., :-3] -= (0.2 + 0.5 * like_shading) * strongest_beyond[..., 3:]
    return np.maximum(strength, 0)


def _normalize_vectors(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-3)


def _find_best_path(scores: NDArray[np.float32]) -> NDArray[np.intp]:
    """Return the offset index for each point that maximizes `scores` less the bending cost, by dynamic programming."""
    ring_count, count, offset_count = scores.shape
    padding = 8  # wrapping around by this many points at both ends closes the path
    totals = np.ascontiguousarray(scores.transpose(1, 2, 0)[np.arange(-padding, count + padding) % count])
    bends = (
        _BEND_COST
        * np.abs(np.subtract.outer(np.arange(offset_count), np.arange(offset_count))).astype(np.float32) ** 1.5
    )
    for point in range(1, len(totals)):
        totals[point] += (totals[point - 1][:, None] - bends[..., None]).max(axis=0)
    path = np.empty((len(totals), ring_count), np.intp)
    path[-1] = totals[-1].argmax(axis=0)
    for point in range(len(totals) - 2, -1, -1):
        path[point] = (totals[point] - bends[:, path[point + 1]]).argmax(axis=0)
    return path[padding:-padding].T
