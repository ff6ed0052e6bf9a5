"""The functions that the model process executes. Only that process imports this module, which imports torch."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from shapely.affinity import translate

from labeling.clicks import Clicks, ClickSegmenter
from labeling.geometry import PixelBox
from labeling.instances import Instance
from labeling.models import hub
from labeling.models.names import get_sam2_name
from labeling.models.sam2 import load_sam2
from labeling.progress import Progress
from labeling.pyramid import Pyramid
from labeling.recipes import prelabel


def warm_up_model(progress: Progress) -> None:
    """Download and load the click model, unless it is loaded."""
    hub.fetch_model(get_sam2_name(), progress)
    _get_segmenter()


def segment_object(pyramid: Path, size: tuple[int, int], clicks: dict[str, Any], progress: Progress) -> Instance | None:
    """Return the object that `clicks` (the fields of `Clicks`) select in the photo of `size` (width, height),
    or None.
    """
    warm_up_model(progress)
    return _get_segmenter().segment(pyramid, size, Pyramid(pyramid, size).read, Clicks(**clicks))


def prelabel_region(
    pyramid: Path, size: tuple[int, int], box: PixelBox, recipe: str, settings: dict[str, Any], progress: Progress
) -> list[Instance]:
    """Return the instances that `recipe` detects inside `box`, in photo coordinates."""
    left, top = box[:2]
    ignore: Sequence[Sequence[float]] = settings.get("ignore", [])
    settings = settings | {"ignore": [np.subtract(region, (left, top, left, top)).tolist() for region in ignore]}
    objects = prelabel(Pyramid(pyramid, size).read(box), recipe, progress=progress, **settings)
    return [replace(instance, geometry=translate(instance.geometry, left, top)) for instance in objects]


@cache
def _get_segmenter() -> ClickSegmenter:
    segmenter = ClickSegmenter(load_sam2())
    # Warm-up: the first inference is several times slower than later ones.
    segmenter.segment(None, (384, 384), lambda *_: np.zeros((384, 384, 3), np.uint8), Clicks([(9, 9)], [1]))
    return segmenter
