"""Tufts, hairs, awns, spines, legs and wings: what belongs to an object but is not its body."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from labeling.training.bodies import Template
from labeling.training.sampling import Field, Sampler, blend_color, blur_field, draw_curves, expand_channels

Canvas = NDArray[np.uint8]


def add_appendages(traits: Sampler, individual: Sampler, template: Template, kind: str) -> Template:
    """Return `template` on a larger canvas, with appendages of `kind`: tuft, hairs, awn, spines or legs."""
    size = math.sqrt(template.body.sum())
    length_ranges = {
        "tuft": (0.3, 1.8),
        "hairs": (0.12, 0.9),
        "awn": (0.6, 3),
        "spines": (0.1, 0.4),
        "legs": (0.6, 4.5),
    }
    length = size * traits.log_uniform(*length_ranges[kind])
    margin = math.ceil(1.2 * length) + 2
    body, opacity, relief = (np.pad(layer, margin) for layer in (template.body, template.opacity, template.relief))
    color = cv2.copyMakeBorder(template.color, *[margin] * 4, cv2.BORDER_REPLICATE)
    contours = cv2.findContours((body > 0.5).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    outline = np.vstack(contours)[:, 0].astype(float)

    strands = np.zeros(body.shape, np.uint8)
    draw = {"tuft": _draw_tuft, "hairs": _draw_hairs, "awn": _draw_awns, "spines": _draw_spines, "legs": _draw_legs}
    draw[kind](traits, individual, strands, outline, size, length)
    solid = (strands > 40) | (body > 0.5)
    if kind in ("tuft", "hairs"):
        solid = _close_gaps(solid, 0.1 * size + 1)

    body_color = np.array(cv2.mean(color, (body > 0.5).view(np.uint8))[:3], np.float32)
    if traits.flip_coin(0.75 if kind in ("tuft", "hairs") else 0.25):
        strand_color = np.float32([1, traits.uniform(0.8, 1), traits.uniform(0.5, 1)]) * traits.uniform(0.45, 1)
    else:
        strand_color = body_color * traits.log_uniform(0.6, 1.8) + traits.uniform(0, 0.1)
    texture = 1 + traits.uniform(0, 0.2) * individual.sample_noise(body.shape, max(1.5, 0.08 * size))
    blend_color(color, expand_channels(texture) * strand_color, 1 - body)
    strand_opacity = strands.astype(np.float32) * (traits.uniform(0.55, 1.3) / 255)
    opacity = np.maximum(opacity, strand_opacity.clip(0, 1))
    relief = np.maximum(relief, blur_field(strand_opacity, 0.8) * (0.03 * size))
    return Template(color, body, solid.astype(np.float32), opacity, relief, template.is_shaded)


def _close_gaps(mask: NDArray[np.bool_], radius: float) -> NDArray[np.bool_]:
    """Return the morphological closing of `mask` by a disc of `radius` pixels."""
    dilated = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5) <= radius
    return mask | (cv2.distanceTransform(np.pad(dilated, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1] > radius + 0.5)


def _draw_tuft(
    traits: Sampler, individual: Sampler, canvas: Canvas, outline: Field, size: float, length: float
) -> None:
    tip = outline[outline[:, 0].argmax()] - (0.08 * size, 0)
    spread, curvature, root_width = traits.uniform(0.1, 1.1), traits.uniform(0, 0.3), size * traits.uniform(0, 0.25)
    thickness, evenness = size * traits.log_uniform(0.008, 0.04), traits.uniform(0.4, 0.95)
    for _ in range(round(traits.uniform(20, 70) * (0.4 + spread))):
        side = individual.uniform(-1, 1)
        strand_length = length * individual.uniform(evenness, 1)
        curve = individual.sample_curve(tip + np.array([0, side * root_width]), side * spread, strand_length, curvature)
        draw_curves(canvas, [curve], thickness, individual.integer(130, 255))


def _draw_hairs(
    traits: Sampler, individual: Sampler, canvas: Canvas, outline: Field, size: float, length: float
) -> None:
    center, sweep = outline.mean(axis=0), traits.uniform(0, 1.5) * traits.flip_coin(0.4)
    curvature, thickness = traits.uniform(0.05, 0.9), size * traits.log_uniform(0.005, 0.02)
    for _ in range(round(traits.uniform(80, 260))):
        root = outline[individual.integer(0, len(outline) - 1)]
        direction = (root - center) / (math.dist(root, center) + 1e-6) + (sweep, 0)
        angle = math.atan2(direction[1], direction[0]) + individual.uniform(-0.3, 0.3)
        curve = individual.sample_curve(root, angle, length * individual.uniform(0.55, 1), curvature, 4)
        draw_curves(canvas, [curve], thickness, individual.integer(110, 255))


def _draw_awns(
    traits: Sampler, individual: Sampler, canvas: Canvas, outline: Field, size: float, length: float
) -> None:
    tip = outline[outline[:, 0].argmax()] - (0.05 * size, 0)
    thickness, curvature = size * traits.uniform(0.03, 0.12), traits.uniform(0, 0.6)
    count = 1 if traits.flip_coin(0.65) else traits.integer(2, 4)
    for _ in range(count):
        angle = individual.uniform(-0.2, 0.2) * count
        curve = individual.sample_curve(tip, angle, length * individual.uniform(0.6, 1), curvature)
        _draw_tapered(canvas, curve, thickness, 0.35 * thickness)


def _draw_spines(
    traits: Sampler, individual: Sampler, canvas: Canvas, outline: Field, size: float, length: float
) -> None:
    center, thickness = outline.mean(axis=0), size * traits.uniform(0.03, 0.14)
    for position in np.linspace(0, len(outline), traits.integer(5, 36), endpoint=False):
        root = outline[int(position + individual.uniform(0, 0.03) * len(outline)) % len(outline)]
        angle = math.atan2(*(root - center)[::-1])
        curve = individual.sample_curve(root, angle, length * individual.uniform(0.5, 1), 0.3, 3)
        _draw_tapered(canvas, curve, thickness, 0.2 * thickness)


def _draw_legs(
    traits: Sampler, individual: Sampler, canvas: Canvas, outline: Field, size: float, length: float
) -> None:
    center, half_length = outline.mean(axis=0), np.ptp(outline[:, 0]) / 2
    thickness, curvature = size * traits.log_uniform(0.03, 0.15), traits.uniform(0.3, 1.6)
    pair_count = traits.integer(3, 5)
    for pair_index in range(pair_count):
        position = 1 - 1.7 * pair_index / (pair_count - 1)  # 1 is the head's end
        root = center + np.array([half_length * (0.25 + 0.45 * position), 0])
        for side in (-1, 1):
            if individual.flip_coin(0.9):
                angle = side * (math.pi / 2 - position) + individual.uniform(-0.3, 0.3)
                leg_length = 0.35 * size + length * individual.uniform(0.55, 1)
                joints = individual.sample_curve(root, angle, leg_length, curvature, individual.integer(3, 5))
                _draw_tapered(canvas, joints, thickness, thickness * traits.uniform(0.3, 0.9))
    if traits.flip_coin(0.2):  # translucent wings
        for side in (-1, 1):
            degrees = 180 + side * individual.uniform(10, 70)
            wing_length = min(length, 1.5 * half_length)
            offset = 0.5 * wing_length * np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees))])
            axes = wing_length, 0.4 * wing_length
            cv2.ellipse(canvas, ((center + offset).tolist(), axes, degrees), individual.integer(80, 200), cv2.FILLED)


def _draw_tapered(canvas: Canvas, curve: NDArray[np.float64], start_thickness: float, end_thickness: float) -> None:
    for index, thickness in enumerate(np.linspace(start_thickness, end_thickness, len(curve) - 1)):
        draw_curves(canvas, [curve[index : index + 2]], thickness, 255)
