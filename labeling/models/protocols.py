"""The interfaces of a detector and a segmenter. Coordinates are in the `pixels` that they are given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from labeling.geometry import PixelBox
from labeling.instances import Instance
from labeling.photo import Pixels


@dataclass(frozen=True)
class Detections:
    boxes_xyxy: NDArray[np.floating]  # (n, 4)
    scores: NDArray[np.floating]  # (n,), from 0 to 1


@dataclass(frozen=True)
class Hint:
    """A segmenter's prompt for one object: a box, points or both."""

    box: Sequence[float] | None = None  # left, top, right, bottom
    points: Sequence[Sequence[float]] = ()
    labels: Sequence[int] = ()  # per point: 1 on the object, 0 off it
    window: PixelBox | None = None  # contains the object, so the segmenter can restrict its search to it


class Detector(Protocol):
    def detect(self, pixels: Pixels, prompts: Sequence[str]) -> list[Detections]:
        """Return the candidates for each of `prompts`.

        The caller clips them, removes duplicates and applies the threshold.
        """

    def threshold(self, scores: NDArray[np.floating]) -> float:
        """Return the minimum score to keep, given the `scores` of one prompt's candidates in the whole photo."""


class Segmenter(Protocol):
    def segment(self, pixels: Pixels, hints: Sequence[Hint]) -> list[Instance]:
        """Return one scored instance for each of `hints`. Its geometry may be empty."""
