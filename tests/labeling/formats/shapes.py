"""Seeded shapes for the tests of formats, and the ways to compare them."""

import numpy as np
import shapely
from pycocotools import mask as coco_mask

from labeling.formats.files import open_labels
from labeling.formats.labels import repair_instances
from labeling.formats.reader import read_labels
from labeling.geometry import repair_geometry
from labeling.masks import to_mask, trace_exact

SIZE = (240, 180)


def seed_shape(random, radius, size=SIZE):
    """A lopsided oval, with vertices on whole pixels, half pixels or anywhere."""
    angles = np.linspace(0, 2 * np.pi, random.integers(5, 40), endpoint=False) + random.uniform(0, 1)
    reach = radius * random.uniform(0.8, 1, (len(angles), 1))
    points = np.c_[np.cos(angles), 0.6 * np.sin(angles)] * reach + random.uniform(0, 1, 2) * size
    step = random.choice([1, 0.5, 1 / 16])
    return repair_geometry(shapely.Polygon(np.round(points / step) * step), size)


def generate_shapes(seed, count=12):
    """Seeds from 6 to 120 pixels long, rings with islands in them, scattered parts, and ragged masks."""
    random = np.random.default_rng(seed)
    shapes = []
    for _ in range(count):
        shapes.append(seed_shape(random, random.choice([3, 6, 12, 25, 60])))
        centre = shapely.Point(random.uniform(30, 150, 2))
        ring = centre.buffer(random.uniform(15, 30)).difference(centre.buffer(random.uniform(6, 12)))
        shapes.append(repair_geometry(ring.union(centre.buffer(3)) if random.random() < 0.5 else ring, SIZE))
        shapes.append(repair_geometry(shapely.union_all([seed_shape(random, 15) for _ in range(4)]), SIZE))
        shapes.append(trace_exact(random.random((9, 12)) < 0.6, tuple(random.integers(0, 150, 2))))
    return shapes


def to_full_mask(shape, size=SIZE):
    return to_mask(shape, (0, 0, *size))


def decode_with_pycocotools(segmentation, size=SIZE):
    if not isinstance(segmentation, dict):
        segmentation = coco_mask.merge(coco_mask.frPyObjects(segmentation, size[1], size[0]))
    return coco_mask.decode(segmentation) > 0


def read_fitted(path, size=None):
    """The labels at a path, and each photo's fitted instances by its name."""
    with open_labels(path) as files:
        labels = read_labels(files)
    return labels, {photo.name: repair_instances(photo, size or photo.size, labels) for photo in labels.photos}


def summarize_instances(instances):
    return [(instance.label, instance.geometry.bounds) for instance in instances]
