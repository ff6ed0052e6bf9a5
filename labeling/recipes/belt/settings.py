from pydantic import Field

from labeling.models.names import get_sam2_name
from labeling.recipes.settings import RecipeSettings


class BeltSettings(RecipeSettings):
    object_size: float | None = Field(
        None,
        title="Object size",
        description="The length of a typical object, in pixels. Left empty, it is measured in each photo.",
        ge=8,
        le=10_000,
    )
    smallest_object: float | None = Field(
        None,
        title="Smallest object",
        description="Anything shorter, in pixels, is dust. Left empty: 20, or a tenth of the object size if more.",
        ge=4,
        le=10_000,
    )
    body_only: bool = Field(
        False,
        title="Body only",
        description="Outline a seed without its tuft, hairs or awn, and an insect without its legs.",
    )

    def list_models(self) -> list[str]:
        return [get_sam2_name()]
