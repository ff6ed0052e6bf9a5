"""Groups connected components into clusters: the separate leaves of a plant are joined, and noise is removed."""

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from scipy import ndimage, sparse

from labeling.recipes.vegetation.regions import Labels, Region, extract_regions
from labeling.recipes.vegetation.thresholding import VegetationMasks, compute_weighted_median

_LEAF_GAP, _STALK_GAP, _PLANT_GAP = 0.5, 1.5, 0.08  # lengths of the smaller part
_MAX_FRAGMENT_RATIO, _MAX_SHOOT_RATIO = (
    0.15,
    0.5,
)  # of the larger part's area: a fragment of any shape, and a group of a few leaves
_MIN_LENGTH = 10
_MIN_AREA_FRACTION = 0.01  # of a typical plant's area
_MIN_NOISE_AREA_RATIO = 6
_MIN_CONTRAST_SCORE = 2.1  # algae reach about 1.7, and dim seedlings start at 2.7
_MAX_PLANT_LENGTH = 4.5  # lengths of its longest part


def find_clusters(
    vegetation: VegetationMasks, min_length: float | None = None, width: float | None = None
) -> list[Region]:
    """Return the regions of one plant, or several adjacent ones.

    `min_length` and `width` are a plant's, in pixels, if known.
    """
    labels = cv2.connectedComponents(vegetation.leaves.view(np.uint8))[1]
    if not (parts := extract_regions(labels)):
        return []
    stalks = cv2.connectedComponents((vegetation.stalks | vegetation.leaves).view(np.uint8))[1]
    numbers = np.insert(_assign_clusters(parts, stalks, width) + 1, 0, 0)
    clusters = [
        cluster for cluster in extract_regions(numbers.astype(np.int32)[labels]) if not _is_filled_rectangle(cluster)
    ]
    if min_length or not clusters:
        return [cluster for cluster in clusters if cluster.width_and_length[1] >= (min_length or 0)]
    min_area = max(_MIN_AREA_FRACTION * _compute_typical_area(clusters), _MIN_NOISE_AREA_RATIO * vegetation.noise_area)
    clusters = [
        cluster for cluster in clusters if cluster.area >= min_area and cluster.width_and_length[1] >= _MIN_LENGTH
    ]
    # In a photo without plants, the adaptive thresholds select algae and tinted plastic.
    contrast_scores, areas = (
        np.array([_compute_contrast_score(cluster, vegetation) for cluster in clusters]),
        [c.area for c in clusters],
    )
    return (
        clusters if clusters and compute_weighted_median(contrast_scores, np.array(areas)) > _MIN_CONTRAST_SCORE else []
    )


def _compute_contrast_score(cluster: Region, vegetation: VegetationMasks) -> float:
    """Return the greenness of `cluster` above its surroundings, times its edge sharpness. Algae have gradual edges."""
    values = vegetation.normalized_exg[cluster.window]
    if not cluster.mask.all():
        values = values - np.median(values[~cluster.mask]).clip(0)
    level = np.quantile(values[cluster.mask], 0.8)
    return float(level) * int((values > 0.75 * level).sum()) / max(1, int((values > 0.3 * level).sum()))


def _compute_typical_area(clusters: list[Region]) -> float:
    areas = np.array([cluster.area for cluster in clusters])
    return compute_weighted_median(areas, np.sqrt(areas))


def _assign_clusters(parts: list[Region], stalks: Labels, plant_width: float | None) -> NDArray[np.int32]:
    """Return a cluster index for each of `parts`.

    The link distance is larger for a single leaf, and largest along a stalk.
    """
    shapes = np.array([_trace_contour(part) for part in parts])
    lengths = np.array([part.width_and_length[1] for part in parts])
    areas, is_leaf = np.array([part.area for part in parts]), np.array([part.is_one_leaf for part in parts])
    stalk = np.array([stalks[part.window].flat[part.mask.argmax()] for part in parts])

    if plant_width:
        is_leaf &= lengths < 0.6 * plant_width

    small, large = shapely.STRtree(shapes).query(shapes, predicate="dwithin", distance=_STALK_GAP * lengths)
    is_pair = (lengths[small] <= lengths[large]) & (small != large)
    small, large = small[is_pair], large[is_pair]
    area_ratio, has_stalk = areas[small] / areas[large], stalk[small] == stalk[large]
    is_inside_hull = shapely.intersects(shapely.convex_hull(shapes)[large], shapely.centroid(shapes)[small])
    is_loose = is_leaf[small] | (area_ratio < _MAX_FRAGMENT_RATIO)
    is_shoot = (areas[small] < _MAX_SHOOT_RATIO * np.maximum(areas[large], _compute_typical_area(parts) / 2)) & (
        has_stalk | is_inside_hull
    )
    max_distance = np.select([is_loose & has_stalk, is_loose | is_shoot], [_STALK_GAP, _LEAF_GAP], _PLANT_GAP)
    relative_distances = shapely.distance(shapes[small], shapes[large]) / (max_distance * lengths[small])

    # A leaf between two plants is linked only to the nearer one, so that it does not merge them.
    to_plant = np.full(len(parts), np.inf)
    np.minimum.at(to_plant, small, np.where(is_leaf[large] | (relative_distances > 1), np.inf, relative_distances))
    linked = np.where(np.isinf(to_plant[small]), relative_distances <= 1, relative_distances == to_plant[small])
    numbers = _label_components(len(parts), small[linked], large[linked])

    # Compact plants look like leaves too, but a row of them is longer than any plant.
    is_chain = _compute_group_extents(parts, numbers) > _MAX_PLANT_LENGTH * ndimage.maximum(lengths, numbers, numbers)
    linked &= ~is_chain[small] | (area_ratio < _MAX_FRAGMENT_RATIO)
    return _label_components(len(parts), small[linked], large[linked])


def _label_components(count: int, first: NDArray[np.intp], second: NDArray[np.intp]) -> NDArray[np.int32]:
    links = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return sparse.csgraph.connected_components(links, directed=False)[1]


def _compute_group_extents(parts: list[Region], numbers: NDArray[np.int32]) -> NDArray[np.integer]:
    """Return, for each of `parts`, the longer side of its group's bounding box."""
    left, top, right, bottom = np.array([part.box for part in parts]).T
    across, down = (
        ndimage.maximum(end, numbers, numbers) - ndimage.minimum(start, numbers, numbers)
        for start, end in [(left, right), (top, bottom)]
    )
    return np.maximum(across, down)


def _trace_contour(part: Region) -> shapely.Geometry:
    contour = cv2.findContours(part.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0]
    points = cv2.approxPolyDP(contour, 1, True)[:, 0] + part.box[:2]
    return shapely.LineString([*points, points[0]])


def _is_filled_rectangle(cluster: Region) -> bool:
    """Return whether `cluster` is a filled rectangle, such as a tag or a patch of a colour chart."""
    width, length = cluster.width_and_length
    return width > _MIN_LENGTH and cluster.area > 0.92 * width * length
