"""Interactive segmentation of one object from clicks, a box or a previous outline. SAM runs on a small crop."""

import math
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon, Polygon

from labeling import contours
from labeling.geometry import PixelBox, compute_iou, get_largest_part
from labeling.instances import Instance
from labeling.masks import to_mask, trace_smooth
from labeling.models.sam2 import LOGIT_STRIDE, Embedding, Masks, Prompt, Sam2
from labeling.photo import Pixels

ReadCrop = Callable[[PixelBox, int], Pixels]  # as Pyramid.read: a box in the photo, and a power-of-two downscale factor

_SIDE = 384  # of SAM's input image
_MIN_VIEW_SIDE = 96  # photo pixels
_ZOOM_OUT_FACTOR, _MAX_VIEW_COUNT = 2.5, 3
_VIEW_CACHE_SIZE = 32
_MAX_NECK_DEPTH = 0.05  # maximum relative depth of a single seed's second convexity defect


@dataclass(frozen=True)
class Clicks:
    """The user's prompt, in photo pixels."""

    points: Sequence[Sequence[float]] = ()
    labels: Sequence[int] = ()  # per point: 1 on the object, 0 off it
    box: Sequence[float] | None = None  # left, top, right, bottom
    outline: MultiPolygon | None = None  # to be refined
    size_hint: float | None = None  # the length of a typical object

    @property
    def positive_points(self) -> list[Sequence[float]]:
        return [point for point, label in zip(self.points, self.labels, strict=True) if label]

    @property
    def extent(self) -> NDArray[np.float64]:
        """The (2, 2) corners of the bounding box of the positive points, `box` and `outline`."""
        known = np.r_[
            np.ravel(self.positive_points), self.box or (), self.outline.bounds if self.outline else ()
        ].reshape(-1, 2)
        return np.array([known.min(axis=0), known.max(axis=0)])


@dataclass(frozen=True)
class _View:
    corners: NDArray[np.float64]  # of a square in the photo, which may extend beyond it
    embedding: Embedding

    @property
    def scale(self) -> float:
        return float(self.corners[1, 0] - self.corners[0, 0]) / _SIDE

    def to_crop(self, xy: NDArray[np.float64] | Sequence) -> NDArray[np.float64]:
        return (np.reshape(xy, (-1, 2)) - self.corners[0]) / self.scale


class ClickSegmenter:
    """Caches the embedding of each recent object, so that further clicks on it skip the encoder."""

    def __init__(self, sam: Sam2) -> None:
        self._sam = sam
        self._views: OrderedDict[Hashable, _View] = OrderedDict()

    def segment(self, photo: Hashable, size: tuple[int, int], read: ReadCrop, clicks: Clicks) -> Instance | None:
        """Return the object that `clicks` select, or None on background. `photo` is a cache key unique to the photo."""
        if not (clicks.positive_points or clicks.box or clicks.outline):
            return None
        extent = clicks.extent
        key = photo, clicks.outline.bounds if clicks.outline else tuple(clicks.box or clicks.positive_points[0])
        view = self._views.pop(key, None)
        if view is None or (extent[0] < view.corners[0]).any() or (extent[1] > view.corners[1]).any():
            default_side = 0 if clicks.box or clicks.outline else 2.2 * (clicks.size_hint or 200)
            view = self._encode_view(
                size, read, extent.mean(axis=0), max(default_side, 1.8 * np.ptp(extent, axis=0).max())
            )
        instance = self._predict_instance(view, clicks)
        for _ in range(_MAX_VIEW_COUNT - 1):
            if not (next_view := instance and _suggest_view(instance.geometry, view, size, clicks)):
                break
            view = self._encode_view(size, read, *next_view)
            instance = self._predict_instance(view, clicks)
        self._views[key] = view
        if len(self._views) > _VIEW_CACHE_SIZE:
            self._views.popitem(last=False)
        if instance is None or (_find_touched_borders(instance.geometry, view.corners).sum() > 2 and not clicks.box):
            return None
        return instance

    def _encode_view(self, size: tuple[int, int], read: ReadCrop, centre: NDArray[np.float64], side: float) -> _View:
        side = min(max(side, _MIN_VIEW_SIDE), max(*size, _MIN_VIEW_SIDE))
        downscale_factor = 2 ** max(0, int(math.log2(side / _SIDE)))
        cells = math.ceil(side / downscale_factor)
        start = (
            (centre - side / 2).clip(0, np.maximum(0, np.subtract(size, side))) // downscale_factor * downscale_factor
        )
        corners = np.array([start, start + cells * downscale_factor])
        left, top, right, bottom = np.minimum(corners, size).astype(int).ravel().tolist()
        crop = read((left, top, right, bottom), downscale_factor)
        crop = cv2.copyMakeBorder(crop, 0, cells - len(crop), 0, cells - crop.shape[1], cv2.BORDER_CONSTANT)
        image = cv2.resize(crop, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA if cells > _SIDE else cv2.INTER_CUBIC)
        return _View(corners, self._sam.encode(image))

    def _predict_instance(self, view: _View, clicks: Clicks) -> Instance | None:
        masks = self._sam.decode(view.embedding, [_build_prompt(view, clicks)])[0]
        candidates = [candidate for index in range(4) if (candidate := _trace_candidate(masks, index, view, clicks))]
        if not clicks.box:
            candidates = _filter_markings(candidates, view, clicks)
        return max(candidates, key=lambda candidate: _compute_selection_score(candidate, view, clicks), default=None)


