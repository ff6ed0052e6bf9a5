"""Measures each object's shape, colour and texture. `labeling.traits.unusual` detects outliers among them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from shapely import MultiPolygon

from labeling.errors import InsufficientDataError
from labeling.photo import Pixels
from labeling.progress import Progress, ignore_progress
from labeling.traits.shape import measure_shape
from labeling.traits.surface import measure_surface

MIN_OBJECTS = 30


@dataclass(frozen=True)
class Trait:
    name: str
    title: str
    dimension: int = 0  # 1 for a length, 2 for an area

    def format_unit(self, length_unit: str) -> str:
        return ["", length_unit, f"{length_unit}²"][self.dimension]


TRAITS = (
    Trait("area", "Area", 2),
    Trait("perimeter", "Perimeter", 1),
    Trait("length", "Length", 1),
    Trait("width", "Width", 1),
    Trait("solidity", "Solidity"),
    Trait("eccentricity", "Eccentricity"),
    Trait("circularity", "Circularity"),
    Trait("red", "Red"),
    Trait("green", "Green"),
    Trait("blue", "Blue"),
    Trait("exg", "Excess green"),
    Trait("contrast", "Contrast"),
    Trait("dissimilarity", "Dissimilarity"),
    Trait("homogeneity", "Homogeneity"),
    Trait("energy", "Energy"),
    Trait("correlation", "Correlation"),
    Trait("second_moment", "Second moment"),
)
Values = NDArray[np.float64]  # (objects, traits), in the order of TRAITS


def measure(pixels: Pixels, geometries: Sequence[MultiPolygon], progress: Progress = ignore_progress) -> Values:
    """Return (objects, traits) values in the order of `TRAITS`, in pixels.

    Colour and texture are NaN for too few pixels.
    """
    values = np.full((len(geometries), len(TRAITS)), np.nan)
    for row, geometry in enumerate(geometries):
        progress(row / len(geometries), "Measuring")
        found = measure_shape(geometry) | measure_surface(pixels, geometry)
        values[row] = [found.get(trait.name, np.nan) for trait in TRAITS]
    return values


def to_millimetres(values: Values, mm_per_pixel: float) -> Values:
    """Return `values`, which are in pixels, with lengths in mm and areas in mm²."""
    return values * mm_per_pixel ** np.array([trait.dimension for trait in TRAITS])


def validate_object_count(count: int) -> None:
    """Raise InsufficientDataError if `count` is below `MIN_OBJECTS`."""
    if count < MIN_OBJECTS:
        raise InsufficientDataError(
            f"Telling what is unusual takes at least {MIN_OBJECTS} objects, and this has {count}."
        )
