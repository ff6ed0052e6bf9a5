"""The belt recipe's network: a small U-Net that predicts dense maps, from which the recipe decodes instances."""

from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional as F

from labeling.errors import ModelError
from labeling.models import device
from labeling.models.belt_maps import Channel, Maps

DEFAULT_WEIGHTS = Path(__file__).with_name("belt_network.safetensors")

_WIDTHS = (24, 48, 64, 96, 128)  # the decoder's channels, at strides 2 to 32
_IMAGENET_MEAN, _IMAGENET_DEVIATION = 0.45, 0.225
_CPU_BATCH_PIXELS, _GPU_BATCH_PIXELS = 2**18, 2**23


class BeltNetwork(nn.Module):
    """The encoder is the start of ResNet-18, less two blocks, so that it can start from ImageNet weights."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList(
            [
                _Convolution(3, 64, kernel_size=7, stride=2),
                nn.Sequential(nn.MaxPool2d(3, 2, 1), _ResidualBlock(64, 64)),
                _ResidualBlock(64, 128, stride=2),
                nn.Sequential(_ResidualBlock(128, 256, stride=2), _ResidualBlock(256, 256)),
                nn.Sequential(_Convolution(256, 128, stride=2), _ResidualBlock(128, 128)),
            ]
        )
        self.skips = nn.ModuleList(nn.Conv2d(*widths, 1) for widths in zip((64, 64, 128, 256), _WIDTHS, strict=False))
        self.laterals = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(_WIDTHS))
        self.decoders = nn.ModuleList(_Convolution(width, width) for width in _WIDTHS[:-1])
        self.head = nn.Conv2d(_WIDTHS[0], 4 * len(Channel), 3, padding=1)

    def forward(self, images: Tensor) -> Tensor:
        """Return (batch, len(Channel), height, width) for RGB `images` of (batch, 3, height, width) in 0 to 1."""
        features, stage_outputs = (images - _IMAGENET_MEAN) / _IMAGENET_DEVIATION, []
        for stage in self.stages:
            features = stage(features)
            stage_outputs.append(features)
        for level in reversed(range(len(self.decoders))):
            skip = self.skips[level](stage_outputs[level])
            upsampled = F.interpolate(self.laterals[level](features), scale_factor=2)
            features = self.decoders[level](skip.add_(upsampled[..., : skip.shape[2], : skip.shape[3]]))
        return F.pixel_shuffle(self.head(features), 2)[..., : images.shape[2], : images.shape[3]]


class _Convolution(nn.Module):
    def __init__(self, in_width: int, width: int, kernel_size: int = 3, stride: int = 1, relu: bool = True) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(in_width, width, kernel_size, stride, kernel_size // 2, bias=False)
        self.norm = nn.BatchNorm2d(width)
        self.relu = relu

    def forward(self, features: Tensor) -> Tensor:
        features = self.norm(self.convolution(features))
        return features.relu_() if self.relu else features


class _ResidualBlock(nn.Module):
    def __init__(self, in_width: int, width: int, stride: int = 1) -> None:
        super().__init__()
        self.first, self.second = _Convolution(in_width, width, stride=stride), _Convolution(width, width, relu=False)
        self.shortcut = _Convolution(in_width, width, 1, stride, relu=False) if stride > 1 else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        return self.second(self.first(features)).add_(self.shortcut(features)).relu_()


def read_network(path: Path) -> BeltNetwork:
    """Return the trainable network with the weights of the safetensors file `path`, on the CPU."""
    network = BeltNetwork()
    try:
        network.load_state_dict(load_file(path))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise ModelError(f"{path} is missing, is damaged, or does not hold weights of the belt network.") from error
    return network


def write_network(network: BeltNetwork, path: Path) -> None:
    """Write the weights to `path` as safetensors, in half precision, which halves the file and changes no score."""
    weights = {
        name: (value.half() if value.ndim > 1 else value).cpu().contiguous()
        for name, value in network.state_dict().items()
    }
    save_file(weights, path)


def load_network(path: Path = DEFAULT_WEIGHTS) -> BeltNetwork:
    """Return the network prepared for `predict_maps` on the chosen device. It is read once per process."""
    return _load_network(path, device.get_device())


@cache
def _load_network(path: Path, target_device: torch.device) -> BeltNetwork:
    device.limit_heap_growth()
    network = read_network(path).eval().requires_grad_(False)
    for layer in [module for module in network.modules() if isinstance(module, _Convolution)]:
        layer.convolution, layer.norm = nn.utils.fuse_conv_bn_eval(layer.convolution, layer.norm), nn.Identity()
    return network.to(target_device, memory_format=torch.channels_last)


def predict_maps(network: BeltNetwork, images: NDArray[np.uint8]) -> list[Maps]:
    """Return the maps of each RGB image in `images`, of shape (count, height, width, 3)."""
    target_device = network.head.weight.device

    def predict_batch(batch: NDArray[np.uint8]) -> list[Maps]:
        with device.enter_inference_mode():
            inputs = torch.tensor(batch, device=target_device).permute(0, 3, 1, 2) / 255
            return list(network(inputs).float().contiguous().sigmoid_().cpu().numpy())

    batch_pixels = _GPU_BATCH_PIXELS if target_device.type == "cuda" else _CPU_BATCH_PIXELS
    batch_size = max(1, batch_pixels // (images.shape[1] * images.shape[2]))
    return list(device.map_batches(images, predict_batch, batch_size))  # type: ignore[arg-type]
