from typing import Literal, Self

from pydantic import Field, model_validator

from labeling.models.registry import detectors, segmenters
from labeling.recipes.prompts import MAX_PROMPTS, DetectorName, Prompt, SegmenterName, parse_prompts
from labeling.recipes.settings import RecipeSettings, build_model_field

MAX_CELLS = 30  # along one side


class TextSettings(RecipeSettings):
    prompts: list[Prompt] = Field(
        [],
        title="Prompts",
        description="One for each class: its name, or the name and what to look for, as in wheat=a wheat grain.",
        max_length=MAX_PROMPTS,
    )
    find: Literal["prompts", "everything"] = Field(
        "prompts", title="Find", description="With everything, SAM outlines what lies under a grid of points, unnamed."
    )
    detector: DetectorName = Field(
        "grounding-dino", title="Detector", description="Finds a box for each object that a prompt names."
    )
    segmenter: SegmenterName = Field("sam2", title="Segmenter", description="Outlines what is in a box.")
    threshold: float | None = Field(
        None, title="Lowest score", description="Lower it to find more. By default the detector chooses.", gt=0, le=1
    )
    object_size: float | None = Field(
        None,
        title="Object size",
        description="The length of a typical object, in pixels. By default estimated.",
        ge=4,
        le=1e5,
    )
    smallest_object: float | None = Field(
        None, title="Smallest object", description="Anything shorter, in pixels, is dust.", ge=4, le=1e5
    )
    tiling: Literal["overlap", "stitch", "whole"] = Field(
        "overlap", title="Tiling", description="Overlapping patches, plain patches stitched, or the whole photo."
    )
    columns: int | None = Field(
        None, title="Columns", description="Of patches. By default from the object size.", ge=1, le=MAX_CELLS
    )
    rows: int | None = Field(
        None, title="Rows", description="Of patches. By default from the object size.", ge=1, le=MAX_CELLS
    )
    overlap: float | None = Field(
        None, title="Overlap", description="As a share of the photo. By default from the object size.", ge=0, le=0.5
    )
    detector_model: str | None = build_model_field(None, "Detector model", "A hub name, a folder or a .pth checkpoint.")
    segmenter_model: str | None = build_model_field(
        None, "Segmenter model", "A hub name, a folder or a .pth checkpoint."
    )

    @model_validator(mode="after")
    def _validate_prompts(self) -> Self:
        if self.find == "prompts" and not self.prompts:
            raise ValueError("The text recipe needs a prompt, such as 'a seed'")
        self.parse_prompts()
        return self

    def parse_prompts(self) -> list[tuple[str, str]]:
        return parse_prompts(self.prompts)

    def list_models(self) -> list[str]:
        names = [self.segmenter_model or segmenters.get_default_model(self.segmenter)]
        if self.find == "prompts":
            names.append(self.detector_model or detectors.get_default_model(self.detector))
        return [name for name in names if name]
