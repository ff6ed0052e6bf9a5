"""SAM 2.1 on images of any size. Each prompt is decoded on a window of the embedding, and prompts are batched."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import Sam2Model

from labeling.geometry import PixelBox
from labeling.models import device, hiera, hub
from labeling.models.names import get_sam2_name
from labeling.photo import Pixels
from labeling.progress import Progress, ignore_progress

TOKEN_STRIDE = 16  # image pixels per cell of the embedding
LOGIT_STRIDE = 4  # image pixels per cell of a mask
_TRAINED_SIDE = 1024
_MEAN, _STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
_BOX_LABELS, _PADDING_LABEL = (2, 3), -1

Embedding = list[Tensor]  # (height, width, channels) at 1/4, 1/8 and 1/16 of the image's size


@dataclass(frozen=True)
class Prompt:
    """One object's prompt, in pixels of the encoded image."""

    points: Sequence[Sequence[float]] = ()
    labels: Sequence[int] = ()  # per point: 1 on the object, 0 off it
    box: Sequence[float] | None = None  # left, top, right, bottom
    window: PixelBox | None = None  # the part of the image to decode, rounded outwards to tokens; else all of it
    mask: NDArray[np.float32] | None = None  # a previous prediction's logits over the same window


@dataclass(frozen=True)
class Masks:
    """Four mask predictions. The first is for an unambiguous prompt; the others are alternatives for a single point."""

    logits: NDArray[np.float32]  # (4, height, width), above zero inside; a cell is LOGIT_STRIDE pixels
    scores: NDArray[np.float32]  # the IoU that the model expects of each
    origin_xy: tuple[int, int]  # of the window, in the image


