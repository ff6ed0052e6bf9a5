"""Conversion of pixels and boxes to and from tensors, and loading of .pth checkpoints."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from labeling.errors import ModelError
from labeling.models import device
from labeling.photo import Pixels

IMAGENET_MEAN_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # mean and deviation


def resize_image(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    is_shrinking = size[0] * size[1] < pixels.shape[0] * pixels.shape[1]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if is_shrinking else cv2.INTER_CUBIC)


def scale_image(pixels: Pixels, scale: float) -> Pixels:
    return resize_image(pixels, (max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale))))


def to_batch(pixels: Pixels, mean_std: tuple[Any, Any] = IMAGENET_MEAN_STD) -> Tensor:
    """Return `pixels` as a normalised (1, 3, height, width) tensor on the models' device."""
    values = torch.tensor(pixels, device=device.get_device()) / 255
    return ((values - values.new_tensor(mean_std[0])) / values.new_tensor(mean_std[1])).permute(2, 0, 1)[None]


def to_pixel_boxes(pixels: Pixels, relative_cxcywh: Tensor) -> NDArray[np.float32]:
    """Return the boxes `relative_cxcywh` as (n, 4) left, top, right, bottom in the coordinates of `pixels`."""
    boxes = relative_cxcywh.float().cpu().numpy() * np.array(pixels.shape[1::-1] * 2, np.float32)
    return np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])


def read_checkpoint(path: str) -> dict[str, Tensor]:
    """Return the weights in the .pth file at `path`. It is a pickle, so one that would execute code is rejected."""
    try:
        content = torch.load(Path(path).expanduser(), map_location="cpu", weights_only=True)
    except FileNotFoundError as error:
        raise ModelError(f"The checkpoint {path} does not exist.") from error
    except Exception as error:  # a damaged pickle can raise anything
        raise ModelError(f"{path} is damaged, or is not a checkpoint of weights alone.") from error
    weights = content.get("model", content) if isinstance(content, dict) else None
    if not isinstance(weights, dict):
        raise ModelError(f"{path} holds no model weights.")
    return {str(name).removeprefix("module."): value for name, value in weights.items() if isinstance(value, Tensor)}


def load_weights(model: Any, weights: dict[str, Tensor], path: str) -> Any:
    """Load `weights` into `model` and return it ready for inference. Raise ModelError if any parameter is missing."""
    for name, value in model.state_dict().items():
        if name not in weights or weights[name].shape != value.shape:
            raise ModelError(f"{path} does not fit this model: it has no {name} of shape {tuple(value.shape)}.")
    model.load_state_dict(weights, strict=False)
    return model.to(device.get_device()).eval().requires_grad_(False)
