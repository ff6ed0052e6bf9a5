"""Splits clusters of touching plants."""

import cv2
import numpy as np
from scipy import ndimage, signal
from scipy.spatial import KDTree
from skimage.feature import peak_local_max
from skimage.morphology import h_maxima

from labeling.recipes.vegetation.regions import Region, extract_regions, propagate_labels
from labeling.recipes.vegetation.thresholding import compute_weighted_median

_BLUR = 0.16  # of a plant's width: it merges a plant's leaves, but not adjacent plants
_MIN_PEAK_PROMINENCE = 0.1  # of the density, between two plants
_MIN_ROW_LENGTH = 3.5  # widths; no plant is as long
_PATTERN_SIDE = 160
_MIN_AUTOCORRELATION = 0.3  # the relative autocorrelation at a shift of one plant


def estimate_plant_width(clusters: list[Region]) -> float:
    """Return the width of one plant in pixels: a low quantile of the widths of `clusters`, or the spacing in a dense
    one.
    """
    widths, areas = np.array([(cluster.width_and_length[0], cluster.area) for cluster in clusters]).T
    width = float(np.quantile(widths, 0.35, weights=np.sqrt(areas), method="inverted_cdf"))
    spacing = _estimate_spacing(clusters[areas.argmax()])
    return spacing if spacing and spacing < width / 1.7 else width


def _estimate_spacing(cluster: Region) -> float | None:
    """Return the shortest period of the mask of `cluster` in pixels, or None if it is not periodic."""
    scale = min(1, _PATTERN_SIDE / max(cluster.mask.shape))
    size = np.ceil(np.multiply(cluster.mask.shape[::-1], scale)).astype(int)
    pattern = cv2.resize(cluster.mask.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    pattern = ndimage.gaussian_filter(pattern, cluster.thickness * scale)
    pattern -= ndimage.gaussian_filter(pattern, 3 * cluster.thickness * scale)
    autocorrelation = signal.correlate(pattern, pattern, method="fft")
    peaks = peak_local_max(autocorrelation, 2, threshold_rel=_MIN_AUTOCORRELATION, exclude_border=False)
    shifts = np.linalg.norm(peaks + 1 - pattern.shape, axis=1)
    return float(shifts[shifts > 0].min() / scale) if (shifts > 0).any() else None


def split_clusters(clusters: list[Region], width: float | None = None) -> list[list[Region]]:
    """Return the plants in each of `clusters`. `width` is a plant's, in pixels; by default it is estimated."""
    if not clusters:
        return []
    thickness = compute_weighted_median(
        *np.array([(cluster.thickness, np.sqrt(cluster.area)) for cluster in clusters]).T
    )
    area, default_width = np.median([cluster.area for cluster in clusters]), width or estimate_plant_width(clusters)
    results = []
    for cluster in clusters:
        # A large plant has large leaves too, unlike a cluster of small plants.
        pieces = _split_cluster(cluster, width or default_width * max(1, cluster.thickness / thickness / 1.3))
        short, long = cluster.width_and_length
        are_leaves = (
            any(piece.is_one_leaf for piece in pieces) and cluster.area < 1.7 * area and long < _MIN_ROW_LENGTH * short
        )
        results.append([cluster] if are_leaves and not width else pieces)
    return results


def _split_cluster(cluster: Region, width: float) -> list[Region]:
    """Split `cluster` into one region for each peak of its blurred density."""
    if cluster.width_and_length[1] < 1.3 * width:
        return [cluster]
    step = max(1, int(width / 24))
    cells = cv2.blur(cluster.mask.astype(np.float32), (step, step))[step // 2 :: step, step // 2 :: step]
    if not cells.any():
        return [cluster]
    density = ndimage.gaussian_filter(cells, _BLUR * width / step, mode="constant")
    is_peak = h_maxima(np.log(np.pad(density, 1) + 1e-3), -np.log(1 - _MIN_PEAK_PROMINENCE))[1:-1, 1:-1]
    peaks, count = ndimage.label(is_peak & (density > 0.2 * density.max()), np.ones((3, 3)))
    if count < 2:
        return [cluster]
    seeds, ys_xs = np.zeros(cluster.mask.shape, np.int32), np.argwhere(cluster.mask)
    centres = (np.array(ndimage.center_of_mass(is_peak, peaks, range(1, count + 1))) + 0.5) * step
    seeds[tuple(ys_xs[KDTree(ys_xs).query(centres)[1]].T)] = np.arange(1, count + 1)
    return extract_regions(propagate_labels(seeds, cluster.mask), cluster.box[:2])
