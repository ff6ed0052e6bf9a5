"""The settings that recipes with a text detector share."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from labeling.models.registry import Registry, detectors, segmenters

MAX_PROMPTS = 20


def _build_name_validator(registry: Registry[Any]) -> AfterValidator:
    def validate_name(name: str) -> str:
        if name not in registry.list_names():
            raise ValueError(f"choose one of {', '.join(registry.list_names())}")
        return name

    return AfterValidator(validate_name)


def _build_enum_updater(registry: Registry[Any]) -> Callable[[dict[str, Any]], None]:
    return lambda schema: schema.update(enum=registry.list_names())


Prompt = Annotated[str, Field(min_length=1, max_length=200)]
DetectorName = Annotated[str, _build_name_validator(detectors), Field(json_schema_extra=_build_enum_updater(detectors))]
SegmenterName = Annotated[
    str, _build_name_validator(segmenters), Field(json_schema_extra=_build_enum_updater(segmenters))
]


def parse_prompts(prompts: Sequence[str]) -> list[tuple[str, str]]:
    """Return the class name and phrase of each of `prompts`. Raise ValueError unless it is `words` or `class=words`."""
    pairs = [(parts[0].strip(), parts[-1].strip()) for parts in (prompt.split("=", 1) for prompt in prompts)]
    for prompt, (name, phrase) in zip(prompts, pairs, strict=True):
        if not name or not any(character.isalnum() for character in phrase):
            raise ValueError(f"The prompt {prompt!r} must be words, or a class name, '=' and words")
    return pairs
