"""Small painted belts, and an embedder that needs no model. Everything else in these tests is real."""

from typing import NamedTuple

import cv2
import numpy as np
import pytest
import shapely
from shapely import affinity

from labeling.geometry import as_multipolygon
from labeling.models import embedder

SIZE = 1200, 900
# Colour, half length and half width.
KINDS = {
    "wheat": ((205, 170, 95), 36, 17),
    "weed": ((200, 40, 35), 22, 16),
    "stranger": ((40, 170, 70), 26, 20),
    "chaff": ((225, 225, 225), 38, 6),
}


class SyntheticBelt(NamedTuple):
    pixels: np.ndarray
    shapes: list
    kinds: list

    def rows(self, kind):
        return [row for row, each in enumerate(self.kinds) if each == kind]


def seed_shape(kind, x, y, angle=0):
    _, length, width = KINDS[kind]
    return as_multipolygon(affinity.rotate(affinity.scale(shapely.Point(x, y).buffer(1), length, width), angle))


def paint_seeds(shapes, kinds, seed=0):
    random = np.random.default_rng(seed)
    pixels = np.full((SIZE[1], SIZE[0], 3), (14, 32, 105), np.uint8)
    for shape, kind in zip(shapes, kinds, strict=True):
        corners = np.rint((shapely.get_coordinates(shape) - 0.5) * 16).astype(np.int32)
        cv2.fillPoly(pixels, [corners], (np.array(KINDS[kind][0]) * random.uniform(0.92, 1.05)).tolist(), shift=4)
    return SyntheticBelt(cv2.GaussianBlur(pixels, (0, 0), 0.8), list(shapes), list(kinds))


def paint_belt(seed=0, **counts):
    """Up to 108 seeds, apart from each other, in the order of `counts`."""
    random = np.random.default_rng(seed)
    kinds = [kind for kind, count in counts.items() for _ in range(count)]
    places = [(50 + 100 * (cell % 12), 50 + 100 * (cell // 12)) for cell in random.permutation(108)]
    shapes = [seed_shape(kind, *place, random.uniform(0, 180)) for kind, place in zip(kinds, places, strict=False)]
    return paint_seeds(shapes, kinds, seed)


@pytest.fixture
def plain_embedder(monkeypatch):
    """Tells objects by the colour at their middle. Its value is the list of all the crops it was given."""
    seen, colours = [], np.array([colour for colour, _, _ in KINDS.values()])

    def embed(crops, progress=None):
        for crop in crops:
            seen.append(crop)
            look = np.random.default_rng(len(seen)).normal(0, (0.1 / 384) ** 0.5, 384)
            kind = np.linalg.norm(colours - crop[42, 42], axis=1).argmin()
            look[kind * 64 : (kind + 1) * 64] += 1 / 8
            yield look / np.linalg.norm(look)

    monkeypatch.setattr(embedder, "embed_crops", embed)
    return seen
