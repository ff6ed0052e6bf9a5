"""The base class of recipe settings. Their titles, descriptions and limits also define the app's settings form."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, field_validator

from labeling.errors import RecipeError
from labeling.geometry import MAX_COORDINATE

MAX_REGIONS = 100


def _validate_region(region: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    if region[0] >= region[2] or region[1] >= region[3]:
        raise ValueError("a region is left, top, right, bottom, with left < right and top < bottom")
    return region


Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Region = Annotated[tuple[Coordinate, Coordinate, Coordinate, Coordinate], AfterValidator(_validate_region)]


def build_model_field(default: str | None, title: str, description: str) -> Any:
    """Return a field that names a model, directory or checkpoint. In the app, only an admin may change it."""
    return Field(default, title=title, description=description, max_length=500, json_schema_extra={"admin": True})


class RecipeSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)

    ignore: list[Region] = Field(
        [],
        title="Regions to ignore",
        description="Left, top, right, bottom in pixels, such as a ruler. Objects centred there are left out.",
        max_length=MAX_REGIONS,
    )

    @field_validator("*")
    @classmethod
    def _reject_control_characters(cls, value: Any) -> Any:
        texts = value if isinstance(value, list) else [value]
        if any(isinstance(text, str) and min(text, default=" ") < " " for text in texts):
            raise ValueError("text must be on one line, without control characters")
        return value

    def list_models(self) -> list[str]:
        """Return the hub names, directories or checkpoints that a run with these settings loads."""
        return []

    @classmethod
    def from_values(cls, values: dict[str, Any]) -> Self:
        """Return the settings for `values`, or raise a RecipeError that names each invalid one."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise RecipeError(" ".join(cls._format_error(problem) for problem in error.errors()[:5])) from error

    @classmethod
    def _format_error(cls, problem: Any) -> str:
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if not problem["loc"]:
            return f"{message}."
        name = problem["loc"][0]
        if name not in cls.model_fields:
            return f"This recipe has no setting {name!r}; it has {', '.join(cls.model_fields)}."
        return f"{cls.model_fields[name].title or name}: {message[0].lower()}{message[1:]}."
