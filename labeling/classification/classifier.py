"""Classifies a recipe's output from labelled photos, without a project: `grainmark prelabel --examples`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely

from labeling.classification.features import extract_features, to_vectors
from labeling.classification.few_shot import NO_CLASS, Examples, classify_objects
from labeling.errors import LabelingError
from labeling.formats.labels import is_box
from labeling.geometry import find_overlaps
from labeling.instances import Instance
from labeling.photo import Pixels, read_photo
from labeling.progress import Progress, ignore_progress

DEBRIS = "debris"
MAX_EXAMPLES_PER_CLASS = 300
_SAME_BOX_IOU = 0.5
_MAX_DEBRIS_COVERAGE = 0.3  # a detected object counts as debris if labels cover less of it than this

ObjectFinder = Callable[[Pixels], Sequence[Instance]]


@dataclass(frozen=True)
class Classifier:
    examples: Examples
    labels: list[str]  # by class number

    def classify_instances(
        self, pixels: Pixels, instances: Sequence[Instance], progress: Progress = ignore_progress
    ) -> list[Instance]:
        """Return `instances` with their predicted classes. An unknown object has no label."""
        vectors = to_vectors(extract_features(pixels, [instance.geometry for instance in instances], progress))
        return [
            replace(
                instance,
                label=None if number == NO_CLASS else self.labels[number],
                ignored=number in self.examples.ignored,
            )
            for instance, number in zip(
                instances, classify_objects(vectors, self.examples).suggested.tolist(), strict=True
            )
        ]


def build_classifier(
    examples: Sequence[tuple[Path, Sequence[Instance]]],
    *,
    find: ObjectFinder,
    complete: bool = False,
    progress: Progress = ignore_progress,
) -> Classifier:
    """Return a classifier from `examples`, pairs of a photo's path and its labelled instances.

    `find` segments a photo. With `complete`, each object that it finds outside the labelled ones is a debris example.
    """
    if not any(instance.label or instance.ignored for _, instances in examples for instance in instances):
        raise LabelingError("The examples hold no named object to learn from.")
    features, example_instances = [], []
    for number, (path, instances) in enumerate(examples):
        progress(number / len(examples), f"Learning from {path.name}")
        if not instances and not complete:
            continue
        pixels = read_photo(path)
        if complete or any(is_box(instance.geometry) for instance in instances):
            detected = find(pixels)
            instances = [
                *_replace_boxes_with_outlines(instances, detected),
                *(_find_debris(instances, detected) if complete else []),
            ]
        named = [instance for instance in instances if instance.label or instance.ignored]
        named = [named[row] for row in _sample_per_class([instance.label or DEBRIS for instance in named])]
        features.append(extract_features(pixels, [instance.geometry for instance in named]))
        example_instances += named

    names = [instance.label or DEBRIS for instance in example_instances]
    labels, classes = np.unique(names, return_inverse=True)
    ignored = frozenset(classes[[instance.ignored for instance in example_instances]].tolist())
    kept = _sample_per_class(names)
    return Classifier(
        Examples(to_vectors(np.concatenate(features))[kept], classes[kept], ignored=ignored), labels.tolist()
    )


def _replace_boxes_with_outlines(labelled: Sequence[Instance], detected: Sequence[Instance]) -> list[Instance]:
    """Replace each box in `labelled` with the matching `detected` outline, since a box's corners are background."""
    boxes, found_boxes = (shapely.envelope(_get_geometries(instances)) for instances in (labelled, detected))
    rows, columns, intersection = find_overlaps(boxes, found_boxes)
    iou = intersection / (shapely.area(boxes[rows]) + shapely.area(found_boxes[columns]) - intersection)
    outlines = {rows[pair]: detected[columns[pair]].geometry for pair in np.argsort(iou) if iou[pair] >= _SAME_BOX_IOU}
    outlined_labels = {labelled[row].label for row in outlines}
    kept = []
    for row, instance in enumerate(labelled):
        if is_box(instance.geometry) and row in outlines:
            kept.append(replace(instance, geometry=outlines[row]))
        elif not is_box(instance.geometry) or instance.label not in outlined_labels:  # a box is better than nothing
            kept.append(instance)
    return kept


def _find_debris(labelled: Sequence[Instance], detected: Sequence[Instance]) -> list[Instance]:
    shapes = _get_geometries(detected)
    rows, _, intersection = find_overlaps(list(shapes), list(_get_geometries(labelled)))
    covered = np.bincount(rows, intersection, len(detected)) / shapely.area(shapes)
    return [Instance(shape, DEBRIS, ignored=True) for shape in shapes[covered < _MAX_DEBRIS_COVERAGE]]


def _get_geometries(instances: Sequence[Instance]) -> np.ndarray:
    return np.array([instance.geometry for instance in instances], dtype=object)


def _sample_per_class(names: Sequence[str]) -> list[int]:
    order = np.random.default_rng(0).permutation(len(names))
    shuffled = np.array(names)[order]
    return sorted(row for name in set(names) for row in order[shuffled == name][:MAX_EXAMPLES_PER_CLASS].tolist())
