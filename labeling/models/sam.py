"""The original SAM, as in the wheat paper, loaded from the hub, a directory or its authors' checkpoint."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from segment_anything import sam_model_registry
from torch import Tensor
from transformers import SamModel

from labeling.errors import ModelError
from labeling.models import device, hub
from labeling.models.registry import CHECKPOINT_SUFFIXES
from labeling.models.sam2 import TOKEN_STRIDE, Masks, Prompt
from labeling.models.segmenters import INPUT_SIDE, SamSegmenter
from labeling.models.tensors import load_weights, read_checkpoint, to_batch
from labeling.photo import Pixels
from labeling.progress import Progress

_SIZE_BY_WIDTH = {768: "vit_b", 1024: "vit_l", 1280: "vit_h"}


class _Sam(ABC):
    """Common base for transformers and segment_anything, which name the same network's parts differently."""

    def __init__(self, model: Any) -> None:
        self._model = model

    def encode(self, image: Pixels) -> tuple[Tensor, Tensor]:
        batch = torch.nn.functional.pad(
            to_batch(image), (0, INPUT_SIDE - image.shape[1], 0, INPUT_SIDE - image.shape[0])
        )
        with device.enter_inference_mode():
            features = self._encode_image(batch).float()
        return features, self._get_positional_encoding()

    def get_features(self, embedding: tuple[Tensor, Tensor]) -> NDArray[np.float32]:
        return embedding[0][0].permute(1, 2, 0).cpu().numpy()

    @torch.inference_mode()
    def decode(self, embedding: tuple[Tensor, Tensor], prompts: Sequence[Prompt]) -> list[Masks]:
        features, positions = embedding
        results = []
        for prompt in prompts:
            left, top, right, bottom = (
                max(0, edge) / TOKEN_STRIDE for edge in prompt.window or (0, 0, INPUT_SIDE, INPUT_SIDE)
            )
            cells = ..., slice(int(top), math.ceil(bottom)), slice(int(left), math.ceil(right))
            points = features.new_tensor([prompt.points]) if prompt.points else None
            labels = features.new_tensor([prompt.labels]).long() if prompt.points else None
            box = None if prompt.box is None else features.new_tensor([prompt.box])
            sparse, dense = self._encode_prompt(points, labels, box)
            logits, scores = self._predict_masks(features[cells], positions[cells], sparse, dense[cells])
            results.append(
                Masks(logits.cpu().numpy(), scores.cpu().numpy(), (int(left) * TOKEN_STRIDE, int(top) * TOKEN_STRIDE))
            )
        return results

    @abstractmethod
    def _encode_image(self, batch: Tensor) -> Tensor: ...

    @abstractmethod
    def _get_positional_encoding(self) -> Tensor: ...

    @abstractmethod
    def _encode_prompt(
        self, points: Tensor | None, labels: Tensor | None, box: Tensor | None
    ) -> tuple[Tensor, Tensor]: ...

    @abstractmethod
    def _predict_masks(self, *inputs: Tensor) -> tuple[Tensor, Tensor]: ...


class _HubSam(_Sam):
    def _encode_image(self, batch: Tensor) -> Tensor:
        return self._model.get_image_embeddings(batch)

    def _get_positional_encoding(self) -> Tensor:
        return self._model.get_image_wide_positional_embeddings()

    def _encode_prompt(self, points: Tensor | None, labels: Tensor | None, box: Tensor | None) -> tuple[Tensor, Tensor]:
        return self._model.prompt_encoder(
            *(part if part is None else part[None] for part in (points, labels, box)), None
        )

    def _predict_masks(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        one, three = (self._model.mask_decoder(*inputs, multimask_output=multimask) for multimask in (False, True))
        return torch.cat([one[0][0, 0], three[0][0, 0]]), torch.cat([one[1][0, 0], three[1][0, 0]])


class _CheckpointSam(_Sam):
    def _encode_image(self, batch: Tensor) -> Tensor:
        return self._model.image_encoder(batch)

    def _get_positional_encoding(self) -> Tensor:
        return self._model.prompt_encoder.get_dense_pe()

    def _encode_prompt(self, points: Tensor | None, labels: Tensor | None, box: Tensor | None) -> tuple[Tensor, Tensor]:
        return self._model.prompt_encoder(None if points is None else (points, labels), box, None)

    def _predict_masks(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        logits, scores = self._model.mask_decoder.predict_masks(*inputs)
        return logits[0], scores[0]


def load_sam_segmenter(name: str, progress: Progress) -> SamSegmenter:
    if name.lower().endswith(CHECKPOINT_SUFFIXES):
        return SamSegmenter(_CheckpointSam(_load_checkpoint(name)))
    return SamSegmenter(_HubSam(hub.load_model(SamModel, name, progress)))


@cache
def _load_checkpoint(path: str) -> Any:
    weights = read_checkpoint(path)
    width = len(weights.get("image_encoder.patch_embed.proj.weight", ()))
    if width not in _SIZE_BY_WIDTH:
        raise ModelError(f"{path} is not a checkpoint of SAM ViT-B, ViT-L or ViT-H.")
    return load_weights(sam_model_registry[_SIZE_BY_WIDTH[width]](), weights, path)
