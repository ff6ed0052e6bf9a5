"""The random values, colours and textures that scenes are built from."""

import colorsys
import math

import cv2
import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.float32]  # (height, width), or (height, width, channels)

_FRACTION_BITS = 4  # OpenCV draws with fixed-point coordinates


class Sampler:
    def __init__(self, *seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def flip_coin(self, probability: float = 0.5) -> bool:
        return self.rng.random() < probability

    def uniform(self, low: float = 0, high: float = 1) -> float:
        return low + (high - low) * self.rng.random()

    def log_uniform(self, low: float, high: float) -> float:
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def integer(self, low: int, high: int) -> int:
        """Return an integer from `low` to `high`, both included."""
        return int(self.rng.integers(low, high + 1))

    def choose_weighted(self, **weights: float) -> str:
        """Return the name of one keyword, with a probability in proportion to its value."""
        bounds = np.cumsum(list(weights.values()))
        return list(weights)[int(np.searchsorted(bounds, self.uniform(0, bounds[-1])))]

    def sample_direction(self) -> NDArray[np.float64]:
        angle = self.uniform(0, math.tau)
        return np.array([math.cos(angle), math.sin(angle)])

    def sample_seed_color(self) -> Field:
        """Return RGB in 0 to 1. Most seeds are tan, brown, black or white."""
        hue = self.uniform(0, 0.16)
        match self.choose_weighted(tan=3, brown=2, black=2, white=2, any=1.5):
            case "tan":
                return _to_rgb(hue, self.uniform(0.2, 0.8), self.uniform(0.5, 1))
            case "brown":
                return _to_rgb(hue, self.uniform(0.2, 0.9), self.uniform(0.15, 0.55))
            case "black":
                return _to_rgb(self.uniform(), self.uniform(0, 0.35), self.uniform(0.02, 0.25))
            case "white":
                return _to_rgb(self.uniform(), self.uniform(0, 0.2), self.uniform(0.55, 1))
        return _to_rgb(self.uniform(), self.uniform(0, 1), self.uniform(0.1, 1))

    def sample_background_color(self) -> Field:
        """Return RGB in 0 to 1: a blue belt, paper, dark cloth, steel, wood, or any other."""
        match self.choose_weighted(blue=3, white=2, black=2, gray=1.5, wood=1.2, any=1.5):
            case "blue":
                return _to_rgb(self.uniform(0.52, 0.68), self.uniform(0.2, 1), self.uniform(0.25, 1))
            case "white":
                return _to_rgb(self.uniform(), self.uniform(0, 0.15), self.uniform(0.7, 1))
            case "black":
                return _to_rgb(self.uniform(), self.uniform(0, 0.35), self.uniform(0.02, 0.3))
            case "gray":
                return _to_rgb(self.uniform(), self.uniform(0, 0.15), self.uniform(0.2, 0.7))
            case "wood":
                return _to_rgb(self.uniform(0, 0.13), self.uniform(0.3, 0.9), self.uniform(0.2, 0.9))
        return _to_rgb(self.uniform(), self.uniform(0, 1), self.uniform(0.1, 1))

    def sample_noise(self, shape: tuple[int, ...], wavelength: float, elongation: float = 1) -> Field:
        """Return smooth noise of about unit variance. Features are `wavelength` pixels, times `elongation` in x."""
        rows, columns = (round(shape[0] / wavelength) + 1, round(shape[1] / (wavelength * elongation)) + 1)
        grid = self.rng.standard_normal((rows, columns), np.float32)
        return cv2.resize(grid, shape[1::-1], interpolation=cv2.INTER_CUBIC)

    def sample_curve(
        self, start: NDArray[np.float64], angle: float, length: float, curvature: float, point_count: int = 8
    ) -> NDArray[np.float64]:
        """Return (point_count + 1, 2) points from `start` along `angle`. It turns by about `curvature` radians."""
        turns = self.rng.normal(self.rng.normal(0, 1 / point_count), 1 / point_count**0.5, point_count)
        angles = angle + curvature * np.cumsum(turns)
        steps = np.column_stack([np.cos(angles), np.sin(angles)]) * (length / point_count)
        return start + np.vstack([(0, 0), np.cumsum(steps, axis=0)])


def draw_curves(canvas: NDArray[np.uint8], curves: list[NDArray[np.float64]], thickness: float, value: int) -> None:
    """Draw antialiased polylines, each of (points, 2) pixel coordinates."""
    fixed_point = [(curve * 2**_FRACTION_BITS).astype(np.int32) for curve in curves]
    cv2.polylines(canvas, fixed_point, False, value, max(1, round(thickness)), cv2.LINE_AA, _FRACTION_BITS)


def fill_polygon(canvas: NDArray[np.uint8], points: NDArray[np.float64]) -> None:
    cv2.fillPoly(canvas, [(points * 2**_FRACTION_BITS).astype(np.int32)], 255, shift=_FRACTION_BITS)


def blend_color(image: Field, color: Field, alpha: Field) -> None:
    """Paint `color`, one RGB value or an image, over `image` in place, with the opacity `alpha` of (height, width)."""
    image += (color - image) * expand_channels(alpha)


def expand_channels(field: NDArray[np.float32] | NDArray[np.uint8]) -> Field:
    """Return `field` three times, as (height, width, 3). NumPy broadcasts slowly over a last axis of length 3."""
    return cv2.merge([field.astype(np.float32, copy=False)] * 3)


def blur_field(field: Field, sigma: float) -> Field:
    """Return an approximately Gaussian blur, in a time that does not grow with `sigma` (pixels)."""
    if sigma < 3:
        return cv2.GaussianBlur(field, (0, 0), sigma)
    kernel_size = (2 * round(1.2 * sigma) + 1,) * 2
    return cv2.blur(cv2.blur(field, kernel_size), kernel_size)


def _to_rgb(hue: float, saturation: float, value: float) -> Field:
    return np.array(colorsys.hsv_to_rgb(hue, saturation, value), np.float32)
