"""Sets of pixels, each kept as a mask inside its own box."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from skimage.segmentation import watershed

from labeling.geometry import PixelBox
from labeling.masks import Mask

Labels = NDArray[np.int32]  # one number a pixel, 0 for none

_LEAF_SOLIDITY = 0.8  # a single leaf fills more of its convex hull than this; a plant with several does not


@dataclass(frozen=True, eq=False)
class Region:
    """A set of pixels."""

    box: PixelBox
    mask: Mask

    @property
    def window(self) -> tuple[slice, slice]:
        return to_slices(self.box)

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @cached_property
    def hull(self) -> NDArray[np.int32]:
        return cv2.convexHull(cv2.findNonZero(self.mask.view(np.uint8)))

    @cached_property
    def width_and_length(self) -> list[float]:
        return sorted(side + 1 for side in cv2.minAreaRect(self.hull)[1])

    @cached_property
    def thickness(self) -> float:
        return float(compute_distance_transform(self.mask).max())

    @cached_property
    def centre_xy(self) -> tuple[int, int]:
        """The pixel of the region that is nearest to the centre of its box."""
        ys_xs = np.argwhere(self.mask)
        y, x = ys_xs[((ys_xs + 0.5 - np.divide(self.mask.shape, 2)) ** 2).sum(1).argmin()].tolist()
        return self.box[0] + x, self.box[1] + y

    @property
    def is_one_leaf(self) -> bool:
        return self.area > _LEAF_SOLIDITY * (cv2.contourArea(self.hull) + cv2.arcLength(self.hull, True) / 2)


def to_slices(box: PixelBox) -> tuple[slice, slice]:
    return np.s_[box[1] : box[3], box[0] : box[2]]


def to_label_image(parts: Sequence[Region], shape: tuple[int, ...]) -> Labels:
    """Return a label image of `shape` in which `parts` are numbered from 1. The inverse of `extract_regions`."""
    labels = np.zeros(shape[:2], np.int32)
    for number, part in enumerate(parts, 1):
        labels[part.window][part.mask] = number
    return labels


def extract_regions(labels: Labels, origin_xy: tuple[int, int] = (0, 0)) -> list[Region]:
    """Return a region for each non-zero value of `labels`, offset by `origin_xy`."""
    x, y = origin_xy
    return [
        Region((box[1].start + x, box[0].start + y, box[1].stop + x, box[0].stop + y), labels[box] == number)
        for number, box in enumerate(ndimage.find_objects(labels), 1)
        if box
    ]


def compute_distance_transform(mask: Mask) -> NDArray[np.float32]:
    """Return each pixel's distance to the nearest pixel outside `mask`."""
    return cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]


def propagate_labels(seeds: Labels, mask: Mask) -> Labels:
    """Label each pixel of `mask` with the geodesically nearest of `seeds`.

    A disconnected part takes the nearest label.
    """
    reached = watershed(np.zeros(mask.shape, np.uint8), seeds * mask, mask=mask, connectivity=2)
    if reached.any() and (mask & (reached == 0)).any():
        distances, nearest = ndimage.distance_transform_edt(reached == 0, return_indices=True)
        components, count = ndimage.label(mask & (reached == 0), np.ones((3, 3)))
        closest = np.transpose(ndimage.minimum_position(distances, components, range(1, count + 1)))
        reached += np.append(0, reached[tuple(nearest[:, *closest])])[components]
    return reached.astype(np.int32)
