"""The input and output types of the checks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon

from labeling.checks import IssueKind
from labeling.classification.features import Vectors
from labeling.classification.few_shot import Classes, ClassificationResult, Examples, Flags
from labeling.classification.similarity import Scores
from labeling.geometry import PixelBox
from labeling.masks import Mask
from labeling.photo_defects import PhotoDefect


@dataclass(frozen=True)
class Fix:
    """The suggested correction. Objects are identified by their row in `Outlines`."""

    label: str
    name: int | None = None  # a class for the issue's first object
    reshape: MultiPolygon | None = None  # an outline for it
    add: MultiPolygon | None = None
    remove: int | None = None
    rough: bool = False  # the new outline is approximate, and is a prompt for the click model


@dataclass(frozen=True)
class QualityIssue:
    kind: IssueKind
    objects: tuple[int, ...]  # empty for a region without an object
    box: PixelBox
    reason: str
    severity: float  # orders the issues of one kind
    fix: Fix | None = None


@dataclass(frozen=True)
class Outlines:
    """The objects of one photo. Each array has one row per object."""

    shapes: NDArray[np.object_]
    photo_size: tuple[int, int]
    off_edge: Scores  # NaN where it has not been measured yet
    is_confirmed: Flags  # a person confirmed the object
    foreground: Mask | None = None  # of the whole photo, downscaled
    photo_defects: Sequence[PhotoDefect] = ()

    @cached_property
    def areas(self) -> NDArray[np.float64]:
        return shapely.area(self.shapes)

    @cached_property
    def tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.shapes)


@dataclass(frozen=True)
class ClassificationContext:
    """The embedded objects of one photo and their classification. Each array has one row per object."""

    rows: NDArray[np.intp]  # in the outlines
    vectors: Vectors
    classes: Classes  # as named
    is_user_assigned: Flags  # a person chose or confirmed the class of this very object
    own_example: NDArray[np.intp]
    examples: Examples
    result: ClassificationResult
    class_names: Mapping[int, str]
