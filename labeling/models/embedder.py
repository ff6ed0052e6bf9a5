"""Embeds object crops with DINOv2, so that similar objects have nearby vectors."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from labeling.photo import Pixels
from labeling.progress import Progress, ignore_progress

EMBEDDER = "facebook/dinov2-small"
_MEAN, _DEVIATION = np.array([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]], np.float32)  # of ImageNet, as in training
_BATCH_SIZE = 32


def embed_crops(crops: Sequence[Pixels], progress: Progress = ignore_progress) -> Iterator[NDArray[np.float32]]:
    """Return an iterator of one unit vector for each of `crops`, which have one size, a multiple of 14 pixels."""
    # Imported here, so that a process can name the model without loading torch.
    import torch
    from transformers import Dinov2Model

    from labeling.models import device, hub

    model = hub.load_model(Dinov2Model, EMBEDDER, progress, half=True)

    def embed_batch(batch: Sequence[Pixels]) -> list[NDArray[np.float32]]:
        images = torch.from_numpy((np.stack(batch) - _MEAN) / _DEVIATION).permute(0, 3, 1, 2)
        with torch.inference_mode():
            tokens = model(images.to(model.device, model.dtype)).pooler_output
            return list(torch.nn.functional.normalize(tokens.float()).cpu().numpy())

    return device.map_batches(crops, embed_batch, _BATCH_SIZE)
