"""Composes one random scene: species, layout, light and camera. It is drawn at twice its size, and then halved."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from labeling.training.appendages import add_appendages
from labeling.training.backgrounds import render_background
from labeling.training.bodies import Cutout, Template, render_cutout, render_drawn_body
from labeling.training.placement import Placement, place_objects, sample_layout
from labeling.training.sampling import Field, Sampler, blend_color, blur_field, expand_channels

SUPERSAMPLING = 2
_MAX_OBJECT_COUNT = 260  # bounds a scene's time
_MAX_TEMPLATE_SIZE = 110  # pixels; larger objects are enlarged from a template of this size
_MIN_SIZE = 7.5  # pixels before halving: the square root of the smallest object's area
_MIN_COLOR_DISTANCE = 0.16  # between a species and the background, in RGB from 0 to 1


@dataclass(frozen=True)
class Scene:
    """`labels` and `is_body` have SUPERSAMPLING times the height and width of `pixels`."""

    pixels: NDArray[np.uint8]  # (height, width, 3), RGB
    labels: NDArray[np.int32]  # 0 on the background, else the number of the visible object
    is_body: NDArray[np.bool_]  # False on the background and on appendages


class _Canvas:
    """The layers of the objects drawn so far."""

    def __init__(self, side: int) -> None:
        self.color = np.zeros((side, side, 3), np.float32)  # multiplied by the opacity
        self.opacity = np.zeros((side, side), np.float32)
        self.relief = np.zeros((side, side), np.float32)
        self.labels = np.zeros((side, side), np.int32)
        self.is_body = np.zeros((side, side), bool)
        self.object_count = 0


@dataclass(frozen=True)
class _Light:
    direction: NDArray[np.float64]  # (2,), towards the lamp in the image's plane
    slant: float  # the tangent of the lamp's angle from the vertical
    contrast: float  # 0 for back light, which shows no relief
    gloss: float
    gloss_exponent: float
    contact_shadow: float  # how much an object darkens those that it lies on


def compose_scene(index: int, seed: int, cutouts: Sequence[Sequence[Cutout]], side: int) -> Scene:
    """Return scene number `index` of `seed`, `side` pixels square. `cutouts` has a list for each class."""
    sampler, canvas_side = Sampler(seed, index), SUPERSAMPLING * side
    size_ranges = {"usual": (17, 52), "small": (5, 17), "large": (52, 0.5 * side)}  # output pixels
    size = SUPERSAMPLING * sampler.log_uniform(*size_ranges[sampler.choose_weighted(usual=8.5, small=1, large=0.8)])
    image = render_background(sampler, canvas_side, size)
    objects = _sample_objects(sampler, cutouts, size, canvas_side, np.array(cv2.mean(image)[:3]))
    light = _Light(
        direction=sampler.sample_direction(),
        slant=sampler.log_uniform(0.1, 2),
        contrast=sampler.uniform(0, 0.15) if sampler.flip_coin(0.2) else sampler.uniform(0.2, 0.9),
        gloss=sampler.log_uniform(0.04, 0.9) * sampler.flip_coin(0.4),
        gloss_exponent=sampler.log_uniform(6, 150),
        contact_shadow=sampler.uniform(0, 0.6) * sampler.flip_coin(0.8),
    )
    canvas = _Canvas(canvas_side)
    shaded: dict[int, Field] = {}
    color_variation = sampler.log_uniform(0.02, 0.25)
    for placement in place_objects(sampler, objects, sample_layout(sampler), canvas.is_body):
        gain = np.exp(sampler.rng.normal(0, color_variation) + sampler.rng.normal(0, color_variation / 4, 3))
        _draw_object(canvas, placement, light, gain.astype(np.float32), shaded)
    _cast_shadows(sampler, image, canvas, light, size)
    image *= expand_channels(1 - canvas.opacity)
    image += canvas.color
    return Scene(_simulate_camera(sampler, image, size), canvas.labels, canvas.is_body)


def _sample_objects(
    sampler: Sampler, cutouts: Sequence[Sequence[Cutout]], size: float, side: int, background_color: Field
) -> list[tuple[Template, float]]:
    """Return (template, scale) of a main species and of a few others, the small ones last."""
    if sampler.flip_coin(0.03):
        return []
    coverage = sampler.log_uniform(0.02, 0.3) if sampler.flip_coin(0.4) else sampler.uniform(0.25, 1.4)
    main_count = min(_MAX_OBJECT_COUNT, math.ceil(coverage * side**2 / size**2))
    populations = [(size, main_count)]
    for _ in range(sampler.integer(0, 4)):
        other_size = size * (sampler.log_uniform(0.1, 1.2) if sampler.flip_coin(0.85) else sampler.uniform(1, 2.2))
        populations.append(
            (min(max(_MIN_SIZE, other_size), side / 2), sampler.integer(1, 8 if other_size < size / 2 else 2))
        )
    objects = []
    for species_size, count in sorted(populations, reverse=True):
        templates, has_appendages = _render_species(sampler, cutouts, species_size, min(count, 5), background_color)
        size_variation = sampler.uniform(0.03, 0.22)
        for index in range(min(count, sampler.integer(1, 9)) if has_appendages else count):
            template = templates[index % len(templates)]
            object_size = max(_MIN_SIZE, species_size * math.exp(sampler.rng.normal(0, size_variation)))
            objects.append((template, object_size / math.sqrt(template.body.sum())))
    return objects


def _render_species(
    sampler: Sampler, cutouts: Sequence[Sequence[Cutout]], size: float, count: int, background_color: Field
) -> tuple[list[Template], bool]:
    """Return `count` individuals of a species that differs from `background_color`, and whether it has appendages."""
    size = min(max(size, 12), _MAX_TEMPLATE_SIZE)
    kind = sampler.choose_weighted(none=38, tuft=2.5, hairs=2, awn=1.2, spines=0.8, legs=4) if size > 16 else "none"

    def render_body(species_seed: int) -> Template:
        traits = Sampler(species_seed)
        if kind != "legs" and cutouts and traits.flip_coin(0.42):
            weights = np.sqrt([len(group) for group in cutouts])
            template = render_cutout(
                traits, sampler, cutouts[traits.rng.choice(len(cutouts), p=weights / weights.sum())], size
            )
            if template.body.sum() > size:
                return template
        return render_drawn_body(traits, sampler, size, "insect" if kind == "legs" else None)

    while True:
        species_seed = sampler.integer(0, 2**62)
        first = render_body(species_seed)
        mean_color = cv2.mean(first.color, (first.body > 0.5).view(np.uint8))[:3]
        if math.dist(mean_color, background_color) > _MIN_COLOR_DISTANCE:
            break
    templates = [first, *(render_body(species_seed) for _ in range(count - 1 if kind == "none" else min(count - 1, 1)))]
    if kind == "none":
        return templates, False
    return [add_appendages(Sampler(species_seed, 1), sampler, template, kind) for template in templates], True


def _draw_object(canvas: _Canvas, placement: Placement, light: _Light, gain: Field, cache: dict[int, Field]) -> None:
    """Draw one lit object over the others. `cache` keeps each template's layers, merged for resampling."""
    template, matrix = placement.template, placement.matrix.copy()
    height, width = template.body.shape
    corners = np.array([(0, 0, 1), (width, 0, 1), (0, height, 1), (width, height, 1)]) @ matrix.T
    left, top = (corners.min(axis=0) - 4).astype(int).clip(0, len(canvas.labels))
    right, bottom = (corners.max(axis=0) + 5).astype(int).clip(0, len(canvas.labels))
    if right - left < 3 or bottom - top < 3:
        return
    window, size = np.s_[top:bottom, left:right], (right - left, bottom - top)
    matrix[:, 2] -= left, top
    if id(template) not in cache:
        cache[id(template)] = cv2.merge([template.body, template.extent, template.opacity, template.relief])
    body, extent, opacity, relief = cv2.split(cv2.warpAffine(cache[id(template)], matrix, size))
    color = cv2.warpAffine(template.color, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    relief *= math.sqrt(abs(np.linalg.det(matrix[:, :2])))

    diffuse, specular = _compute_shading(relief, light)
    contrast = light.contrast * (0.5 if template.is_shaded else 1)
    color = cv2.transform(color, np.diag(gain)) * expand_channels((1 - contrast + contrast * diffuse) * opacity)
    color += expand_channels(specular * opacity)
    visible = 1 - opacity
    if light.contact_shadow and canvas.is_body[window].any():
        visible *= 1 - light.contact_shadow * blur_field(opacity, 1 + min(1.9, 0.1 * float(relief.max())))
    canvas.color[window] = canvas.color[window] * expand_channels(visible) + color
    canvas.opacity[window] += (1 - canvas.opacity[window]) * opacity
    np.maximum(canvas.relief[window], relief, out=canvas.relief[window])

    # Hairs and legs that cross another object's body leave it whole.
    is_body = body > 0.5
    canvas.object_count += 1
    canvas.labels[window][is_body | ((extent > 0.5) & ~canvas.is_body[window])] = canvas.object_count
    canvas.is_body[window] |= is_body


def _compute_shading(relief: Field, light: _Light) -> tuple[Field, Field]:
    """Return the diffuse and the specular brightness of a surface of height `relief`."""
    slope_x, slope_y = (cv2.Sobel(relief, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    normal_z = 1 / np.sqrt(1 + slope_x**2 + slope_y**2)
    facing = -(slope_x * float(light.direction[0]) + slope_y * float(light.direction[1]))
    diffuse = np.maximum((1 + facing * light.slant) * normal_z, 0) / (1 + 0.15 * light.slant)
    if not light.gloss:
        return diffuse, np.zeros_like(diffuse)
    half_angle = math.atan(light.slant) / 2
    alignment = (math.cos(half_angle) + facing * math.sin(half_angle)) * normal_z
    return diffuse, light.gloss * np.exp((alignment - 1) * light.gloss_exponent)


def _cast_shadows(sampler: Sampler, image: Field, canvas: _Canvas, light: _Light, size: float) -> None:
    """Darken the background `image` in place."""
    if sampler.flip_coin(0.2):
        return
    side = len(image)
    for lamp_index in range(1 + sampler.flip_coin(0.25)):
        direction = sampler.sample_direction() if lamp_index else light.direction
        offset = -direction * size * light.slant * sampler.uniform(0.1, 0.7)
        shadow = np.zeros_like(canvas.opacity)
        heights = canvas.relief / (0.08 * size)  # a small seed casts a short shadow
        for fraction in np.linspace(0, 1, 2 + min(5, int(np.hypot(*offset) / (0.12 * size))))[1:].tolist():
            caster = np.minimum(canvas.opacity, (heights + (1 - 1.5 * fraction)).clip(0))
            shift = np.column_stack([np.eye(2), fraction * offset])
            np.maximum(shadow, cv2.warpAffine(caster, shift, (side, side)), out=shadow)
        shadow = blur_field(shadow, max(0.7, size * sampler.log_uniform(0.015, 0.25)))
        strength = sampler.uniform(0.1, 0.92) * sampler.rng.uniform(0.88, 1.05, 3).astype(np.float32)
        image *= 1 - expand_channels(shadow) * strength
    if sampler.flip_coin(0.6):  # ambient occlusion, in the gaps between objects too
        image *= expand_channels(
            1 - sampler.uniform(0.1, 0.8) * blur_field(canvas.opacity, size * sampler.uniform(0.04, 0.3))
        )


def _simulate_camera(sampler: Sampler, image: Field, size: float) -> NDArray[np.uint8]:
    """Return `image` at half its size, with uneven light, a lens's blur, a phone's sharpening, noise and JPEG."""
    if sampler.flip_coin(0.4):
        image = blur_field(image, sampler.log_uniform(0.5, max(1, min(6, 0.06 * size))))
    image = cv2.resize(image, None, fx=1 / SUPERSAMPLING, fy=1 / SUPERSAMPLING, interpolation=cv2.INTER_AREA)
    shape = image.shape[:2]
    unevenness = sampler.sample_noise(shape, sampler.uniform(0.4, 1.5) * shape[0]) * sampler.uniform(0, 0.25)
    if sampler.flip_coin(0.08):  # the shadow of a hand or of the camera
        unevenness -= (sampler.sample_noise(shape, shape[0]) * sampler.uniform(3, 20)).clip(0, 1) * sampler.uniform()
    exposure = sampler.uniform(1.2, 2) if sampler.flip_coin(0.1) else sampler.uniform(0.75, 1.15)
    image *= expand_channels(exposure * np.exp(unevenness))
    if sampler.flip_coin(0.1):  # veiling glare
        blend_color(image, np.float32([1, 1, 1]), (unevenness + sampler.uniform(0, 0.4)).clip(0, 0.65))
    if sampler.flip_coin(0.35):
        image += (image - blur_field(image, sampler.uniform(0.6, 2.5))) * sampler.uniform(0.2, 1.5)
    noise = sampler.rng.standard_normal(image.shape, np.float32) * sampler.log_uniform(0.002, 0.04)
    image += blur_field(noise, 0.8) * 2 if sampler.flip_coin(0.3) else noise
    pixels = (image * 255 + 0.5).clip(0, 255).astype(np.uint8)
    if sampler.flip_coin(0.4):
        encoded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, sampler.integer(45, 95)])[1]
        pixels = cv2.imdecode(encoded, cv2.IMREAD_COLOR)
    return pixels
