"""What in a photo ought to have an outline, judged by colour alone. It is a second opinion that needs no model.

Colours are in 8-bit RGB levels. The parameters were set on composed belts and on the reference photos.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from labeling.background import Background, Field, compute_deviation, estimate_background, estimate_local_background
from labeling.components import Contour, compute_depth_map, find_connected_components
from labeling.contours import Ring
from labeling.coverage import compute_typical_area, rasterize_shapes
from labeling.masks import Mask
from labeling.photo import Pixels
from labeling.tiling import Bounds

_CELLS_PER_OBJECT = 32  # across the square root of the typical area
_MAX_CELL_COUNT = 12e6
_STRIP_HEIGHT = 64  # rows at a time, which stay in the processor's cache
_SQUARE = np.ones((3, 3), np.uint8)

# A pixel is foreground past max(levels, spreads × the background's own spread) + fraction × its brightness.
_TINT_TOLERANCE = 7, 3, 0.04
_LIGHTER_TOLERANCE = 15, 3, 0.15
_DARKER_TOLERANCE = 15, 2, 0.65
# Shadows are lit by the room and by the seed beside them, so their hue changes by this much per level of darkening.
_SHADOW_TINT_SLOPE, _MAX_SHADOW_TINT_SLOPE = 0.2, 0.3

_FAINT_BRIGHTNESS_LEVELS = (80, 65, 52, 40)  # percent of the background's, at which sharp-edged regions are sought
_MIN_SHARP_FRACTION = 0.65  # of such a region's edge; a shadow's is soft
_MIN_SHADOW_CONTACT = 0.15  # the fraction of a shadow's edge that runs along what casts it
_MIN_SEED_SOLIDITY = 0.93  # area over convex hull; a dark region that is so convex needs more contact to be a shadow
_MAX_DUST_LENGTH = 24  # photo pixels
_MIN_SEED_CHROMA = 12  # levels; dust is grey
_SHADOW_MARGIN = 1.2  # times the tolerances, for a whole outline's mean colour

_MAX_PLAIN_TINT_SPREAD = 15  # levels
_MAX_SPECK_AREA, _MAX_SPECK_FRACTION = (
    120,
    0.015,
)  # photo pixels; of the background: dusty cloth 0.004, soil 0.025
_MIN_SECONDARY_WIDTH = 4  # square roots of the typical area
_DEFAULT_OBJECT_SIZE = 110  # photo pixels: that of a wheat grain on a belt, for a photo without outlines


@dataclass(frozen=True)
class Foreground:
    """The arrays share one grid of cells over the whole photo."""

    mask: Mask  # what is neither background, shadow nor dust
    is_shadow: Mask  # of a shadow's colour and shape, and against an object
    is_outlined: Mask
    pixels: Pixels
    cell_size: int  # photo pixels
    background: Background
    secondary_outlines: list[Ring]  # of wide, plain regions such as tags, in photo pixels
    is_plain: bool  # False on soil, gravel or a pattern, where `mask` means nothing


def find_foreground(
    pixels: Pixels, shapes: NDArray[np.object_], ignore: Sequence[Bounds] = (), cell_size: int | None = None
) -> Foreground:
    """Return the foreground of `pixels`. `ignore` regions have none. The default grid suits the outlines `shapes`."""
    photo_size, typical_size = pixels.shape[1::-1], compute_typical_area(shapely.area(shapes)) ** 0.5
    min_cell_size = max(1, typical_size / _CELLS_PER_OBJECT, math.sqrt(math.prod(photo_size) / _MAX_CELL_COUNT))
    cell_size = cell_size or math.ceil(min_cell_size - 0.2)
    small = _downscale_image(pixels, [max(1, round(side / cell_size)) for side in photo_size])
    grid_shape = small.shape[:2]
    is_outlined = rasterize_shapes(shapes, photo_size, grid_shape).view(bool)
    is_ignored = rasterize_shapes(np.array([shapely.box(*box) for box in ignore], object), photo_size, grid_shape) > 0
    is_near_outline = cv2.dilate(is_outlined.view(np.uint8), _SQUARE).view(bool)
    background = estimate_background(small, is_near_outline | is_ignored)

    mask, is_dark = _compare_with_background(small, background)
    mask &= ~is_ignored
    object_size = (typical_size or _DEFAULT_OBJECT_SIZE) / cell_size
    is_plain = _is_plain(mask & ~is_near_outline, ~is_near_outline & ~is_ignored, background, cell_size)
    secondary_outlines = []
    for outline, window, region, local in _find_secondary_backgrounds(small, mask & ~is_near_outline, object_size):
        mask[window][region] = _compare_with_background(small[window], local)[0][region]
        secondary_outlines.append((outline[:, 0] + 0.5) * cell_size)
    is_shadow = _find_shadows(mask & is_dark & ~is_outlined, is_outlined | (mask & ~is_dark))
    mask &= ~is_shadow
    # Without the outlined objects, dust that lies against one is a speck of its own.
    max_dust_length = min(_MAX_DUST_LENGTH, typical_size / 2 or math.inf) * grid_shape[1] / photo_size[0]
    mask &= ~_find_dust(small, mask & ~is_near_outline, background.mean_color, max_dust_length)
    return Foreground(mask, is_shadow, is_outlined, small, cell_size, background, secondary_outlines, is_plain)


def has_shadow_color(color: Sequence[float], background: Background) -> bool:
    """Return whether less light on `background` could give `color`."""
    tint, light, brightness = (
        value.item() for value in compute_deviation(np.float32([[color]]), background.mean_color[None, None])
    )
    max_tint = _compute_tolerance(_TINT_TOLERANCE, background.tint_spread, brightness) - _SHADOW_TINT_SLOPE * light
    max_darkening = _compute_tolerance(_DARKER_TOLERANCE, background.light_spread, brightness)
    return light < 0 and max(tint / max_tint, -light / max_darkening) < _SHADOW_MARGIN


def _compute_tolerance[T: (float, Field)](parameters: tuple[float, float, float], spread: float, brightness: T) -> T:
    return max(parameters[0], parameters[1] * spread) + parameters[2] * brightness


def _is_plain(uncovered: Mask, is_visible: Mask, background: Background, cell_size: int) -> bool:
    areas = cv2.connectedComponentsWithStats(uncovered.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    speck_area = areas[areas * cell_size**2 < _MAX_SPECK_AREA].sum()
    is_speckled = speck_area > _MAX_SPECK_FRACTION * max(float(is_visible.sum()), uncovered.size / 2)
    return not is_speckled and background.tint_spread < _MAX_PLAIN_TINT_SPREAD


def _find_secondary_backgrounds(
    pixels: Pixels, mask: Mask, object_size: float
) -> Iterator[tuple[Contour, tuple[slice, slice], Mask, Background]]:
    """Yield the outline, window, mask and colours of each wide, plain region of `mask`. Seeds may lie on it."""
    min_width = _MIN_SECONDARY_WIDTH * object_size
    for outline, holes in find_connected_components(mask, min_width):
        left, top, width, height = cv2.boundingRect(outline)
        if min(width, height) < min_width:
            continue
        window = np.s_[top : top + height, left : left + width]
        is_inside = compute_depth_map(outline, holes)[0] > 0
        closed = cv2.morphologyEx(is_inside.view(np.uint8), cv2.MORPH_CLOSE, None, borderValue=0)
        depth = cv2.distanceTransform(closed, cv2.DIST_L2, 5)[1:-1, 1:-1]
        if 2 * depth.max() > min_width and (local := estimate_local_background(pixels[window], depth, object_size)):
            yield outline, window, is_inside[1:-1, 1:-1], local


def _downscale_image(pixels: Pixels, size: Sequence[int]) -> Pixels:
    # OpenCV halves several times faster than it scales by any other factor.
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1] and not np.any(np.mod(pixels.shape[:2], 2)):
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _compare_with_background(pixels: Pixels, background: Background) -> tuple[Mask, Mask]:
    """Return the pixels that no lighting of the background explains, and those that have a shadow's colour."""
    mask, is_dark = np.empty(pixels.shape[:2], bool), np.empty(pixels.shape[:2], bool)
    relative_brightness = np.empty(pixels.shape[:2], np.uint8)
    background_colors = background.resize_colors(pixels.shape)

    for top in range(0, len(pixels), _STRIP_HEIGHT):
        rows = np.s_[top : top + _STRIP_HEIGHT]
        tint, light, brightness = compute_deviation(pixels[rows].astype(np.float32), background_colors[rows])
        darker = np.maximum(-light, 0)
        max_tint = _compute_tolerance(_TINT_TOLERANCE, background.tint_spread, brightness)
        lighter = np.maximum(light, 0) / _compute_tolerance(_LIGHTER_TOLERANCE, background.light_spread, brightness)
        mask[rows] = cv2.magnitude(tint / (max_tint + _SHADOW_TINT_SLOPE * darker), lighter) > 1
        mask[rows] |= darker > _compute_tolerance(_DARKER_TOLERANCE, background.light_spread, brightness)
        is_dark[rows] = (darker > 0) & (tint < max_tint + _MAX_SHADOW_TINT_SLOPE * darker)
        relative_brightness[rows] = (100 + 100 * light / brightness).clip(0, 255)
    return mask | _find_faint_objects(relative_brightness, mask, background), is_dark


