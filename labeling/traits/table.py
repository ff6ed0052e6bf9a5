"""Formats traits as CSV cells, for the command line and the app."""

import math

import numpy as np
from numpy.typing import NDArray

from labeling.traits import TRAITS, Values, to_millimetres

COLUMNS = ["x", "y", "unit", *(trait.name for trait in TRAITS)]
OUTLIER_COLUMNS = ["decision_score", "unusual"]
Cell = str | float | None


def format_trait_cells(
    centres_xy: NDArray[np.floating], values: Values, mm_per_pixel: float | None
) -> list[list[Cell]]:
    """Return a row of `COLUMNS` for each object.

    `values` are in pixels, and are converted if `mm_per_pixel` is given.
    """
    unit, scaled = "mm" if mm_per_pixel else "px", to_millimetres(values, mm_per_pixel or 1)
    return [
        [round(x, 1), round(y, 1), unit, *map(_round_value, row)]
        for (x, y), row in zip(centres_xy.tolist(), scaled.tolist(), strict=True)
    ]


def format_outlier_cells(score: float) -> list[Cell]:
    """Return the cells of `OUTLIER_COLUMNS` for a decision `score`; empty if it is NaN."""
    return [None, None] if math.isnan(score) else [_round_value(score), "yes" if score < 0 else "no"]


def _round_value(value: float) -> float | None:
    return None if math.isnan(value) else float(f"{value:.7g}")
