from typing import Literal, Self

from pydantic import Field, model_validator

from labeling.models.registry import detectors
from labeling.recipes.prompts import MAX_PROMPTS, DetectorName, Prompt, parse_prompts
from labeling.recipes.settings import RecipeSettings, build_model_field
from labeling.recipes.vegetation.settings import VegetationSettings

Suppression = Literal["vc-nms", "greedy", "soft-linear", "soft-gaussian"]
PointRule = Literal["farthest", "random", "entropy"]


class _PromptSettings(RecipeSettings):
    """A separate base class, so that these fields come first on the form."""

    prompts: list[Prompt] = Field(
        ["plant=a green plant"],
        title="Prompts",
        description="One for each class: its name, or the name and what to look for.",
        min_length=1,
        max_length=MAX_PROMPTS,
    )
    detector: DetectorName = Field("grounding-dino", title="Detector", description="Finds boxes around plants.")


class PlantsSettings(VegetationSettings, _PromptSettings):
    threshold: float | None = Field(
        None, title="Lowest score", description="Of a candidate box. By default 0.4 of the detector's own.", gt=0, le=1
    )
    enhance_green: bool = Field(True, title="Enhance green", description="Strengthen the green that the models see.")
    suppression: Suppression = Field(
        "vc-nms", title="Suppression", description="How one box is kept for each plant: VC-NMS, or a baseline."
    )
    beta: float = Field(
        0.7, title="β", description="In VC-NMS, the weight of green cover against the detector's score.", ge=0, le=1
    )
    mend_boxes: bool = Field(
        True, title="Mend boxes", description="Add plants that the detector missed, and drop boxes around one leaf."
    )
    hints: Literal["both", "box", "points"] = Field(
        "both", title="Hints", description="What SAM is given: a box and points, or only one of them."
    )
    point_rule: PointRule = Field(
        "farthest",
        title="Point rule",
        description="After the similarity map's best: farthest or random. Or by entropy.",
    )
    positive_points: int = Field(2, title="Positive points", description="Points on the plant.", ge=1, le=10)
    negative_points: int = Field(2, title="Negative points", description="Points beside the plant.", ge=0, le=10)
    detector_model: str | None = build_model_field(None, "Detector model", "A hub name, a folder or a .pth checkpoint.")

    @model_validator(mode="after")
    def _validate_prompts(self) -> Self:
        parse_prompts(self.prompts)
        return self

    def list_models(self) -> list[str]:
        name = self.detector_model or detectors.get_default_model(self.detector)
        return super().list_models() + ([name] if name else [])
