"""Models that keep their answers, so that ablations which share a picture pay for it once."""

import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np

from labeling.models.registry import detectors, segmenters
from labeling.photo import Pixels


def memoize_models(detector_name: str) -> None:
    """For the rest of this process, in the detector and in SAM 2.1's encoder."""
    detector, segmenter = detectors.load(detector_name), segmenters.load("sam2")
    detector.detect = _memoize_by_pixels(detector.detect)
    segmenter.network.encode = _memoize_by_pixels(segmenter.network.encode)
    detectors.register(detector_name, lambda model, progress: detector, detectors.get_default_model(detector_name))
    segmenters.register("sam2", lambda model, progress: segmenter, segmenters.get_default_model("sam2"))


def _memoize_by_pixels(run: Callable[..., Any]) -> Callable[..., Any]:
    answers: dict[tuple[Any, ...], Any] = {}

    def run_memoized(pixels: Pixels, *arguments: Any) -> Any:
        key = hashlib.sha256(np.ascontiguousarray(pixels)).digest(), pixels.shape, repr(arguments)
        if key not in answers:
            answers[key] = run(pixels, *arguments)
        return answers[key]

    return run_memoized
