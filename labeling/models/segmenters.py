"""SAM and SAM 2.1 as segmenters: scale the pixels to the model's size, prompt it, and trace its logits."""

from collections.abc import Sequence
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray
from shapely import MultiPolygon

from labeling.errors import ModelError
from labeling.instances import Instance
from labeling.masks import trace_smooth
from labeling.models.protocols import Hint
from labeling.models.registry import CHECKPOINT_SUFFIXES
from labeling.models.sam2 import LOGIT_STRIDE, TOKEN_STRIDE, Masks, Prompt, load_sam2
from labeling.models.tensors import scale_image
from labeling.photo import Pixels
from labeling.progress import Progress

INPUT_SIDE = 1024
_PROMPT_BATCH_SIZE = 128  # bounds the memory that their logits take
_CONTEXT = 0.4  # what the model sees around a box, in box lengths
_MIN_PART_FRACTION = 0.05  # parts and holes under this fraction of the largest part are noise


class SamNetwork(Protocol):
    def encode(self, image: Pixels) -> Any: ...

    def decode(self, embedding: Any, prompts: Sequence[Prompt]) -> list[Masks]: ...

    def get_features(self, embedding: Any) -> NDArray[np.float32]:
        """Return (rows, columns, channels) features, with one cell for each `TOKEN_STRIDE` pixels."""


class SamSegmenter:
    def __init__(self, network: SamNetwork) -> None:
        self.network = network

    def segment(self, pixels: Pixels, hints: Sequence[Hint]) -> list[Instance]:
        if not hints:
            return []
        scale = INPUT_SIDE / max(pixels.shape[:2])
        image = scale_image(pixels, scale)
        embedding, outlines = self.network.encode(image), []
        for start in range(0, len(hints), _PROMPT_BATCH_SIZE):
            prompts = [_build_prompt(hint, scale) for hint in hints[start : start + _PROMPT_BATCH_SIZE]]
            for prompt, masks in zip(prompts, self.network.decode(embedding, prompts), strict=True):
                outlines.append(_trace_instance(prompt, masks, image, scale))
        return outlines


def load_sam2_segmenter(name: str, progress: Progress) -> SamSegmenter:
    if name.lower().endswith(CHECKPOINT_SUFFIXES):
        raise ModelError(f"{name} is a checkpoint file, and sam2 takes a hub name or a folder.")
    return SamSegmenter(load_sam2(name, progress))


def _build_prompt(hint: Hint, scale: float) -> Prompt:
    box = None if hint.box is None else np.multiply(hint.box, scale)
    window = None if hint.window is None else np.multiply(hint.window, scale)
    if window is None and box is not None:
        # Square and in steps, because windows of one size are decoded together.
        half = np.ceil((box[2:] - box[:2]).max() * (0.5 + _CONTEXT) / TOKEN_STRIDE + 1) * TOKEN_STRIDE
        centre = np.rint((box[:2] + box[2:]) / 2 / TOKEN_STRIDE) * TOKEN_STRIDE
        window = np.concatenate([centre - half, centre + half])
    return Prompt(
        np.multiply(hint.points, scale).tolist(),
        hint.labels,
        None if box is None else box.tolist(),
        None if window is None else tuple(window.round().astype(int).tolist()),
    )


def _trace_instance(prompt: Prompt, masks: Masks, image: Pixels, scale: float) -> Instance:
    choice, score = _select_best_mask(prompt, masks)
    left, top = masks.origin_xy
    # The window may extend into the image's padding.
    logits = masks.logits[
        choice, : -((top - image.shape[0]) // LOGIT_STRIDE), : -((left - image.shape[1]) // LOGIT_STRIDE)
    ]
    upsampled = cv2.resize(logits, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    outline = trace_smooth(upsampled, (left / scale, top / scale), LOGIT_STRIDE / 2 / scale, tolerance=0.3)
    return Instance(_remove_small_parts(outline), score=score)


def _select_best_mask(prompt: Prompt, masks: Masks) -> tuple[int, float]:
    """Return the index and score of the best mask, by predicted IoU, stability and agreement with the prompt's box."""
    inside = masks.logits > 0
    stability = (masks.logits > 1).sum((1, 2)) / np.maximum(1, (masks.logits > -1).sum((1, 2)))
    scores = masks.scores.clip(0, 1) * stability
    selection_scores = scores.copy()
    if prompt.box is not None:
        box = (np.reshape(prompt.box, (2, 2)) - masks.origin_xy) / LOGIT_STRIDE
        for index, mask in enumerate(inside):
            left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
            intersection = (
                (np.minimum(box[1], (left + width, top + height)) - np.maximum(box[0], (left, top))).clip(0).prod()
            )
            selection_scores[index] *= np.sqrt(
                intersection / max(1, width * height + (box[1] - box[0]).prod() - intersection)
            )
    elif len(prompt.points) == 1:
        selection_scores[0] = -1  # the first mask is not trained for a single point
    return int(selection_scores.argmax()), float(scores[selection_scores.argmax()])


def _remove_small_parts(outline: MultiPolygon) -> MultiPolygon:
    min_area = _MIN_PART_FRACTION * max((part.area for part in outline.geoms), default=0)
    parts = [part for part in outline.geoms if part.area >= min_area]
    return MultiPolygon(
        [(p.exterior, [hole for hole in p.interiors if hole.convex_hull.area >= min_area]) for p in parts]
    )
