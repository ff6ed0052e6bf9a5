import time
from contextlib import suppress
from pathlib import Path

import click

from backend.cli import data_option, name_encoding_option
from backend.cli.progress import print_warning
from backend.cli.startup import start_django


@click.command()
@click.argument("project")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--lot-pattern",
    default="",
    metavar="REGEX",
    help="Takes the lot from the file name: the first group, as in '^(.+)_\\d+'. Default: the subfolder.",
)
@click.option("--settle", default=3.0, type=click.FloatRange(0.1), help="Seconds that a file must stay unchanged.")
@name_encoding_option
@data_option
def command(project: str, folder: Path, lot_pattern: str, settle: float, name_encoding: str) -> None:
    """Add the photos and zips in FOLDER to PROJECT as they are written, until Ctrl-C."""
    start_django()
    from backend.photos.services.watcher import DirectoryWatcher
    from backend.projects.services.projects import resolve_project

    watcher = DirectoryWatcher(resolve_project(project, create=True), folder, lot_pattern, name_encoding)
    print_warning(f"Watching {folder}. Ctrl-C stops it.")
    with suppress(KeyboardInterrupt):
        while True:
            for result in watcher.poll_directory():
                if result.photo and result.outcome == "added":
                    lot = result.photo.lot
                    click.echo(f"Added {result.path}" + (f" to the lot {lot.name}" if lot else ""))
                    if result.detail:
                        print_warning(result.detail)
                # Each start finds the earlier files again, under the paths that they were added with.
                elif result.outcome != "duplicate" or (result.photo and result.photo.source_path != result.path):
                    print_warning(result.detail)
            time.sleep(settle)
