"""Recipes find the objects in a photo and outline them. `prelabel` runs one."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from labeling.errors import GeometryError, PhotoError, RecipeError
from labeling.geometry import repair_geometry
from labeling.instances import Instance
from labeling.photo import Pixels, read_photo
from labeling.progress import Progress, ignore_progress
from labeling.recipes.settings import RecipeSettings

DEFAULT_RECIPE = "belt"


@dataclass(frozen=True)
class Recipe:
    """`module` holds the settings class and `find_objects(pixels, settings, progress)`. It imports torch lazily."""

    title: str
    summary: str
    module: str
    settings_name: str

    @property
    def settings_class(self) -> type[RecipeSettings]:
        return resolve_name(f"{self.module}:{self.settings_name}")

    def find_objects(self, pixels: Pixels, settings: RecipeSettings, progress: Progress) -> list[Instance]:
        return resolve_name(f"{self.module}:find_objects")(pixels, settings, progress)


RECIPES = {
    "belt": Recipe("Belt", "Outlines everything on a plain background.", "labeling.recipes.belt", "BeltSettings"),
    "text": Recipe("Text", "Finds what your prompts name, on any background.", "labeling.recipes.text", "TextSettings"),
    "plants": Recipe(
        "Plants", "Green plants in pots or trays, also where they touch.", "labeling.recipes.plants", "PlantsSettings"
    ),
    "seedlings": Recipe(
        "Seedlings", "Green seedlings on soil. Needs no detector.", "labeling.recipes.seedlings", "SeedlingsSettings"
    ),
}


def parse_recipe_settings(recipe: str, values: dict[str, Any]) -> RecipeSettings:
    """Return the validated settings of `recipe` from `values`, with defaults for the rest."""
    if recipe not in RECIPES:
        raise RecipeError(f"There is no recipe {recipe!r}; choose one of {', '.join(RECIPES)}.")
    return RECIPES[recipe].settings_class.from_values(values)


def prelabel(
    photo: Path | str | Pixels, recipe: str = DEFAULT_RECIPE, *, progress: Progress = ignore_progress, **settings: Any
) -> list[Instance]:
    """Return the objects in `photo`, a file or (height, width, 3) RGB pixels.

    Their outlines are valid and inside it.
    """
    validated_settings = parse_recipe_settings(recipe, settings)
    pixels = _load_pixels(photo)
    objects = []
    for instance in RECIPES[recipe].find_objects(pixels, validated_settings, progress):
        with contextlib.suppress(GeometryError):  # the shape has no area after snapping to the grid
            objects.append(
                replace(instance, geometry=repair_geometry(instance.geometry, (pixels.shape[1], pixels.shape[0])))
            )
    return [instance for instance in objects if not _is_ignored(instance, validated_settings)]


def _load_pixels(photo: Path | str | Pixels) -> Pixels:
    if isinstance(photo, Path | str):
        return read_photo(photo)
    pixels = np.asarray(photo)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise PhotoError(f"Pixels must be uint8 RGB of shape (height, width, 3), not {pixels.dtype} {pixels.shape}.")
    return pixels


def _is_ignored(instance: Instance, settings: RecipeSettings) -> bool:
    if not settings.ignore:
        return False
    x, y = instance.geometry.centroid.coords[0]
    return any(left <= x < right and top <= y < bottom for left, top, right, bottom in settings.ignore)
