"""Renders a synthetic belt photo for demonstrations and screenshots."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from labeling.instances import Instance
from labeling.masks import trace_smooth
from labeling.photo import Pixels

BELT = (24, 52, 128)
GRAIN_LENGTH = 200  # pixels, as on a rig with 30 px per mm
PIXELS_PER_OBJECT = 90_000


@dataclass(frozen=True)
class Species:
    name: str
    frequency: float
    length: float  # in grains of wheat
    width: float  # of its own length
    colour: tuple[int, int, int]
    roundness: float = 2  # of a superellipse: below 2 it has points, above 2 corners
    crease: float = 0
    speckle: float = 0.05


SPECIES = (
    Species("wheat", 0.92, 1, 0.48, (206, 160, 98), roundness=2.2, crease=0.4),
    Species("wild oat", 0.02, 1.5, 0.2, (150, 112, 70), roundness=1.5, crease=0.25),
    Species("vetch", 0.025, 0.55, 0.92, (104, 78, 58), speckle=0.2),
    Species("dock", 0.02, 0.36, 0.6, (158, 74, 44), roundness=1.6),
    Species("straw", 0.015, 2.1, 0.13, (226, 204, 140), roundness=7, crease=0.12),
)


def draw_belt(size: tuple[int, int] = (9000, 7000), seed: int = 0) -> tuple[Pixels, list[Instance]]:
    """Return a synthetic photo of `size` (width, height) and its instances. `seed` seeds the random generator."""
    rng = np.random.default_rng(seed)
    width, height = size
    photo, occupied, instances = _render_background(size, rng), np.zeros((height, width), bool), []
    for species in rng.choice(np.array(SPECIES), width * height // PIXELS_PER_OBJECT, p=[s.frequency for s in SPECIES]):
        depth, colours = _render_seed(species, rng)
        side = len(depth)
        for left, top in rng.integers(0, (max(1, width - side), max(1, height - side)), (50, 2)).tolist():
            window = np.s_[top : top + side, left : left + side]
            if occupied[window].shape == depth.shape and not occupied[window][depth > 0].any():
                _composite_seed(photo[window], occupied[window], depth, colours)
                instances.append(Instance(trace_smooth(depth, (left, top)), species.name))
                break
    return photo, instances


def _render_background(size: tuple[int, int], rng: np.random.Generator) -> Pixels:
    width, height = size
    across = np.sin(np.arange(512) * np.pi / 16) ** 2
    weave = 1 + 0.12 * np.outer(across, across) + 0.025 * rng.standard_normal((512, 512))
    patch = (weave[..., None] * BELT).astype(np.uint8)
    return np.ascontiguousarray(np.tile(patch, (height // 512 + 1, width // 512 + 1, 1))[:height, :width])


def _render_seed(species: Species, rng: np.random.Generator) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return a square's approximate signed distance to the seed's edge, in pixels and positive inside, and
    its colours.
    """
    half_length = GRAIN_LENGTH * species.length * rng.uniform(0.44, 0.56)
    half_width = half_length * species.width * rng.uniform(0.9, 1.1)
    half_side = int(half_length * 1.1) + 24
    ys, xs = np.mgrid[-half_side:half_side, -half_side:half_side].astype(np.float32)
    angle = rng.uniform(0, 2 * np.pi)
    along = (xs * np.cos(angle) + ys * np.sin(angle)) / half_length
    across = (ys * np.cos(angle) - xs * np.sin(angle)) / half_width + rng.uniform(-0.15, 0.15) * along**2
    across *= 1 + 0.14 * along.clip(-1, 1)
    radius = (np.abs(along) ** species.roundness + np.abs(across) ** species.roundness) ** (1 / species.roundness)

    bulge = np.sqrt((1 - radius**2).clip(0))
    light = 0.62 + 0.4 * bulge - 0.1 * ((xs + ys) / half_length).clip(-1, 1)
    light *= 1 - species.crease * rng.integers(2) * np.exp(-((across * half_width / 4) ** 2)) * bulge
    for cells, strength in ((6, 0.04), (half_side // 3, species.speckle)):
        noise = rng.standard_normal((cells, cells), np.float32)
        light *= 1 + strength * cv2.resize(noise, (2 * half_side, 2 * half_side), interpolation=cv2.INTER_CUBIC)
    tint = np.array(species.colour) * rng.uniform(0.9, 1.08) * rng.uniform(0.97, 1.03, 3)
    return ((1 - radius) * half_width).astype(np.float32), (light[..., None] * tint).astype(np.float32)


def _composite_seed(
    pixels: Pixels, occupied: NDArray[np.bool_], depth: NDArray[np.float32], colours: NDArray[np.float32]
) -> None:
    alpha = (depth * 0.7 + 0.5).clip(0, 1)
    shadow = np.roll(cv2.blur(alpha, (17, 17)), (9, 7), (0, 1)) * ~occupied
    background = pixels * (1 - 0.45 * shadow[..., None])
    pixels[:] = (background + (colours - background) * alpha[..., None]).clip(0, 255)
    occupied |= depth > 0
