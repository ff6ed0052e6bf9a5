"""The training loop. It takes scenes from any function, so it serves composed scenes and a lab's own photos alike."""

import math
import multiprocessing
import os
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F
from torch.utils.data import DataLoader, Dataset

from labeling.errors import ModelError
from labeling.models import device, hub
from labeling.models.belt_maps import Channel
from labeling.models.belt_network import BeltNetwork
from labeling.progress import Progress, ignore_progress
from labeling.training.optimizer import Optimizer
from labeling.training.scenes import Scene
from labeling.training.targets import WEIGHT_STEP, Layer, encode_sample

_PRETRAINED_ENCODER = "timm/resnet18.a1_in1k"
# Batch normalisation cancels this factor. It brings those weights near the size of the new ones, so both can move.
_PRETRAINED_WEIGHT_SCALE = 0.25
_WARMUP_FRACTION = 0.03  # of the steps
_REPLAY_STEPS = 400  # a scene is sampled for this many steps after it is composed
_REPORT_COUNT, _CHECKPOINT_COUNT = 100, 10  # per run
# The recipe also runs on small crops. In this cycle of steps, each scene is cut into so many crops a side.
_CROP_COUNTS = (1, 1, 1, 2, 1, 1, 1)


@dataclass(frozen=True)
class TrainingSettings:
    step_count: int
    batch_size: int  # scenes per step
    new_scenes_per_step: int  # composing is slower than training, so the rest of a batch is replayed
    learning_rate: float
    seed: int


def create_network() -> BeltNetwork:
    """Return a new network whose encoder has ImageNet weights. From random ones it needs many times the steps."""
    network, pretrained = BeltNetwork(), load_file(hub.fetch_model(_PRETRAINED_ENCODER) / hub.WEIGHTS)
    blocks = {"1.1": "layer1.0", "2": "layer2.0", "3.0": "layer3.0", "3.1": "layer3.1"}
    parts = {"first": ("conv1", "bn1"), "second": ("conv2", "bn2"), "shortcut": ("downsample.0", "downsample.1")}
    sources = {"0": ("conv1", "bn1")} | {
        f"{block}.{part}": (f"{layer}.{convolution}", f"{layer}.{norm}")
        for block, layer in blocks.items()
        for part, (convolution, norm) in parts.items()
        if f"{layer}.{convolution}.weight" in pretrained
    }
    for name, prefixes in sources.items():
        for module, prefix in zip(network.stages.get_submodule(name).children(), prefixes, strict=True):
            module.load_state_dict({key: pretrained[f"{prefix}.{key}"] for key in module.state_dict()})
        network.stages.get_submodule(name).convolution.weight.data *= _PRETRAINED_WEIGHT_SCALE
    return network


def train_network(
    network: BeltNetwork,
    get_scene: Callable[[int], Scene],
    settings: TrainingSettings,
    checkpoint_path: Path | None = None,
    worker_count: int = 0,
    progress: Progress = ignore_progress,
) -> None:
    """Train `network` in place on `get_scene(0)`, `get_scene(1)` and so on, which are square and of one size.

    If `checkpoint_path` exists, the run resumes from it and sees the batches that it would have seen uninterrupted.
    `worker_count` processes compose the scenes; with 0 this process does.
    """
    target_device = device.get_device()
    network.to(target_device, memory_format=torch.channels_last).train()
    is_hidden = {weight: weight.ndim > 1 and weight is not network.head.weight for weight in network.parameters()}
    optimizer = Optimizer(*([weight for weight in is_hidden if is_hidden[weight] == value] for value in (True, False)))
    first_step = _read_checkpoint(checkpoint_path, network, optimizer, settings) if checkpoint_path else 0
    losses = []
    batches = _iterate_batches(get_scene, settings, first_step, worker_count)
    with torch.backends.cudnn.flags(enabled=True, benchmark=True):
        for step, (images, targets) in enumerate(batches, first_step + 1):
            warmup = min(1, step / math.ceil(_WARMUP_FRACTION * settings.step_count))
            decay = min(1, 1.5 * (1 - (step - 1) / settings.step_count))
            with torch.autocast(target_device.type, torch.bfloat16, enabled=device.get_precision() == "bf16"):
                outputs = network(images)
            loss = compute_loss(outputs.float().contiguous(), targets)
            network.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimizer.step(settings.learning_rate * warmup * decay)
            losses.append(loss.detach())
            if checkpoint_path and step % math.ceil(settings.step_count / _CHECKPOINT_COUNT) == 0:
                _write_checkpoint(checkpoint_path, network, optimizer, settings, step)
            if step % math.ceil(settings.step_count / _REPORT_COUNT) == 0:
                progress(step / settings.step_count, f"Training: loss {torch.stack(losses).mean().item():.4f}")
                losses.clear()


def compute_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    """Return the scalar loss of the network's `outputs` against the 8-bit layers `targets` of `encode_sample`."""
    body, extent, depth, contact = (targets[:, Layer.BODY : Layer.CONTACT + 1] / 255).unbind(1)
    predicted = outputs.unbind(1)
    cross_entropy = F.binary_cross_entropy_with_logits
    depth_error = (predicted[Channel.DEPTH].sigmoid() - depth).abs()
    # The factors bring the terms to about one magnitude: contacts are rare.
    per_pixel = (
        cross_entropy(predicted[Channel.BODY], body, reduction="none")
        + cross_entropy(predicted[Channel.OBJECT], extent, reduction="none")
        + cross_entropy(predicted[Channel.DEPTH], depth, reduction="none")
        + depth_error
        + 3 * cross_entropy(predicted[Channel.CONTACT], contact, reduction="none")
        + 0.2 * cross_entropy(predicted[Channel.ERROR], depth_error.detach(), reduction="none")
    )
    return (per_pixel * targets[:, Layer.WEIGHT]).mean() * WEIGHT_STEP


