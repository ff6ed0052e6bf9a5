from pathlib import Path
from typing import Any

import click

from backend.cli.options import add_recipe_options, parse_recipe_options
from backend.cli.progress import print_warning, show_progress
from labeling.errors import ModelError
from labeling.models import hub
from labeling.models.embedder import EMBEDDER
from labeling.models.names import get_sam2_name
from labeling.recipes import RECIPES, parse_recipe_settings


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--check", is_flag=True, help="Download nothing; only say what is here.")
@add_recipe_options
def command(names: tuple[str, ...], check: bool, **options: Any) -> None:
    """Download models ahead of time, for a lab with no internet.

    Fetches those for clicks and class suggestions, those of the recipe, and each Hugging Face NAME.
    """
    recipe, settings = parse_recipe_options(options)
    if "prompts" in RECIPES[recipe].settings_class.model_fields:
        settings.setdefault("prompts", ["anything"])  # the prompt does not affect which models are needed
    missing_count = 0
    for name in dict.fromkeys(
        [get_sam2_name(), EMBEDDER, *parse_recipe_settings(recipe, settings).list_models(), *names]
    ):
        try:
            model_path = _locate_model(name, check)
        except ModelError as error:
            print_warning(f"Error: {error}")
            model_path = None
        click.echo(f"{name}\t{model_path or 'missing'}")
        missing_count += model_path is None
    if missing_count:
        raise SystemExit(1)


def _locate_model(name: str, check: bool) -> Path | None:
    if Path(name).expanduser().is_file():  # a checkpoint
        return Path(name).expanduser()
    if check:
        return hub.find_local_directory(name)
    with show_progress() as progress:
        return hub.fetch_model(name, progress)
