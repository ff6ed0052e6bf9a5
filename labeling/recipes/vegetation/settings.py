from typing import Literal

from pydantic import Field

from labeling.models.registry import segmenters
from labeling.recipes.settings import RecipeSettings, build_model_field


class VegetationSettings(RecipeSettings):
    object_size: float | None = Field(
        None,
        title="Plant size",
        description="The width of a typical plant, in pixels. Set it where most plants touch. By default estimated.",
        ge=8,
        le=1e5,
    )
    smallest_object: float | None = Field(
        None, title="Smallest plant", description="Anything shorter, in pixels, is moss or algae.", ge=4, le=1e5
    )
    edges: Literal["colour", "sam"] = Field(
        "colour", title="Edges", description="Follow the leaves' colour, or keep SAM's outlines as the papers do."
    )
    segmenter: Literal["sam2", "sam"] = Field("sam2", title="Segmenter", description="Outlines each plant.")
    segmenter_model: str | None = build_model_field(
        None, "Segmenter model", "A hub name, a folder or a .pth checkpoint."
    )

    def list_models(self) -> list[str]:
        return [name for name in [self.segmenter_model or segmenters.get_default_model(self.segmenter)] if name]
