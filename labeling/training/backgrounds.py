"""What a sample lies on, with all that the network must not take for an object: weave, grain, tags, rims and dust."""

import math
import string

import cv2
import numpy as np
from numpy.typing import NDArray

from labeling.training.sampling import (
    Field,
    Sampler,
    blend_color,
    blur_field,
    draw_curves,
    expand_channels,
    fill_polygon,
)

MAX_DUST_LENGTH = 6  # scene pixels, before the scene is halved: anything longer may be a seed


def render_background(sampler: Sampler, side: int, object_size: float) -> Field:
    """Return an RGB image of `side` × `side` pixels, for objects of about `object_size`² pixels."""
    image = _render_surface(sampler, side)
    if sampler.flip_coin(0.3):
        for _ in range(sampler.integer(1, 2)):
            _add_sheet(sampler, image, object_size)
    if sampler.flip_coin(0.12):
        _add_rims(sampler, image)
    if sampler.flip_coin(0.2):
        _add_stains(sampler, image)
    if sampler.flip_coin(0.3):
        _add_lint(sampler, image, object_size)
    if sampler.flip_coin(0.55):
        _add_dust(sampler, image)
    if sampler.flip_coin(0.25):
        _add_glare(sampler, image)
    return image


def _render_surface(sampler: Sampler, side: int) -> Field:
    shape = side, side
    shade = np.ones(shape, np.float32)
    match sampler.choose_weighted(plain=4, weave=3, cloth=2, wood=2.5, grid=0.5, speckle=1):
        case "weave":
            frequency = math.tau / sampler.log_uniform(4, 60)
            direction = sampler.sample_direction()
            warp, weft = (np.cos(frequency * axis) for axis in _rotate_axes(side, direction, sampler.uniform(0.5, 1.5)))
            pattern = [np.maximum(warp, weft), np.minimum(warp, weft), warp * weft, warp][sampler.integer(0, 3)]
            pattern = np.maximum(pattern, sampler.uniform(-1, 0.8))
            shade += (pattern - pattern.mean()) / (np.ptp(pattern) + 1e-3) * sampler.uniform(-0.45, 0.45)
        case "cloth":
            shade += sampler.sample_noise(shape, sampler.log_uniform(1.5, 7)) * sampler.log_uniform(0.03, 0.3)
        case "wood":
            shade += _render_wood_grain(sampler, side)
        case "grid":
            period = sampler.log_uniform(6, 50)
            along, across = _rotate_axes(side, sampler.sample_direction())
            lines = np.minimum(along % period, across % period) < sampler.uniform(1, 2.5)
            shade -= lines * np.float32(sampler.uniform(0.1, 0.6))
        case "speckle":
            specks = sampler.sample_noise(shape, sampler.uniform(1.5, 4)) - sampler.uniform(0.8, 2)
            shade += specks.clip(0, 1) * sampler.uniform(-0.8, 1.5)
    for _ in range(2):
        shade += sampler.sample_noise(shape, sampler.log_uniform(6, 200)) * sampler.log_uniform(0.005, 0.08)
    image = expand_channels(shade.clip(0.05)) * sampler.sample_background_color()
    if sampler.flip_coin(0.25):
        tint = sampler.sample_noise(shape, sampler.log_uniform(80, 400)) * sampler.uniform(0.05, 0.3)
        blend_color(image, sampler.sample_background_color(), tint.clip(0, 1))
    return image


def _render_wood_grain(sampler: Sampler, side: int) -> Field:
    """Return the relative brightness of wood or brushed steel: long streaks and short pores, at a random angle."""
    shape = (math.ceil(1.45 * side),) * 2
    grain = sampler.sample_noise(shape, sampler.log_uniform(5, 50), sampler.log_uniform(5, 30))
    grain *= sampler.uniform(0.02, 0.2)
    fibers = sampler.sample_noise(shape, sampler.log_uniform(1.5, 6), sampler.log_uniform(3, 14))
    grain += fibers * sampler.uniform(0, 0.15) - (fibers - sampler.uniform(0.5, 1.6)).clip(0, 1) * sampler.uniform(
        0, 0.9
    )
    rotation = cv2.getRotationMatrix2D((shape[0] / 2,) * 2, sampler.uniform(0, 180), 1)
    rotation[:, 2] -= (shape[0] - side) / 2
    return cv2.warpAffine(grain, rotation, (side, side))