def _find_faint_objects(relative_brightness: NDArray[np.uint8], known: Mask, background: Background) -> Mask:
    """Return the regions that have the colour of a shadow or of a brighter belt, but a sharp edge."""
    steps = cv2.morphologyEx(relative_brightness, cv2.MORPH_GRADIENT, _SQUARE)
    # A shadow has a sharp edge too, where it meets the bright seed that casts it. The erosion removes a pale rim.
    is_bright = cv2.erode((known & (relative_brightness > _FAINT_BRIGHTNESS_LEVELS[0])).view(np.uint8), _SQUARE)
    ignore_mask = cv2.dilate(is_bright, _SQUARE, iterations=3).view(bool)
    noise = 100 * background.light_spread / (float(np.linalg.norm(background.mean_color)) + 2)  # percent
    found = np.zeros(known.shape, bool)
    for level in _FAINT_BRIGHTNESS_LEVELS:
        if 100 - level > 1.5 * noise:
            found |= _select_sharp_regions(relative_brightness < level, steps > max(15, 0.3 * level), ignore_mask)
    if noise < 15:
        is_lighter = relative_brightness > 100 + max(8, 2 * noise)
        found |= _select_sharp_regions(is_lighter & ~known, steps > max(10, 1.5 * noise), ignore_mask)
    return found


