"""Lays objects out: scattered, touching, side by side, packed, or in a heap."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from labeling.training.bodies import Template
from labeling.training.sampling import Sampler

_PROBE_COUNT = 160  # points of a template that stand for its area in collision tests
_CANDIDATE_COUNT = 40  # random positions tried for each object
_SLIDE_STEP_COUNT = 48


@dataclass(frozen=True)
class Layout:
    touch_probability: float  # that an object slides up to a neighbour
    max_overlap: float  # the fraction of an object that may lie on others
    parallel_probability: float  # that an object takes its neighbour's direction
    spread: float  # of the positions around one centre, in sides of the scene


@dataclass(frozen=True)
class Placement:
    template: Template
    matrix: NDArray[np.float64]  # (2, 3), from the template's pixels to the scene's


def sample_layout(sampler: Sampler) -> Layout:
    max_overlap = {"none": 0, "slight": sampler.uniform(0.01, 0.08), "heap": sampler.uniform(0.1, 0.6)}
    return Layout(
        touch_probability=sampler.uniform(0.1, 1.2),
        max_overlap=max_overlap[sampler.choose_weighted(none=4, slight=3, heap=3)],
        parallel_probability=sampler.uniform(0, 0.8),
        spread=sampler.log_uniform(0.22, 3),
    )


def place_objects(
    sampler: Sampler, objects: Sequence[tuple[Template, float]], layout: Layout, occupied: NDArray[np.bool_]
) -> Iterator[Placement]:
    """Yield a placement for each (template, scale) that finds room.

    The caller draws each placement into `occupied`, the square mask of the scene's bodies, before it takes the next.
    """
    side = len(occupied)
    center = sampler.rng.uniform(0.2 * side, 0.8 * side, 2)
    low, high = (center - layout.spread * side).clip(-0.04 * side), (center + layout.spread * side).clip(0, 1.04 * side)
    probes_by_template: dict[int, NDArray[np.float64]] = {}
    poses: list[tuple[NDArray[np.float64], float]] = []
    for template, scale in objects:
        template_center = np.array(template.body.shape[::-1]) / 2
        if id(template) not in probes_by_template:
            probes_by_template[id(template)] = _sample_probes(sampler, template) - template_center
        neighbor, angle = poses[sampler.integer(0, len(poses) - 1)] if poses else (center, 0)
        is_touching = sampler.flip_coin(layout.touch_probability)
        is_parallel = is_touching and sampler.flip_coin(layout.parallel_probability)
        angle = angle + sampler.uniform(-0.15, 0.15) if is_parallel else sampler.uniform(0, math.tau)
        signs = sampler.rng.choice([-1, 1], 2)
        rotation = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
        linear = rotation * (signs * scale * sampler.rng.uniform(0.92, 1.08, 2))
        probes = probes_by_template[id(template)] @ linear.T

        candidates = sampler.rng.uniform(low, high, (_CANDIDATE_COUNT, 2))
        max_overlap = layout.max_overlap * sampler.uniform(0.3, 1)
        candidates = candidates[_measure_overlap(occupied, candidates, probes) <= max_overlap]
        if not len(candidates):
            continue
        position = candidates[0]
        if is_touching:
            position = candidates[np.linalg.norm(candidates - neighbor, axis=1).argmin()]
            position = _slide_into_contact(occupied, position, neighbor, probes, max_overlap)
        poses.append((position, angle))
        yield Placement(template, np.column_stack([linear, position - linear @ template_center]))


def _sample_probes(sampler: Sampler, template: Template) -> NDArray[np.float64]:
    """Return (points, 2) coordinates on the template: half of them along its body's edge."""
    body = template.body > 0.5
    edge = body & ~(np.roll(body, 1, 0) & np.roll(body, -1, 0) & np.roll(body, 1, 1) & np.roll(body, -1, 1))
    groups = [np.argwhere(mask)[:, ::-1] for mask in (edge, template.extent > 0.5)]
    return np.vstack([group[sampler.rng.integers(len(group), size=_PROBE_COUNT // 2)] for group in groups]) + 0.0


def _measure_overlap(
    occupied: NDArray[np.bool_], positions: NDArray[np.float64], probes: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return for each of `positions` the fraction of `probes` that lie on an occupied pixel."""
    last = len(occupied) - 1
    x, y = ((positions[:, axis, None] + probes[:, axis]).astype(np.int32).clip(0, last) for axis in (0, 1))
    return occupied.ravel()[y * len(occupied) + x].mean(axis=1)


def _slide_into_contact(
    occupied: NDArray[np.bool_],
    start: NDArray[np.float64],
    target: NDArray[np.float64],
    probes: NDArray[np.float64],
    max_overlap: float,
) -> NDArray[np.float64]:
    """Return the last position from `start` towards `target` before the overlap exceeds `max_overlap`."""
    for step_count in (_SLIDE_STEP_COUNT // 2, _SLIDE_STEP_COUNT // 6):
        path = np.linspace(start, target, step_count)
        blocked = np.flatnonzero(_measure_overlap(occupied, path[1:], probes) > max_overlap)
        if not len(blocked):
            return target
        start, target = path[blocked[0]], path[blocked[0] + 1]
    return target  # one fine step into contact, so that no gap shows
