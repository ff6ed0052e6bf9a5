"""The VC-NMS paper's recipe: a text detector proposes boxes, green cover selects among them, and SAM outlines each
plant.
"""

from functools import partial

from labeling.instances import Instance
from labeling.photo import Pixels
from labeling.progress import Progress, ignore_progress
from labeling.recipes.plants.settings import PlantsSettings

__all__ = ["PlantsSettings", "find_objects"]


def find_objects(pixels: Pixels, settings: PlantsSettings, progress: Progress = ignore_progress) -> list[Instance]:
    # The web app imports this package for its settings alone.
    from labeling.recipes.plants.pipeline import find_plants
    from labeling.recipes.vegetation.analysis import find_plants_in_photo

    return find_plants_in_photo(pixels, settings, partial(find_plants, settings), progress)