def _rotate_axes(side: int, direction: NDArray[np.float64], aspect: float = 1) -> tuple[Field, Field]:
    """Return each pixel's coordinate along `direction`, and across it times `aspect`."""
    x = np.arange(side, dtype=np.float32)[None]
    cos, sin = direction.tolist()
    return x * cos + x.T * sin, (x.T * cos - x * sin) * aspect


def _add_sheet(sampler: Sampler, image: Field, object_size: float) -> None:
    """Add a tag, a ruler, a colour card, a finger or the surroundings of a dish."""
    side = len(image)
    canvas = np.zeros((side, side), np.uint8)
    center, along = sampler.rng.uniform(0, side, 2), sampler.sample_direction()
    if sampler.flip_coin():
        along = np.array([1.0, 0.0])
    axes = np.array([along, along[::-1] * (-1, 1)])
    half_sides = np.array([sampler.log_uniform(4, 25), sampler.log_uniform(2, 10)]) * max(object_size, 15)
    sheet = _render_surface(sampler, side) if sampler.flip_coin(0.4) else image * 0 + sampler.sample_seed_color()
    softness = sampler.log_uniform(0.5, 2)
    match sampler.choose_weighted(tag=4, dish=1.5, finger=0.7, card=0.7):
        case "dish":
            radius = side * sampler.log_uniform(0.45, 2)
            canvas[:] = 255
            dish_center = side / 2 + along * max(0, radius - side * sampler.uniform(0.1, 0.5))
            cv2.circle(canvas, dish_center.astype(int).tolist(), round(radius), 0, cv2.FILLED)
        case "finger":
            thickness = min(side / 2, half_sides[1] * 1.5)
            draw_curves(canvas, [np.array([center, center + along * 2 * side])], thickness, 255)
            sheet = (
                expand_channels(blur_field(canvas.astype(np.float32) / 255, thickness / 5))
                * sampler.sample_seed_color()
            )
            softness = sampler.log_uniform(1, 8)
        case kind:
            fill_polygon(canvas, center + (np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * half_sides) @ axes)
            if kind == "card":
                _paint_color_patches(sampler, sheet, along, object_size * sampler.log_uniform(0.6, 2))
            elif sampler.flip_coin(0.8):
                _add_writing(sampler, sheet, object_size)
    alpha = blur_field(canvas.astype(np.float32) / 255, softness)
    if sampler.flip_coin():
        image *= expand_channels(1 - sampler.uniform(0, 0.6) * blur_field(alpha, sampler.uniform(2, 10)))
    blend_color(image, sheet, alpha)


def _paint_color_patches(sampler: Sampler, sheet: Field, direction: NDArray[np.float64], period: float) -> None:
    column, row = (axis / max(period, 8) for axis in _rotate_axes(len(sheet), direction))
    palette = sampler.rng.random((7, 7, 3), np.float32)
    sheet[:] = palette[np.floor(row).astype(int) % 7, np.floor(column).astype(int) % 7]
    sheet[np.minimum(row % 1, column % 1) < sampler.uniform(0.08, 0.25)] = sampler.uniform(0.02, 0.2)


def _add_writing(sampler: Sampler, sheet: Field, object_size: float) -> None:
    """Add print, pen strokes and a ruler's ticks."""
    side = len(sheet)
    ink = np.zeros((side, side), np.uint8)
    letter_height = max(8, object_size * sampler.log_uniform(0.4, 2.5))
    thickness = min(letter_height * sampler.uniform(0.03, 0.1), 0.15 * object_size)
    for _ in range(sampler.integer(3, 14)):
        start = sampler.rng.uniform(0, side, 2)
        if sampler.flip_coin():
            text = "".join(sampler.rng.choice(list(string.digits * 3 + string.ascii_letters), sampler.integer(1, 8)))
            cv2.putText(ink, text, start.astype(int).tolist(), cv2.FONT_HERSHEY_SIMPLEX, letter_height / 25, 255)
        else:
            starts = [start + np.array([0.7 * letter_height * index, 0]) for index in range(sampler.integer(1, 6))]
            strokes = [sampler.sample_curve(at, sampler.uniform(0, 7), 2 * letter_height, 3, 14) for at in starts]
            draw_curves(ink, strokes, thickness, 255)
    if sampler.flip_coin(0.3):
        top, period = sampler.uniform(0, side), sampler.log_uniform(5, 30)
        positions = enumerate(np.arange(0, side, period))
        ticks = [np.array([(x, top), (x, top + period * (2 if index % 5 else 4))]) for index, x in positions]
        draw_curves(ink, ticks, period / 6, 255)
    ink = np.rot90(ink, sampler.integer(0, 3))
    ink_color = sampler.sample_background_color() * sampler.uniform(0, 0.6)
    blend_color(sheet, ink_color, ink.astype(np.float32) * (sampler.uniform(0.3, 1) / 255))


