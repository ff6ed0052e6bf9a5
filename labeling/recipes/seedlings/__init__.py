"""The seedling paper's recipe: ExGR, multi-Otsu and connected components give SAM one point on each seedling."""

from functools import partial
from typing import Literal

from pydantic import Field

from labeling.instances import Instance
from labeling.photo import Pixels
from labeling.progress import Progress, ignore_progress
from labeling.recipes.vegetation.settings import VegetationSettings


class SeedlingsSettings(VegetationSettings):
    components: Literal["plants", "plain"] = Field(
        "plants",
        title="Components",
        description="Join loose leaves and part touching plants, or take each patch of green as the paper does.",
    )


def find_objects(pixels: Pixels, settings: SeedlingsSettings, progress: Progress = ignore_progress) -> list[Instance]:
    # The web app imports this package for its settings alone.
    from labeling.recipes.seedlings.pipeline import find_seedlings
    from labeling.recipes.vegetation.analysis import find_plants_in_photo

    return find_plants_in_photo(pixels, settings, partial(find_seedlings, settings), progress)
