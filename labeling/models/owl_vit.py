"""OWL-ViT, a small and fast text-prompted detector."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoTokenizer, OwlViTForObjectDetection

from labeling.models import device, hub
from labeling.models.protocols import Detections
from labeling.models.tensors import resize_image, to_batch, to_pixel_boxes
from labeling.photo import Pixels
from labeling.progress import Progress

_CLIP_MEAN_STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
# Its best score on a photo of seeds is anywhere from 0.005 to 0.1, so the threshold is relative to the best.
_RELATIVE_THRESHOLD = 0.13
_MIN_THRESHOLD = 0.002


class OwlVit:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self._model, self._tokenizer = model, tokenizer

    def detect(self, pixels: Pixels, prompts: Sequence[str]) -> list[Detections]:
        model, side = self._model, self._model.config.vision_config.image_size
        length = model.config.text_config.max_position_embeddings
        text = self._tokenizer(list(prompts), padding=True, truncation=True, max_length=length, return_tensors="pt")
        # Each prompt is scored apart from the others, so one pass serves them all.
        with device.enter_inference_mode():
            output = model(
                pixel_values=to_batch(resize_image(pixels, (side, side)), _CLIP_MEAN_STD), **text.to(model.device)
            )
        # In half precision a box would be several pixels off.
        with torch.inference_mode():
            features = output.image_embeds.float()
            boxes = to_pixel_boxes(pixels, model.box_predictor(features.flatten(1, 2), features)[0])
        return [Detections(boxes, scores) for scores in output.logits[0].float().sigmoid().T.cpu().numpy()]

    def threshold(self, scores: NDArray[np.floating]) -> float:
        return max(_MIN_THRESHOLD, _RELATIVE_THRESHOLD * float(np.median(np.sort(scores)[-5:])))


def load_owl_vit(name: str, progress: Progress) -> OwlVit:
    return OwlVit(hub.load_model(OwlViTForObjectDetection, name, progress), hub.load_processor(AutoTokenizer, name))
