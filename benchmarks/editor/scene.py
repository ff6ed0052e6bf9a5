"""A 9000×7000 belt photo, and any number of real outlines on it."""

import json
from functools import cache
from pathlib import Path

from shapely import MultiPolygon
from shapely.affinity import scale

from labeling.formats.rle import decode_rle
from labeling.geometry import as_multipolygon, repair_geometry
from tests.support.reference import compose_belt

SIZE = 9000, 7000


def get_photo_path() -> Path:
    return compose_belt("dense")[0]


def create_outlines(count: int) -> list[MultiPolygon]:
    """The belt's own 3,000 outlines, as far as they go; then the same again, each time a little displaced."""
    real = _read_real_outlines()
    factors = (1 - 0.003 * (index // len(real)) for index in range(count))
    return [
        repair_geometry(scale(real[index % len(real)], f, f, origin=(0, 0)), SIZE) for index, f in enumerate(factors)
    ]


@cache
def _read_real_outlines() -> list[MultiPolygon]:
    annotations = json.loads(compose_belt("dense")[1].read_text())["annotations"]
    # Without the pixels' steps, they have about as many vertices as a model's outlines.
    return [as_multipolygon(decode_rle(a["segmentation"]["counts"], SIZE).simplify(0.9)) for a in annotations]