def _select_sharp_regions(mask: Mask, is_sharp: Mask, ignore_mask: Mask) -> Mask:
    """Return the regions of `mask` with `_MIN_SHARP_FRACTION` of their edge in `is_sharp`."""
    selected = np.zeros(mask.shape, np.uint8)
    opened = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, _SQUARE)
    for contour in cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        if len(contour) >= 10:
            edge = contour[:, 0, 1], contour[:, 0, 0]
            votes = is_sharp[edge][~ignore_mask[edge]]
            if np.count_nonzero(votes) > _MIN_SHARP_FRACTION * max(len(votes), len(contour) / 2):
                cv2.drawContours(selected, [contour], 0, 1, cv2.FILLED)
    return (selected & opened).view(bool)


def _find_shadows(is_dark: Mask, is_caster: Mask) -> Mask:
    """Return the regions of `is_dark` that lie against an object of `is_caster`, and lack a black seed's shape."""
    is_near_caster = cv2.dilate(cv2.erode(is_caster.view(np.uint8), _SQUARE), _SQUARE, iterations=4)
    shadows = np.zeros(is_dark.shape, np.uint8)
    for contour in cv2.findContours(is_dark.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        is_convex = cv2.contourArea(contour) > _MIN_SEED_SOLIDITY * cv2.contourArea(cv2.convexHull(contour))
        contact = is_near_caster[contour[:, 0, 1], contour[:, 0, 0]].mean()
        if contact > _MIN_SHADOW_CONTACT * (2.5 if is_convex else 1):
            cv2.drawContours(shadows, [contour], 0, 1, cv2.FILLED)
    return shadows.view(bool) & is_dark


def _find_dust(pixels: Pixels, mask: Mask, background_color: Field, max_length: float) -> Mask:
    """Return the regions of `mask` up to `max_length` that are pale and grey, which small seeds are not."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    is_speck = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) <= max_length
    colors, owners = pixels[mask], labels[mask]
    lightness = colors.mean(axis=1)
    chromas, background_chroma = colors - lightness[:, None], background_color - background_color.mean()
    background_fraction = (chromas @ background_chroma / max(background_chroma @ background_chroma, 1)).clip(0)
    has_color = np.linalg.norm(chromas - background_fraction[:, None] * background_chroma, axis=1) > _MIN_SEED_CHROMA
    is_gray = np.bincount(owners, has_color, count) < 2
    is_pale = np.bincount(owners, lightness - background_color.mean(), count) > 0
    dust = np.zeros_like(mask)
    dust[mask] = (is_speck & is_gray & is_pale)[owners]
    return dust