def _add_rims(sampler: Sampler, image: Field) -> None:
    """Add the concentric ridges and reflections of a metal dish."""
    side = len(image)
    center = side / 2 + sampler.sample_direction() * side * sampler.log_uniform(0.3, 3)
    x = np.arange(side, dtype=np.float32)[None]
    dx, dy = x - np.float32(center[0]), x.T - np.float32(center[1])
    radius, angle = np.hypot(dx, dy), np.arctan2(dy, dx)
    reflections = sampler.sample_noise((side, side), sampler.log_uniform(3, 25), sampler.log_uniform(1, 30))
    reflections = np.tanh(reflections * sampler.log_uniform(0.5, 4)) * sampler.uniform(0.1, 0.5)
    band = (sampler.sample_noise((side, side), sampler.uniform(40, 200), 50) * 6).clip(0, 1)
    pattern = cv2.remap(reflections * band, angle * radius.mean(), radius, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
    image *= expand_channels(1 + pattern)


def _add_stains(sampler: Sampler, image: Field) -> None:
    """Add soft or ragged marks, which have neither an outline nor a shadow."""
    shape = image.shape[:2]
    stains = sampler.sample_noise(shape, sampler.log_uniform(15, 120)) - sampler.uniform(0.8, 2)
    stains += sampler.sample_noise(shape, sampler.uniform(2, 8)) * sampler.uniform(0, 0.5) * (stains > -0.5)
    blend_color(
        image, sampler.sample_seed_color(), (stains * sampler.uniform(0.3, 1)).clip(0, sampler.uniform(0.15, 0.6))
    )


def _add_lint(sampler: Sampler, image: Field, object_size: float) -> None:
    """Add fibres and scratches."""
    canvas = np.zeros(image.shape[:2], np.uint8)
    for _ in range(round(sampler.log_uniform(1, 40))):
        length, curvature = sampler.log_uniform(10, 250), sampler.log_uniform(0.2, 3)
        curve = sampler.sample_curve(
            sampler.rng.uniform(0, len(image), 2), sampler.uniform(0, 7), length, curvature, 12
        )
        draw_curves(canvas, [curve], min(2, sampler.uniform(0, 0.035) * object_size), sampler.integer(30, 190))
    color = np.float32([sampler.uniform(0.6, 1) if sampler.flip_coin(0.7) else sampler.uniform(0, 0.2)] * 3)
    blend_color(image, color, canvas.astype(np.float32) / 255)


def _add_dust(sampler: Sampler, image: Field) -> None:
    canvas = np.zeros(image.shape[:2], np.uint8)
    max_length = sampler.uniform(2, MAX_DUST_LENGTH)
    for _ in range(round(sampler.log_uniform(3, 300))):
        length = sampler.uniform(1, max_length)
        ellipse = sampler.rng.uniform(0, len(image), 2).tolist(), (length, length * sampler.uniform(0.2, 0.8))
        cv2.ellipse(canvas, (*ellipse, sampler.uniform(0, 180)), sampler.integer(50, 255), cv2.FILLED)
    color = np.float32([sampler.uniform(0.4, 1)] * 3) if sampler.flip_coin(0.7) else sampler.sample_seed_color()
    blend_color(image, color, blur_field(canvas.astype(np.float32) / 255, 0.6))


def _add_glare(sampler: Sampler, image: Field) -> None:
    """Add a lamp's reflection, which brings out the surface's texture and may saturate."""
    side = len(image)
    x = np.arange(side, dtype=np.float32)[None]
    center_x, center_y = sampler.rng.uniform(0, side, 2).tolist()
    radius = sampler.log_uniform(50, 400)
    spot = np.exp(-((x - center_x) ** 2 + (x.T - center_y) ** 2) / radius**2) * sampler.uniform(0.2, 1.2)
    brightness = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    spot *= 1 + sampler.uniform(0, 1.2) * (brightness / (blur_field(brightness, 12) + 0.02) - 1)
    image += expand_channels(spot) * sampler.rng.uniform(0.55, 1, 3).astype(np.float32)
