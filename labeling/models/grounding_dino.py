"""Grounding DINO, the wheat paper's detector, loaded from the hub, a directory or its authors' checkpoint."""

import re
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import AutoTokenizer, GroundingDinoForObjectDetection

from labeling.models import hub
from labeling.models.grounding_dino_checkpoint import Network, load_network
from labeling.models.protocols import Detections
from labeling.models.registry import CHECKPOINT_SUFFIXES
from labeling.models.tensors import resize_image, to_batch, to_pixel_boxes
from labeling.photo import Pixels
from labeling.progress import Progress

_SHORT_SIDE, _LONG_SIDE = 800, 1333
_MIN_SIDE = 128  # a narrower image has fewer cells than the model has queries
_MAX_TOKENS = 256
_THRESHOLD = 0.25


class GroundingDino:
    def __init__(self, network: Network) -> None:
        self._network = network

    @torch.inference_mode()
    def detect(self, pixels: Pixels, prompts: Sequence[str]) -> list[Detections]:
        height, width = pixels.shape[:2]
        scale = min(_SHORT_SIDE / min(width, height), _LONG_SIDE / max(width, height))
        image = to_batch(
            resize_image(pixels, (max(_MIN_SIDE, round(width * scale)), max(_MIN_SIDE, round(height * scale))))
        )
        # Several classes in one caption do worse than one. It runs in fp32: its boxes are refined layer by layer.
        outputs = (self._network(image, format_caption(prompt)) for prompt in prompts)
        return [
            Detections(to_pixel_boxes(pixels, boxes), logits.amax(1).sigmoid().cpu().numpy())
            for logits, boxes in outputs
        ]

    def threshold(self, scores: NDArray[np.floating]) -> float:
        return _THRESHOLD


def format_caption(prompt: str) -> str:
    """Return `prompt` as one lower-case phrase with a full stop. An inner "." or "?" would split it, and is removed."""
    return " ".join(re.sub(r"[.?]", " ", prompt.lower()).split()) + "."


def load_grounding_dino(name: str, progress: Progress) -> GroundingDino:
    if name.lower().endswith(CHECKPOINT_SUFFIXES):
        return GroundingDino(load_network(name, progress))
    model = hub.load_model(GroundingDinoForObjectDetection, name, progress)
    tokenizer = hub.load_processor(AutoTokenizer, name)

    def run_network(image: Tensor, text: str) -> tuple[Tensor, Tensor]:
        tokens = tokenizer(text, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt")
        output = model(pixel_values=image, **tokens.to(model.device))
        return output.logits[0], output.pred_boxes[0]

    return GroundingDino(run_network)
