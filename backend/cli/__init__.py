"""The `grainmark` command. Each subcommand is a module here with a click `command`, imported only when it runs."""

import os
from importlib import import_module
from typing import Any

import click

from backend.core.exceptions import ServiceError
from labeling.errors import LabelingError
from labeling.version import __version__

COMMANDS = {
    "serve": "Run the web app and its workers.",
    "user": "Add a user, or make an API token.",
    "import": "Add photos, folders or zips to a project, with or without labels.",
    "watch": "Add photos to a project as a camera writes them to a folder.",
    "export": "Write a project's dataset as COCO or YOLO.",
    "prelabel": "Outline the objects in photos, with no server.",
    "evaluate": "Score predicted objects against the truth.",
    "traits": "Measure the shape, colour and texture of labelled objects.",
    "models": "Fetch the models ahead of time.",
    "backup": "Save everything to a file or a folder, while people work.",
    "restore": "Bring a backup back into an empty installation.",
    "doctor": "Check the installation, and say how to mend it.",
    "worker": "Run one background worker.",
}


class LazyCommandGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return import_module(f"{__name__}.{'import_' if cmd_name == 'import' else cmd_name}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        """Run the subcommand, and convert input and I/O errors to one-line messages."""
        try:
            return super().invoke(ctx)
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            raise click.UsageError(" ".join(error.format_message().split())) from error
        except (ServiceError, LabelingError) as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            cause = error.strerror or str(error)
            raise click.ClickException(f"{error.filename}: {cause}." if error.filename else f"{cause}.") from error


def _set_data_directory(ctx: click.Context, parameter: click.Parameter, directory: str | None) -> None:
    if directory:
        os.environ["GRAINMARK_DATA"] = directory


data_option = click.option(
    "--data",
    metavar="DIR",
    callback=_set_data_directory,
    expose_value=False,
    help="The data folder. Default: GRAINMARK_DATA, else your user's data directory.",
)

name_encoding_option = click.option(
    "--name-encoding",
    default="",
    metavar="NAME",
    help="The encoding of names in zips and folders that are not UTF-8, such as gbk, shift_jis or cp866.",
)


@click.group(cls=LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="grainmark")
@data_option
def main() -> None:
    """Turn photos of grain into instance-segmentation datasets."""
