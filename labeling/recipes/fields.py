"""Describes a recipe's settings, from which the command line builds its options and the app its form."""

from dataclasses import dataclass
from typing import Any, Literal

from labeling.recipes import RECIPES

Kind = Literal["integer", "number", "boolean", "string", "choice", "texts", "regions"]


@dataclass(frozen=True)
class SettingField:
    name: str
    title: str
    description: str
    kind: Kind
    default: Any
    choices: list[str]
    admin: bool  # it names a model, a directory or a checkpoint


def list_setting_fields(recipe: str) -> list[SettingField]:
    """Return the fields of `recipe`, with the regions to ignore last."""
    properties = RECIPES[recipe].settings_class.model_json_schema()["properties"]
    fields = [_parse_field(name, schema) for name, schema in properties.items()]
    return sorted(fields, key=lambda field: field.kind == "regions")


def _parse_field(name: str, schema: dict[str, Any]) -> SettingField:
    schema = schema.get("anyOf", [{}])[0] | schema  # an optional setting is "its type, or null"
    kind = schema["type"]
    if "enum" in schema:
        kind = "choice"
    elif kind == "array":
        kind = "texts" if schema["items"]["type"] == "string" else "regions"
    choices, is_admin = schema.get("enum", []), schema.get("admin", False)
    return SettingField(
        name, schema["title"], schema.get("description", ""), kind, schema.get("default"), choices, is_admin
    )
