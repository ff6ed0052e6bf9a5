"""Draws trays of rosettes and rows of seedlings, with exact masks and with some plants yellowed or stunted."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from labeling.instances import Instance
from labeling.masks import trace_exact
from labeling.photo import Pixels
from tests.support.leaves import Leaf, create_rosette, create_texture, create_tuft, paint_leaf

_GREENS = (104, 178, 72), (74, 136, 60), (122, 170, 70), (70, 142, 84)
_SOILS = (66, 60, 58), (104, 82, 62), (128, 112, 92), (48, 42, 36)
_TRAYS = (100, 118, 130), (34, 36, 40), (150, 84, 58)
_YELLOW = (190, 192, 72)
_STUNTED_SIZE = 0.5


@dataclass(frozen=True)
class Scene:
    pixels: Pixels
    plants: list[Instance]  # what is visible of each
    conditions: list[str]  # of each plant: healthy, yellowed or stunted

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]


def draw_tray(
    seed: int, columns: int = 5, rows: int = 4, cell: int = 360, growth: float = 0.7, unusual: float = 0
) -> Scene:
    """One rosette a pot, and some pots empty. `growth` is a plant's width in pots: from about 1.1, neighbours touch.

    `unusual` is the share of the plants that are yellowed or stunted, half of them each.
    """
    rng = np.random.default_rng(seed)
    canvas = _draw_soil((columns * cell, rows * cell), cell / 70, rng, perlite=True)
    _draw_tray_rims(canvas, cell, rng)
    spots = _create_lattice(columns, rows) * cell + rng.normal(0, cell * 0.06, (columns * rows, 2))
    spots = spots[rng.random(len(spots)) > 0.1]
    conditions = _sample_conditions(len(spots), unusual, rng)
    width = rng.uniform(0.3, 0.5)
    plants = [create_rosette(_sample_radius(growth * cell, condition, rng), width, rng) for condition in conditions]
    return _draw_plants(canvas, spots, plants, conditions, rng)


def draw_rows(
    seed: int, columns: int = 12, rows: int = 6, spacing: int = 130, growth: float = 0.7, unusual: float = 0
) -> Scene:
    """Rows of grass-like seedlings with gaps, `spacing` pixels apart in a row. The rest is as in `draw_tray`."""
    rng = np.random.default_rng(seed)
    step = np.array([spacing, round(spacing * 1.6)])
    canvas = _draw_soil((columns * step[0], rows * step[1]), spacing / 40, rng, perlite=False)
    spots = _create_lattice(columns, rows) * step + rng.normal(0, spacing * 0.07, (columns * rows, 2))
    spots = spots[rng.random(len(spots)) > 0.1]
    conditions = _sample_conditions(len(spots), unusual, rng)
    plants = [create_tuft(_sample_radius(growth * spacing, condition, rng), rng) for condition in conditions]
    return _draw_plants(canvas, spots, plants, conditions, rng)


def _create_lattice(columns: int, rows: int) -> NDArray[np.float64]:
    return np.mgrid[:rows, :columns][::-1].reshape(2, -1).T + 0.5


def _sample_conditions(count: int, unusual: float, rng: np.random.Generator) -> list[str]:
    odd = [("yellowed", "stunted")[index % 2] for index in range(round(count * unusual))]
    return rng.permutation(odd + ["healthy"] * (count - len(odd))).tolist()


def _sample_radius(width: float, condition: str, rng: np.random.Generator) -> float:
    return width / 2 * rng.uniform(0.85, 1.15) * (_STUNTED_SIZE if condition == "stunted" else 1)


def _draw_soil(size: tuple[int, int], grain: float, rng: np.random.Generator, perlite: bool) -> NDArray[np.float32]:
    """With stones or perlite, some of it green with algae."""
    shape = size[1], size[0]
    light = 1 + 0.14 * create_texture(shape, grain, rng) + 0.1 * create_texture(shape, 5 * grain, rng)
    canvas = light[..., None] * np.float32(_SOILS[rng.integers(len(_SOILS))])
    count = int(size[0] * size[1] / grain**2 / (14 if perlite else 90))
    spots = (rng.random((count, 2)) * size).astype(int)
    algae = (create_texture(shape, 40 * grain, rng)[spots[:, 1], spots[:, 0]] - 1).clip(0, 1) * rng.random(count)
    colours = rng.uniform((170, 130, 90), (235, 175, 120), (count, 3)) if perlite else np.full((count, 3), 140.0)
    colours[::3] = (222, 216, 190) if perlite else (164, 150, 122)
    colours += algae[:, None] * ((110, 150, 80) - colours)
    axes = (rng.lognormal(-0.7, 0.4, (count, 2)) * grain).round().astype(int)
    for spot, radii, colour in zip(
        spots.tolist(), axes.tolist(), colours * rng.uniform(0.6, 1, (count, 1)), strict=True
    ):
        cv2.ellipse(canvas, spot, radii, rng.uniform(0, 180), 0, 360, colour.tolist(), -1)
    return canvas


def _draw_tray_rims(canvas: NDArray[np.float32], cell: int, rng: np.random.Generator) -> None:
    across, down = (np.abs(np.arange(side) % cell / cell - 0.5) * 2 for side in canvas.shape[1::-1])
    rim = np.add.outer(down**10, across**10) > 0.88**10
    canvas[rim] = np.outer(1 + 0.03 * create_texture(rim.shape, cell, rng)[rim], _TRAYS[rng.integers(len(_TRAYS))])


def _draw_plants(
    canvas: NDArray[np.float32],
    spots: NDArray[np.float64],
    plants: list[list[Leaf]],
    conditions: list[str],
    rng: np.random.Generator,
) -> Scene:
    owners = np.zeros(canvas.shape[:2], np.int32)
    green = np.array(_GREENS[rng.integers(len(_GREENS))], float)
    for index in rng.permutation(len(plants)).tolist():
        yellowing = rng.uniform(0.5, 0.8) if conditions[index] == "yellowed" else 0
        colour = (green + yellowing * (_YELLOW - green)) * rng.uniform(0.93, 1.07) * rng.uniform(0.98, 1.02, 3)
        for leaf in plants[index]:
            paint_leaf(canvas, owners, index + 1, spots[index], leaf, colour, rng)

    # What a camera adds: uneven light, a soft lens, and noise.
    canvas *= 1 + 0.05 * create_texture(owners.shape, max(owners.shape) / 2, rng)[..., None]
    canvas = cv2.GaussianBlur(canvas, (0, 0), 0.8) + 2.5 * rng.standard_normal(canvas.shape, np.float32)
    visible = [(index, box) for index, box in enumerate(ndimage.find_objects(owners)) if box]
    return Scene(
        canvas.clip(0, 255).astype(np.uint8),
        [Instance(trace_exact(owners[box] == index + 1, (box[1].start, box[0].start))) for index, box in visible],
        [conditions[index] for index, _ in visible],
    )
