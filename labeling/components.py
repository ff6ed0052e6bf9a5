"""The connected components of a mask, as contours. That is faster than a label image where most of it is empty."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from labeling.masks import Mask

Contour = NDArray[np.int32]  # (points, 1, 2), as OpenCV traces them


def find_connected_components(mask: Mask, min_length: float) -> Iterator[tuple[Contour, list[Contour]]]:
    """Yield the outline and the holes of each component whose perimeter allows a length of `min_length` pixels."""
    contours, hierarchy = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return
    holes = defaultdict(list)
    for contour, parent in zip(contours, hierarchy[0, :, 3].tolist(), strict=True):
        holes[parent].append(contour)
    for index in np.flatnonzero(hierarchy[0, :, 3] < 0).tolist():
        if len(contours[index]) >= max(4, 2**0.5 * min_length):
            yield contours[index], holes[index]


def compute_depth_map(outline: Contour, holes: Sequence[Contour] = ()) -> tuple[NDArray[np.float32], tuple[int, int]]:
    """Return each pixel's distance from a component's edge, over its box and one pixel more, and the map's origin."""
    left, top, width, height = cv2.boundingRect(outline)
    mask = np.zeros((height + 2, width + 2), np.uint8)
    cv2.drawContours(mask, [outline, *holes], -1, 1, cv2.FILLED, offset=(1 - left, 1 - top))
    return cv2.distanceTransform(mask, cv2.DIST_L2, 5), (left - 1, top - 1)
