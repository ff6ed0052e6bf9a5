"""The default recipe: outlines whatever is not background. docs/recipes.md explains the steps."""

from labeling.instances import Instance
from labeling.photo import Pixels
from labeling.progress import Progress, ignore_progress
from labeling.recipes.belt.settings import BeltSettings

__all__ = ["BeltSettings", "find_objects"]


def find_objects(pixels: Pixels, settings: BeltSettings, progress: Progress = ignore_progress) -> list[Instance]:
    from labeling.recipes.belt.pipeline import (
        outline_objects,  # the web app imports this package for its settings alone
    )

    return outline_objects(pixels, settings, progress)