class _Samples(Dataset):
    def __init__(self, get_scene: Callable[[int], Scene]) -> None:
        self.get_scene = get_scene

    def __getitem__(self, index: int) -> NDArray[np.uint8]:
        return encode_sample(self.get_scene(index))


def _iterate_batches(
    get_scene: Callable[[int], Scene], settings: TrainingSettings, first_step: int, worker_count: int
) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield the images and targets of each step from `first_step`, sampled from the most recent scenes."""
    chunk_size, target_device = settings.new_scenes_per_step, device.get_device()
    lead = math.ceil(settings.batch_size / chunk_size)  # chunks that are composed before the first step
    capacity = min(_REPLAY_STEPS, settings.step_count) + lead
    chunk_indexes = range(max(0, first_step + lead - capacity), settings.step_count + lead)
    # OpenCV deadlocks in a child that was forked after its threads started. A fork server has none.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    loader = DataLoader(
        _Samples(get_scene),
        batch_sampler=[range(index * chunk_size, (index + 1) * chunk_size) for index in chunk_indexes],
        num_workers=worker_count,
        multiprocessing_context=context if worker_count else None,
        worker_init_fn=_initialize_worker,
        prefetch_factor=6 if worker_count else None,
        pin_memory=target_device.type == "cuda",
    )
    buffer, generator = None, torch.Generator(target_device)
    for chunk_index, chunk in zip(chunk_indexes, loader, strict=True):
        if buffer is None:
            buffer = torch.empty((capacity, *chunk.shape), dtype=chunk.dtype, device=target_device)
        buffer[chunk_index % capacity].copy_(chunk, non_blocking=True)
        if (step := chunk_index - lead) >= first_step:
            generator.manual_seed(settings.seed * 2**32 + step)
            scene_count = min(chunk_index + 1, capacity) * chunk_size
            rows = torch.randint(scene_count, (settings.batch_size,), generator=generator, device=target_device)
            samples = _reorient_samples(buffer.flatten(0, 1)[rows], step)
            images = _jitter_colors(samples[:, :3] / 255, generator)
            yield images.contiguous(memory_format=torch.channels_last), samples


def _initialize_worker(_: int) -> None:
    cv2.setNumThreads(1)
    os.nice(5)  # the training process must not wait for a core


def _reorient_samples(samples: Tensor, step: int) -> Tensor:
    """Return `samples` rotated or mirrored, and cut into crops if `step` says so."""
    samples = (samples.transpose(2, 3) if step & 4 else samples).rot90(step & 3, (2, 3))
    count, (_, layer_count, side, _) = _CROP_COUNTS[step % len(_CROP_COUNTS)], samples.shape
    grid = samples.reshape(-1, layer_count, count, side // count, count, side // count)
    return grid.permute(0, 2, 4, 1, 3, 5).reshape(-1, layer_count, side // count, side // count)


def _jitter_colors(images: Tensor, generator: torch.Generator) -> Tensor:
    """Return `images` with a random white balance, saturation, gamma and noise, and some with swapped channels."""

    def sample_normal(*shape: int) -> Tensor:
        return torch.randn((len(images), *shape), generator=generator, device=images.device)

    images = torch.where(sample_normal(1, 1, 1) > 1, images.roll(1, 1), images)
    images = torch.where(sample_normal(1, 1, 1) > 1, images.flip(1), images)
    images = torch.lerp(images.mean(1, keepdim=True), images, 1 + 0.2 * sample_normal(1, 1, 1))
    images = (images * (0.07 * sample_normal(3, 1, 1) + 0.1 * sample_normal(1, 1, 1)).exp()).clamp(0, 1)
    images = images ** (0.18 * sample_normal(1, 1, 1)).exp()
    return (images + 0.008 * sample_normal(1, 1, 1) * sample_normal(*images.shape[1:])).clamp(0, 1)


def _write_checkpoint(
    path: Path, network: BeltNetwork, optimizer: Optimizer, settings: TrainingSettings, step: int
) -> None:
    state = {"network": network.state_dict(), "optimizer": optimizer.state_dict(), "settings": asdict(settings)}
    temporary_path = path.with_name(f"{path.name}.tmp")
    torch.save(state | {"step": step}, temporary_path)
    temporary_path.replace(path)


def _read_checkpoint(path: Path, network: BeltNetwork, optimizer: Optimizer, settings: TrainingSettings) -> int:
    """Restore `network` and `optimizer` from `path`, if it exists. Return the number of steps already done."""
    if not path.exists():
        return 0
    try:
        state = torch.load(path, map_location=device.get_device(), weights_only=True)
    except Exception as error:  # a damaged pickle can raise anything
        raise ModelError(f"The checkpoint {path} is damaged. Delete it to start again.") from error
    if state["settings"] != asdict(settings):
        raise ModelError(f"The checkpoint {path} is of a run with other settings: {state['settings']}.")
    network.load_state_dict(state["network"])
    optimizer.load_state_dict(state["optimizer"])
    return state["step"]
