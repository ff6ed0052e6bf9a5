"""The bodies of random species: real cut-outs that are stretched and recoloured, and drawn shapes with textures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from labeling.errors import FormatError
from labeling.training.sampling import Field, Sampler, blend_color, blur_field, expand_channels, fill_polygon

Cutout = NDArray[np.uint8]  # (height, width, 4), RGBA, with its long axis along x


@dataclass
class Template:
    """One object before it is placed in a scene, with its long axis along x. Arrays share (height, width)."""

    color: Field  # RGB in 0 to 1, also defined outside the object, so that resampling leaves no fringe
    body: Field  # 1 on the body
    extent: Field  # 1 on the body and its appendages; a tuft counts as solid
    opacity: Field
    relief: Field  # height above the background, in pixels
    is_shaded: bool  # `color` is from a photo, and so has shading of its own


def read_cutouts(directory: Path, stride: int = 1) -> list[list[Cutout]]:
    """Return the cut-outs of each subdirectory of `directory`: every `stride`-th PNG file in the order of names."""
    classes = [sorted(child.glob("*.png"))[::stride] for child in sorted(directory.iterdir()) if child.is_dir()]
    if not any(classes):
        raise FormatError(f"{directory} has no subdirectory with PNG cut-outs.")
    return [[_read_cutout(path) for path in paths] for paths in classes if paths]


def _read_cutout(path: Path) -> Cutout:
    image = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    if image is None or image.dtype != np.uint8 or image.shape[2:] != (4,) or image[..., 3].max() < 128:
        raise FormatError(f"{path} is not an 8-bit PNG file with an object in its alpha channel.")
    return align_cutout(cv2.cvtColor(image, cv2.COLOR_BGRA2RGBA))


def align_cutout(image: NDArray[np.uint8]) -> Cutout:
    """Return the RGBA `image` rotated to its long axis and cropped, with its colours extended beyond its edge."""
    mask = (image[..., 3] > 127).astype(np.uint8)
    center, (width, height), degrees = cv2.minAreaRect(cv2.findNonZero(mask))
    if height > width:
        width, height, degrees = height, width, degrees + 90
    size = round(width) + 5, round(height) + 5
    rotation = cv2.getRotationMatrix2D(center, degrees, 1)
    rotation[:, 2] += (np.array(size) - 1) / 2 - center
    weights = expand_channels(mask)
    weighted = image[..., :3] * weights
    extended = (blur_field(weighted, 2) + 1e-3 * blur_field(weighted, 9)) / (
        blur_field(weights, 2) + 1e-3 * blur_field(weights, 9) + 1e-9
    )
    filled = np.dstack([np.where(weights > 0, image[..., :3], extended.clip(0, 255)), 255 * mask]).astype(np.uint8)
    aligned = cv2.warpAffine(filled, rotation, size, borderMode=cv2.BORDER_REPLICATE)
    aligned[..., 3] = cv2.warpAffine(filled[..., 3], rotation, size)
    return aligned


def render_cutout(traits: Sampler, individual: Sampler, cutouts: Sequence[Cutout], size: float) -> Template:
    """Return one of `cutouts` with about `size`² pixels of area.

    `traits` gives the same values for each individual of a species, and `individual` the variation among them.
    """
    cutout = cutouts[individual.integer(0, len(cutouts) - 1)]
    aspect = cutout.shape[1] / cutout.shape[0]
    stretch = traits.log_uniform(0.55, 2.6) if traits.flip_coin(0.4) and aspect < 3 else 1
    scale = size / math.sqrt(np.count_nonzero(cutout[..., 3] > 127) * stretch)
    width, height = max(3, round(cutout.shape[1] * scale * stretch)), max(3, round(cutout.shape[0] * scale))
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    resized = cv2.resize(cutout, (width, height), interpolation=interpolation).astype(np.float32) / 255
    color, alpha = np.ascontiguousarray(resized[..., :3]), np.ascontiguousarray(resized[..., 3])
    body = ((blur_field(alpha, scale) if scale > 1 else alpha) > 0.5).astype(np.float32)
    if traits.flip_coin(0.55):
        gray = color.mean(axis=2)
        texture = (gray / (gray[body > 0].mean() if body.any() else 1) + 1e-3) ** traits.uniform(0.2, 1.3)
        color = expand_channels(texture) * traits.sample_seed_color()
    return Template(color, body, body, body, _compute_relief(traits, body), is_shaded=True)


def render_drawn_body(traits: Sampler, individual: Sampler, size: float, shape: str | None = None) -> Template:
    """Return a drawn body with about `size`² pixels of area. `shape` is a keyword of `_sample_outline`, or random."""
    shape = shape or traits.choose_weighted(oval=6, round=2.5, long=2.5, angular=1.2, chaff=0.6, straw=1)
    outline = _sample_outline(traits, individual, shape)
    outline *= size / math.sqrt(cv2.contourArea(outline.astype(np.float32)))
    outline -= outline.min(axis=0) - 2
    canvas = np.zeros((np.ptp(outline, axis=0)[::-1] + 5).astype(int), np.uint8)
    fill_polygon(canvas, outline)
    body = canvas.astype(np.float32) / 255
    relief = _compute_relief(traits, body)
    color = _paint_coat(traits, individual, relief, size)
    opacity = body * traits.uniform(0.7, 0.95) if traits.flip_coin(0.1) else body
    return Template(color, body, body, opacity, relief, is_shaded=False)


def _sample_outline(traits: Sampler, individual: Sampler, shape: str) -> NDArray[np.float64]:
    """Return (points, 2) coordinates at any scale."""
    angles = np.linspace(0, math.tau, 96, endpoint=False)
    if shape in ("angular", "chaff"):
        corner_count = individual.integer(3, 6) if shape == "angular" else individual.integer(6, 12)
        corner_angles = (np.arange(corner_count) + individual.rng.uniform(-0.3, 0.3, corner_count)) / corner_count
        radii = individual.rng.uniform(0.8 if shape == "angular" else 0.5, 1, corner_count)
        corners = radii * np.exp(1j * math.tau * corner_angles)
        points = np.interp(angles / math.tau, corner_angles, corners, period=1)
        rounding = traits.integer(1, 14)
        points = np.convolve(np.tile(points, 3), np.ones(rounding) / rounding, "same")[96:192]
        return np.column_stack([points.real * traits.log_uniform(1, 2), points.imag])

    aspect_range = {"round": (1, 1.25), "oval": (1.2, 2.8), "long": (2.5, 6), "straw": (6, 26), "insect": (1.3, 4)}
    aspect = traits.log_uniform(*aspect_range[shape]) * individual.log_uniform(0.85, 1.18)
    x = np.cos(angles)
    # An exponent of 0.5 gives an ellipse, a higher one pointed ends, and a lower one blunt ends.
    end_ranges = {"round": (0.45, 0.55), "straw": (0.05, 0.35)}.get(shape, (0.28, 0.85))
    exponents = np.where(x > 0, traits.uniform(*end_ranges), traits.uniform(*end_ranges))
    y = np.sign(np.sin(angles)) * (1 - x**2) ** exponents
    if traits.flip_coin(0.5):
        y *= 1 + traits.uniform(0, 0.45) * x  # taper
    if shape == "insect":
        for _ in range(traits.integer(0, 2)):  # the waists between head, thorax and abdomen
            y *= 1 - traits.uniform(0.15, 0.75) * np.exp(-(((x - traits.uniform(-0.1, 0.7)) / 0.1) ** 2))
    elif traits.flip_coin(0.12):
        y *= 1 - traits.uniform(0.3, 0.65) / (1 + np.exp((traits.uniform(0.3, 0.7) - x) * 12))  # beak
    if traits.flip_coin(0.3):
        y += traits.uniform(0, 0.9) * individual.uniform(0.3, 1) * x**2  # bend
    if traits.flip_coin(0.08):
        y *= 1 - traits.uniform(0.2, 0.6) * (y < 0) * np.exp(-((x / 0.3) ** 2))  # the notch of a kidney shape
    if traits.flip_coin(0.2) and shape != "insect" and individual.flip_coin(0.6):
        x = np.minimum(x, individual.uniform(-0.3, 0.6) + individual.uniform(-0.3, 0.3) * y / aspect)  # broken
    roughness = traits.log_uniform(0.004, 0.05)
    radial = 1 + sum(
        individual.rng.normal(0, roughness / order**0.5) * np.cos(order * angles + individual.uniform(0, math.tau))
        for order in (2, 3, 4, 5, 7, 11, 17)
    )
    return np.column_stack([x * aspect * radial, y * radial])


def _compute_relief(traits: Sampler, body: Field) -> Field:
    """Return a dome over `body`, in pixels of height."""
    depth = cv2.distanceTransform(np.pad(body > 0.5, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    radius = max(1, float(depth.max())) * traits.uniform(0.5, 1)
    dome = np.sqrt(1 - (1 - np.minimum(depth / radius, 1)) ** 2)
    return blur_field(dome, 0.5 + 0.08 * radius) * (radius * traits.uniform(0.25, 1.1))


def _paint_coat(traits: Sampler, individual: Sampler, relief: Field, size: float) -> Field:
    """Return the RGB of a seed coat, and add its pits and grooves to `relief` in place."""
    shape = relief.shape
    x = np.linspace(-1, 1, shape[1], dtype=np.float32)[None]
    y = np.linspace(-1, 1, shape[0], dtype=np.float32)[:, None]
    dome = relief / (relief.max() + 1e-6)
    base_color = traits.sample_seed_color()
    color = np.empty((*shape, 3), np.float32)
    color[:] = base_color

    def sample_marking_color() -> Field:
        return traits.sample_seed_color() if traits.flip_coin(0.4) else base_color * traits.log_uniform(0.25, 1.8)

    def sample_noise(low: float, high: float, elongation: float = 1) -> Field:
        return individual.sample_noise(shape, max(1.5, size * traits.log_uniform(low, high)), elongation)

    if traits.flip_coin(0.3):  # spots or marbling
        spots = (sample_noise(0.03, 0.3) - traits.uniform(0, 1.5)) * traits.log_uniform(0.5, 6)
        blend_color(color, sample_marking_color(), spots.clip(0, 1))
    if traits.flip_coin(0.25):  # stripes or ribs
        stripes = sample_noise(0.04, 0.2, elongation=15)
        blend_color(color, sample_marking_color(), (stripes * traits.uniform(0.1, 1)).clip(0, 1))
        relief += stripes * dome * (size * traits.uniform(0, 0.02))
    if traits.flip_coin(0.3):  # a germ or a husk at one end
        end = (x - traits.uniform(0.1, 0.85) + traits.uniform(-0.5, 0.5) * y**2) * traits.log_uniform(2, 20)
        blend_color(color, sample_marking_color(), end.clip(0, 1) * traits.uniform(0.3, 1))
    if traits.flip_coin(0.25) and individual.flip_coin(0.7):  # a crease
        crease = np.exp(-(((y - individual.uniform(-0.3, 0.3)) / traits.uniform(0.05, 0.2)) ** 2)) * (1 - x**4)
        blend_color(color, base_color * traits.uniform(0.3, 1), crease * individual.uniform(0.3, 1))
        relief *= 1 - crease * traits.uniform(0, 0.3)
    if traits.flip_coin(0.25) and individual.flip_coin(0.7):  # a hilum, or a chalky centre
        radius_x, radius_y = traits.uniform(0.1, 0.6), traits.uniform(0.1, 0.45)
        distance = np.hypot((x - individual.uniform(-0.4, 0.4)) / radius_x, (y - individual.uniform(-1, 1)) / radius_y)
        blend_color(color, sample_marking_color(), ((1 - distance) * traits.log_uniform(1, 8)).clip(0, 1))
    if traits.flip_coin(0.25):  # a margin of another colour, as a winged or a translucent seed has
        margin = (traits.uniform(0.5, 0.95) - dome) * traits.log_uniform(1.5, 8)
        blend_color(color, sample_marking_color(), margin.clip(0, 1) * traits.uniform(0.3, 1))
    if traits.flip_coin(0.4):  # pits and wrinkles
        relief += sample_noise(0.03, 0.25) * dome * (size * traits.log_uniform(0.002, 0.025))
    shading = sample_noise(0.2, 0.7) * traits.uniform(0, 0.15) + sample_noise(0.02, 0.1) * traits.uniform(0, 0.1)
    return color * expand_channels(1 + shading).clip(0.2)
