"""Class colours that contrast with a blue belt and with each other."""

from collections.abc import Collection
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

# Light and warm colours first. They also differ in lightness, for colour-blind users.
FIRST_COLOURS = ["#f0e442", "#ff6e3a", "#3ddc97", "#ff9de2", "#7fdbff", "#e69f00", "#b388ff", "#c5e1a5", "#e8336d"]
PALETTE_SIZE = 300
_RESERVED = ["#0e2069", "#2850c8", "#ffffff", "#ff33ff"]  # belts; selected and unnamed objects
_MIN_LIGHTNESS = 45


def choose_unused_colour(used_colours: Collection[str]) -> str:
    """Return the first palette colour that is not in `used_colours`. Colours repeat once all are used."""
    used = set(used_colours)
    return next(
        (colour for colour in build_palette() if colour not in used), build_palette()[len(used_colours) % PALETTE_SIZE]
    )


@cache
def build_palette() -> list[str]:
    """Return `PALETTE_SIZE` hex colours, chosen by farthest-point sampling in CIELAB."""
    steps = [f"{step:02x}" for step in range(0, 256, 17)]
    candidates = [f"#{red}{green}{blue}" for red in steps for green in steps for blue in steps]
    points = to_lab(candidates)
    distances = np.linalg.norm(points[:, None] - to_lab(FIRST_COLOURS + _RESERVED), axis=2).min(axis=1)
    distances[points[:, 0] < _MIN_LIGHTNESS] = 0
    colours = list(FIRST_COLOURS)
    while len(colours) < PALETTE_SIZE:
        farthest = int(distances.argmax())
        colours.append(candidates[farthest])
        distances = np.minimum(distances, np.linalg.norm(points - points[farthest], axis=1))
    return colours


def to_lab(colours: list[str]) -> NDArray[np.float32]:
    """Return the (N, 3) CIELAB values of N hex `colours`."""
    rgb = np.array([list(bytes.fromhex(colour[1:])) for colour in colours], np.float32) / 255
    return cv2.cvtColor(rgb[None], cv2.COLOR_RGB2Lab)[0]