class Sam2:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._on_gpu = model.device.type == "cuda"

    def encode(self, image: Pixels) -> Embedding:
        """Return the embedding of `image`, in time proportional to its area.

        The model was trained on sides up to 1024 pixels.
        """
        return self.encode_all([image])[0]

    def encode_all(self, images: Sequence[Pixels]) -> list[Embedding]:
        """Return the embedding of each of `images`, which must have one size."""
        return list(device.map_batches(images, self._encode_batch, 16 if self._on_gpu else 1))

    def get_features(self, embedding: Embedding) -> NDArray[np.float32]:
        return embedding[-1].float().cpu().numpy()

    def decode(self, embedding: Embedding, prompts: Sequence[Prompt]) -> list[Masks]:
        windows = [_compute_token_window(prompt, embedding) for prompt in prompts]
        groups = defaultdict(list)
        for index, (prompt, (left, top, right, bottom)) in enumerate(zip(prompts, windows, strict=True)):
            groups[right - left, bottom - top, len(prompt.points), prompt.box is None, prompt.mask is None].append(
                index
            )

        def decode_group(batch: Sequence[int]) -> list[Masks]:
            return self._decode_batch(
                embedding, [prompts[index] for index in batch], [windows[index] for index in batch]
            )

        results: dict[int, Masks] = {}
        for (width, height, *_), indexes in groups.items():
            size = max(1, (65_536 if self._on_gpu else 4096) // (width * height))
            results.update(zip(indexes, device.map_batches(indexes, decode_group, size), strict=True))
        return [results[index] for index in range(len(prompts))]

    @torch.inference_mode()
    def _encode_batch(self, images: Sequence[Pixels]) -> list[Embedding]:
        pixels = torch.from_numpy(np.stack(images)).to(self._model.device).float()
        pixels = (pixels - pixels.new_tensor(_MEAN)) / pixels.new_tensor(_STD)
        pixels = torch.nn.functional.pad(pixels, (0, 0, 0, -pixels.shape[2] % 32, 0, -pixels.shape[1] % 32))
        return [list(maps) for maps in zip(*hiera.encode_images(self._model, pixels), strict=True)]

    @torch.inference_mode()
    def _decode_batch(
        self, embedding: Embedding, prompts: Sequence[Prompt], windows: Sequence[PixelBox]
    ) -> list[Masks]:
        model, encoder = self._model, self._model.prompt_encoder
        fine, middle, coarse = (
            torch.stack([features[t * n : b * n, x * n : r * n] for x, t, r, b in windows]).permute(0, 3, 1, 2)
            for features, n in zip(embedding, (4, 2, 1), strict=True)
        )
        origins = [(left * TOKEN_STRIDE, top * TOKEN_STRIDE) for left, top, _, _ in windows]
        if prompts[0].mask is None:
            dense = encoder.no_mask_embed.weight.view(1, -1, 1, 1)
        else:
            previous_logits = np.array([[prompt.mask] for prompt in prompts], np.float32)
            dense = encoder.mask_embed(torch.from_numpy(previous_logits).to(coarse))
        middle_xy = np.array(coarse.shape[:1:-1]) * TOKEN_STRIDE / 2
        centres = (
            np.mgrid[: coarse.shape[2], : coarse.shape[3]][::-1].transpose(1, 2, 0) + 0.5
        ) * TOKEN_STRIDE - middle_xy
        positions = self._encode_positions(centres).permute(2, 0, 1).expand_as(coarse)
        tokens = self._encode_prompts(prompts, origins + middle_xy)
        logits, scores = _decode_all_masks(model.mask_decoder, coarse + dense, positions, tokens, fine, middle)
        return list(map(Masks, logits.float().cpu().numpy(), scores.float().cpu().numpy(), origins, strict=True))

    def _encode_prompts(self, prompts: Sequence[Prompt], middles: NDArray[np.float64]) -> Tensor:
        encoder, points, labels = self._model.prompt_encoder, [], []
        for prompt in prompts:
            corners = [] if prompt.box is None else [prompt.box[:2], prompt.box[2:]]
            points.append([*corners, *prompt.points, (0, 0)])
            labels.append([*_BOX_LABELS[: len(corners)], *prompt.labels, _PADDING_LABEL])
        kinds = torch.tensor(labels, device=self._model.device)
        tokens = self._encode_positions(np.array(points) - middles[:, None])
        tokens += encoder.point_embed(kinds.clamp(min=0))
        tokens[:, -1] = encoder.not_a_point_embed.weight[0]
        return tokens

    def _encode_positions(self, xy: NDArray[np.floating]) -> Tensor:
        """Encode `xy`, relative to the window's centre.

        It uses fp32, since half precision would be several pixels off.
        """
        frequencies = self._model.shared_image_embedding.positional_embedding
        unit = torch.from_numpy(xy * (2 / _TRAINED_SIDE)).to(frequencies.device, torch.float32)
        angles = 2 * math.pi * unit @ frequencies.float()
        return torch.cat([angles.sin(), angles.cos()], dim=-1).to(frequencies.dtype)


def load_sam2(name: str | None = None, progress: Progress = ignore_progress) -> Sam2:
    return Sam2(hub.load_model(Sam2Model, name or get_sam2_name(), progress, half=True))


def _compute_token_window(prompt: Prompt, embedding: Embedding) -> PixelBox:
    height, width = embedding[-1].shape[:2]
    left, top, right, bottom = (
        edge / TOKEN_STRIDE for edge in prompt.window or (0, 0, width * TOKEN_STRIDE, height * TOKEN_STRIDE)
    )
    return max(0, int(left)), max(0, int(top)), min(width, math.ceil(right)), min(height, math.ceil(bottom))


def _decode_all_masks(
    decoder: Any, image: Tensor, positions: Tensor, prompts: Tensor, fine: Tensor, middle: Tensor
) -> tuple[Tensor, Tensor]:
    """Return the logits and scores of all four masks.

    The decoder's `forward` returns either the first or the other three.
    """
    outputs = torch.cat([decoder.obj_score_token.weight, decoder.iou_token.weight, decoder.mask_tokens.weight])
    tokens = torch.cat([outputs.expand(len(prompts), -1, -1), prompts], dim=1)
    tokens, cells = decoder.transformer(tokens[:, None], image, positions, attention_similarity=None)
    image = cells[:, 0].unflatten(1, image.shape[2:]).permute(0, 3, 1, 2)
    image = decoder.activation(decoder.upscale_layer_norm(decoder.upscale_conv1(image) + middle))
    image = decoder.activation(decoder.upscale_conv2(image) + fine)
    weights = torch.stack([mlp(tokens[:, 0, 2 + i]) for i, mlp in enumerate(decoder.output_hypernetworks_mlps)], dim=1)
    return torch.einsum("bmc,bchw->bmhw", weights, image), decoder.iou_prediction_head(tokens[:, 0, 1])
