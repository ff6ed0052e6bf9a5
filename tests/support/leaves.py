"""The shapes of drawn plants, and how one leaf is painted."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

_GOLDEN_ANGLE = 2.39996
_STALK_COLOUR = (150, 178, 120)


@dataclass(frozen=True)
class Leaf:
    angle: float
    length: float  # pixels from the plant's centre to the tip
    width: float  # pixels
    stalk: float  # the share of the length that has no blade
    bend: float


def create_rosette(radius: float, leaf_width: float, rng: np.random.Generator) -> list[Leaf]:
    """Oldest leaf first. `leaf_width` is a share of a leaf's length."""
    count, turn = rng.integers(9, 14), rng.uniform(0, 2 * np.pi)
    leaves = []
    for index, age in enumerate(np.linspace(1, 0.2, count) ** 0.7):
        length = radius * age * rng.uniform(0.88, 1.05)
        angle = turn + index * _GOLDEN_ANGLE + rng.normal(0, 0.1)
        leaves.append(Leaf(angle, length, leaf_width * length / age**0.3, 0.42 * age, rng.normal(0, 0.08)))
    return leaves


def create_tuft(radius: float, rng: np.random.Generator) -> list[Leaf]:
    count = rng.integers(6, 10)
    angles = rng.permutation(np.arange(count) * 2 * np.pi / count + rng.normal(0, 0.25, count))
    lengths = radius * rng.uniform(0.65, 1.05, count)
    return [
        Leaf(angle, length, radius * rng.uniform(0.13, 0.2), -0.25, rng.normal(0, 0.2))
        for angle, length in zip(angles, lengths, strict=True)
    ]


def create_texture(shape: tuple[int, ...], grain: float, rng: np.random.Generator) -> NDArray[np.float32]:
    """Smooth noise of about unit deviation, with features `grain` pixels wide."""
    cells = rng.standard_normal((int(shape[0] / grain) + 2, int(shape[1] / grain) + 2), np.float32)
    return cv2.resize(cells, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def paint_leaf(
    canvas: NDArray[np.float32],
    owners: NDArray[np.int32],
    owner: int,
    centre_xy: NDArray[np.float64],
    leaf: Leaf,
    colour: NDArray[np.float64],
    rng: np.random.Generator,
) -> None:
    """Paints the leaf and its shadow on `canvas`, and writes `owner` on its pixels in `owners`."""
    cos, sin = np.float32([np.cos(leaf.angle), np.sin(leaf.angle)])
    ends = np.array([centre_xy, centre_xy + leaf.length * np.array([cos, sin])])
    margin = leaf.width / 2 + leaf.length * (abs(leaf.bend) + 0.1) + 4
    left, top = (ends.min(0) - margin).astype(int).clip(0)
    right, bottom = np.minimum((ends.max(0) + margin).astype(int), owners.shape[::-1])
    if left >= right or top >= bottom:
        return
    ys, xs = (np.mgrid[top:bottom, left:right] + 0.5 - centre_xy[::-1, None, None]).astype(np.float32)
    along = (xs * cos + ys * sin) / leaf.length
    across = ys * cos - xs * sin - leaf.bend * leaf.length * along**2

    on_blade = ((along - leaf.stalk) / (1 - leaf.stalk)).clip(0, 1)
    blade = leaf.width / 2 * (4 * on_blade * (1 - on_blade)) ** 0.6
    stalk = max(1, leaf.width * 0.055) * (along < 0.7)
    inside = (np.abs(across) < np.maximum(blade, stalk)) & (along > -0.03)

    vein = np.exp(-((across / max(0.6, leaf.width * 0.03)) ** 2)) * (1 - on_blade)
    light = rng.uniform(0.9, 1.08) + rng.normal(0, 0.1) * across / leaf.width - 0.1 * (across / (blade + 1)) ** 2
    light = light.clip(0.6) + 0.025 * create_texture(inside.shape, max(2, leaf.width / 5), rng)
    paleness = np.maximum(0.4 * vein, 0.6 * (blade < stalk))[..., None]
    offset = max(1, round(leaf.width * 0.08))
    shadow = np.roll(cv2.blur(inside.astype(np.float32), (3 * offset, 3 * offset)), offset, (0, 1))

    window = np.s_[top:bottom, left:right]
    canvas[window] *= 1 - 0.35 * shadow[..., None]
    canvas[window][inside] = (light[..., None] * (colour + paleness * (_STALK_COLOUR - colour)))[inside]
    owners[window][inside] = owner
