"""Photos as the classifying benchmark needs them: outlined, embedded, and matched to the truth."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import shapely

from labeling.checks.issues import ClassificationContext, Outlines, QualityIssue
from labeling.checks.ranking import find_quality_issues
from labeling.classification.classifier import build_classifier
from labeling.classification.features import Features, extract_features, to_vectors
from labeling.classification.few_shot import NO_CLASS, ClassificationResult, Examples, classify_objects
from labeling.foreground import find_foreground
from labeling.formats.coco import read_coco
from labeling.formats.labels import LabelledPhoto
from labeling.geometry import find_overlaps, pixel_box
from labeling.instances import Instance
from labeling.masks import Mask
from labeling.photo import read_photo
from labeling.recipes import prelabel
from tests.support.reference import compose_belt, get_shared_directory

SPECIES = ["amorpha", "black_seed", "grape_seed", "red_seed", "straw", "wheat"]
STRAW, WHEAT, DEBRIS = 4, 5, 6
NAMES = dict(enumerate([*SPECIES, "debris"]))


@dataclass
class Belt:
    path: Path
    size: tuple[int, int]
    true_shapes: np.ndarray
    true_classes: np.ndarray
    shapes: np.ndarray  # as the belt recipe outlines them, or the true ones
    classes: np.ndarray  # of the true object that each matches from IoU 0.5, else NO_CLASS
    features: Features
    foreground: Mask

    @property
    def vectors(self) -> np.ndarray:
        return to_vectors(self.features)

    def draw_examples(self, each: int, random: np.random.Generator, without: int = NO_CLASS) -> Examples:
        numbers = [number for number in range(len(SPECIES)) if number != without]
        rows = np.concatenate([random.choice(np.flatnonzero(self.classes == n), each, replace=False) for n in numbers])
        return Examples(to_vectors(self.features[rows]), self.classes[rows], ignored=frozenset({STRAW}))

    def select_objects(self, odd: np.ndarray) -> Belt:
        """The wheat, and of the other true objects only these rows."""
        others = self.true_shapes[np.setdiff1d(np.flatnonzero(self.true_classes != WHEAT), odd)]
        kept = _compute_covered_fraction(self.shapes, others) < 0.3
        columns = {name: getattr(self, name)[kept] for name in ("shapes", "classes", "features")}
        return replace(self, **columns, foreground=self.compute_foreground_without(others))

    def compute_foreground_without(self, shapes: np.ndarray) -> Mask:
        mask, cell = self.foreground.astype(np.uint8), self.size[0] / self.foreground.shape[1]
        for shape in shapes:
            corners = shapely.get_coordinates(shape.convex_hull.buffer(2 * cell, 2)) / cell
            cv2.fillPoly(mask, [corners.astype(np.int32)], 0)
        return mask.astype(bool)


@dataclass(frozen=True)
class Cache:
    """Keeps what the models made between runs, if it has a folder."""

    folder: Path | None

    def get[Made](self, name: str, make: Callable[[], Made]) -> Made:
        if self.folder is None:
            return make()
        file = self.folder / f"{name}.pickle"
        if not file.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            file.write_bytes(pickle.dumps(make()))
        return pickle.loads(file.read_bytes())

    def outlines(self, name: str, path: Path) -> np.ndarray:
        return self.get(f"{name}-outlines", lambda: np.array([instance.geometry for instance in prelabel(path)]))

    def belt(self, scene: str, seed: int, *options: str, outlined: bool = False) -> Belt:
        """With the true outlines or, if `outlined`, those of the belt recipe."""
        path, truth = compose_belt(scene, "navy", seed, *options)
        shapes = self.outlines(path.parent.name, path) if outlined else None
        return self.get(f"{path.parent.name}-{outlined}", lambda: _embed_belt(path, truth, shapes))


def _embed_belt(path: Path, truth: Path, found: np.ndarray | None) -> Belt:
    instances = read_coco(truth).photos[0].instances
    true_shapes = np.array([instance.geometry for instance in instances])
    true_classes = np.array([SPECIES.index(instance.label or "") for instance in instances])
    pixels, shapes = read_photo(path), true_shapes if found is None else found
    features, foreground = extract_features(pixels, list(shapes)), find_foreground(pixels, shapes).mask

    rows, true_rows, shared = find_overlaps(list(shapes), list(true_shapes))
    matched = shared / (shapely.area(shapes[rows]) + shapely.area(true_shapes[true_rows]) - shared) >= 0.5
    classes = np.full(len(shapes), NO_CLASS)
    classes[rows[matched]] = true_classes[true_rows[matched]]
    size = pixels.shape[1], pixels.shape[0]
    return Belt(path, size, true_shapes, true_classes, shapes, classes, features, foreground)


@dataclass
class Sorghum:
    name: str
    shapes: np.ndarray  # as the belt recipe outlines them
    features: Features
    is_debris: np.ndarray
    examples: Examples  # what the photo teaches with --examples-complete


def get_sorghum_truth_path() -> Path:
    return get_shared_directory() / "data" / "sorghum" / "truth.coco.json"


def load_sorghum_photos(cache: Cache) -> list[Sorghum]:
    def embed(photo: LabelledPhoto) -> Sorghum:
        path = get_sorghum_truth_path().with_name(photo.name)
        shapes = cache.outlines(photo.name, path)
        namer = build_classifier([(path, photo.instances)], find=lambda _: [*map(Instance, shapes)], complete=True)
        is_debris = (
            _compute_covered_fraction(shapes, np.array([instance.geometry for instance in photo.instances])) < 0.3
        )
        return Sorghum(photo.name, shapes, extract_features(read_photo(path), list(shapes)), is_debris, namer.examples)

    return [cache.get(photo.name, partial(embed, photo)) for photo in read_coco(get_sorghum_truth_path()).photos]


def _compute_covered_fraction(shapes: np.ndarray, by: np.ndarray) -> np.ndarray:
    rows, _, shared = find_overlaps(list(shapes), list(by))
    return np.bincount(rows, shared, len(shapes)) / shapely.area(shapes)


def run_checks(
    shapes: np.ndarray,
    features: Features,
    size: tuple[int, int],
    foreground: Mask,
    examples: Examples,
    named: np.ndarray | None = None,
) -> tuple[list[QualityIssue], ClassificationResult]:
    """The checks of a photo that nobody has looked at, with its objects unnamed or `named` in bulk."""
    nobody, none, vectors = np.zeros(len(shapes), bool), np.full(len(shapes), NO_CLASS), to_vectors(features)
    judgement = classify_objects(vectors, examples)
    classes = none if named is None else named
    looks = ClassificationContext(np.arange(len(shapes)), vectors, classes, nobody, none, examples, judgement, NAMES)
    return find_quality_issues(Outlines(shapes, size, features["off_edge"], nobody, foreground), looks), judgement


def is_fault_on_target(fault: QualityIssue, shapes: np.ndarray, target: shapely.Geometry) -> bool:
    """Whether a person who steps to the check is shown the target as its subject."""
    if not shapely.box(*fault.box).intersects(shapely.box(*pixel_box(target))):
        return False
    subject = shapely.union_all(shapes[list(fault.objects)]) if fault.objects else fault.fix.add
    return subject.intersection(target).area > 0.3 * min(subject.area, target.area)