def _build_prompt(view: _View, clicks: Clicks) -> Prompt:
    points, labels, previous_logits = list(clicks.points), list(clicks.labels), None
    if clicks.outline:
        cells = _SIDE // LOGIT_STRIDE
        inside = to_mask(
            shapely.transform(clicks.outline, lambda xy: view.to_crop(xy) / LOGIT_STRIDE), (0, 0, cells, cells)
        )
        previous_logits = np.where(inside, 4, -4).astype(np.float32)
        points, labels = [*points, _find_anchor_point(clicks.outline, clicks)], [*labels, 1]
    box = view.to_crop(clicks.box).ravel().tolist() if clicks.box else None
    return Prompt(view.to_crop(points).tolist(), labels, box, mask=previous_logits)


def _find_anchor_point(outline: MultiPolygon, clicks: Clicks) -> Sequence[float]:
    """Return the innermost point of the part of `outline` that is far from every negative click."""
    outside = shapely.points(
        [xy for xy, label in zip(clicks.points, clicks.labels, strict=True) if not label] or np.empty((0, 2))
    )
    kept = outline.difference(shapely.union_all(shapely.buffer(outside, 0.5 * outline.area**0.5)))
    return shapely.maximum_inscribed_circle(kept if kept.area else outline, 1).coords[0]


def _trace_candidate(masks: Masks, index: int, view: _View, clicks: Clicks) -> Instance | None:
    """Return mask `index` of `masks` as an instance without small parts and holes, or None if it is empty."""
    field = cv2.resize(masks.logits[index], None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    parts = trace_smooth(field, tuple(view.corners[0]), view.scale * LOGIT_STRIDE / 2, 0.2 * max(1, view.scale)).geoms
    if not parts:
        return None
    largest = max(part.area for part in parts)
    clicked = shapely.multipoints(np.reshape(clicks.positive_points, (-1, 2)))
    kept = [part for part in parts if part.intersects(clicked)]
    if clicks.box or clicks.outline or not kept:
        kept = [part for part in parts if part in kept or part.area > 0.2 * largest]
    solid = [Polygon(part.exterior, [h for h in part.interiors if Polygon(h).area > 0.03 * part.area]) for part in kept]
    return Instance(MultiPolygon(solid), score=round(float(masks.scores[index]), 3))


def _compute_selection_score(candidate: Instance, view: _View, clicks: Clicks) -> float:
    shape = candidate.geometry
    score = (candidate.score or 0) - _count_violated_clicks(shape, clicks)
    if clicks.box:
        drawn = shapely.box(*clicks.box)
        return score + compute_iou(shape.envelope, drawn)
    if clicks.outline:
        return score + 0.3 * compute_iou(shape, clicks.outline)
    # Prefer one whole seed: the area term penalizes a part of it, and the neck term two touching seeds.
    return (
        score - 1.5 * max(0, _compute_neck_depth(shape) - _MAX_NECK_DEPTH) + 0.03 * math.log(shape.area / view.scale**2)
    )


def _count_violated_clicks(shape: MultiPolygon, clicks: Clicks) -> int:
    return int(np.sum(shapely.contains_xy(shape, np.reshape(clicks.points, (-1, 2))) != np.array(clicks.labels)))


def _filter_markings(candidates: list[Instance], view: _View, clicks: Clicks) -> list[Instance]:
    """Keep only the candidates that cover a whole seed if others are its markings, which SAM often scores higher."""
    shapes = sorted((candidate.geometry for candidate in candidates), key=shapely.area)
    for seed in shapes:
        is_possible = not (_find_touched_borders(seed, view.corners).any() or _count_violated_clicks(seed, clicks))
        if is_possible and any(_is_marking(shape, seed) for shape in shapes):
            return [
                candidate for candidate in candidates if candidate.geometry.intersection(seed).area > 0.8 * seed.area
            ]
    return candidates


def _is_marking(shape: MultiPolygon, seed: MultiPolygon) -> bool:
    """Return whether `shape` is a small interior region of `seed`. An adjacent small seed shares its boundary."""
    if (
        shape.area > seed.area / 2.5
        or _compute_neck_depth(seed) > _MAX_NECK_DEPTH
        or seed.area < 0.9 * seed.convex_hull.area
    ):
        return False
    return shape.boundary.intersection(seed.buffer(-0.05 * seed.area**0.5)).length > 0.8 * shape.length


def _compute_neck_depth(shape: MultiPolygon) -> float:
    return contours.compute_relative_defects(shapely.get_coordinates(get_largest_part(shape).exterior)[:-1])[1]


def _find_touched_borders(shape: MultiPolygon, corners: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.abs(np.reshape(shape.bounds, (2, 2)) - corners) < np.ptp(corners[:, 0]) / 64


def _suggest_view(
    shape: MultiPolygon, view: _View, size: tuple[int, int], clicks: Clicks
) -> tuple[NDArray[np.float64], float] | None:
    """Return the centre and side of a wider view if `view` truncates `shape`, or of a closer one if `shape` is tiny."""
    bounds, side = np.reshape(shape.bounds, (2, 2)), view.scale * _SIDE
    is_inner = np.array([view.corners[0] > 0, view.corners[1] < size])
    if (_find_touched_borders(shape, view.corners) & is_inner).any():
        return view.corners.mean(axis=0), _ZOOM_OUT_FACTOR * side
    length = np.ptp(np.r_[bounds, clicks.extent], axis=0).max()
    if length < side / 7 and side > 1.5 * _MIN_VIEW_SIDE:
        return bounds.mean(axis=0), 3 * length
    return None
