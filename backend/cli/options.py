"""Options that several commands share: --map, and the settings of the recipes."""

from collections.abc import Callable
from typing import Any

import click

from labeling.recipes import DEFAULT_RECIPE, RECIPES
from labeling.recipes.fields import SettingField, list_setting_fields


def _parse_class_map(
    context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str | None]:
    if any("=" not in pair for pair in pairs):
        raise click.BadParameter("write CLASS=NAME, or CLASS= to leave the class out.")
    return {old: new.strip() or None for old, _, new in (pair.rpartition("=") for pair in pairs)}


class_map_option = click.option(
    "--map",
    "class_map",
    multiple=True,
    metavar="CLASS=NAME",
    callback=_parse_class_map,
    help="Give a class's objects another name; CLASS= leaves them out. Can be repeated.",
)


_OPTION_NAMES = {"prompts": "--prompt"}
_OPTION_ARGUMENTS: dict[str, dict[str, Any]] = {
    "integer": {"type": int},
    "number": {"type": float},
    "boolean": {"type": bool, "metavar": "yes|no"},
    "string": {},
    "texts": {"multiple": True},
    "regions": {"type": float, "nargs": 4, "multiple": True, "metavar": "L T R B"},
}


def add_recipe_options(command: Callable[..., None]) -> Callable[..., None]:
    """Return `command` with --recipe and an option for each setting of any recipe."""
    by_name: dict[str, dict[str, SettingField]] = {}
    for recipe in RECIPES:
        for field in list_setting_fields(recipe):
            by_name.setdefault(field.name, {})[recipe] = field
    for name, by_recipe in reversed(by_name.items()):
        field = next(iter(by_recipe.values()))
        arguments = {"metavar": "|".join(field.choices)} if field.kind == "choice" else _OPTION_ARGUMENTS[field.kind]
        default = f" Default: {field.default}." if field.default else ""
        text = f"({', '.join(by_recipe)}) {field.description}{default}"
        command = click.option(_get_option_name(name), name, help=text, **arguments)(command)
    text = f"Default: {DEFAULT_RECIPE}, or text if there is a --prompt."
    return click.option("--recipe", type=click.Choice(list(RECIPES)), help=text)(command)


def parse_recipe_options(options: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Return the recipe name and its explicitly set values from the parsed `options`."""
    settings = {name: value for name, value in options.items() if value is not None and value != ()}
    recipe = settings.pop("recipe", "text" if "prompts" in settings else DEFAULT_RECIPE)
    for name in settings.keys() - RECIPES[recipe].settings_class.model_fields.keys():
        supporting_recipes = " or ".join(
            other for other in RECIPES if name in RECIPES[other].settings_class.model_fields
        )
        raise click.ClickException(
            f"{_get_option_name(name)} is a setting of --recipe {supporting_recipes}, not of {recipe}."
        )
    return recipe, settings


def _get_option_name(name: str) -> str:
    return _OPTION_NAMES.get(name, f"--{name.replace('_', '-')}")
