from pathlib import Path
from typing import Any

import click

from backend.cli import data_option
from backend.cli.options import class_map_option
from backend.cli.progress import print_warning, show_progress
from backend.cli.startup import start_django
from backend.core.exceptions import ServiceError
from backend.core.formatting import format_count
from labeling.formats.layouts import LAYOUTS


@click.command()
@click.argument("project_name", metavar="PROJECT")
@click.option("--format", type=click.Choice(list(LAYOUTS)), required=True)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True, metavar="FILE.zip")
@click.option("--all", is_flag=True, help="Also photos that are not approved. Objects with no class go out as unnamed.")
@click.option("--tile", metavar="auto|off|PX", help="Cut the photos into tiles. Default: auto for YOLO, else off.")
@click.option("--overlap", type=int, metavar="PX", help="Of the tiles. Default: one object's length.")
@click.option("--no-photos", is_flag=True, help="Labels only.")
@click.option("--lot", "lot_names", multiple=True, metavar="NAME", help="Only this lot. Can be repeated.")
@class_map_option
@click.option("--other-classes", default="", metavar="NAME", help="One name for all classes that --map does not list.")
@data_option
def command(project_name: str, out: Path, no_photos: bool, lot_names: tuple[str, ...], **options: Any) -> None:
    """Write the approved photos of PROJECT and their objects as a dataset, split for training."""
    start_django()
    from backend.datasets.serializers.exports import ExportChoicesSerializer
    from backend.datasets.services.exports.planning import freeze_export_plan
    from backend.datasets.services.exports.schemas import ExportOptions
    from backend.datasets.services.exports.writer import write_export
    from backend.projects.services.projects import resolve_project

    project = resolve_project(project_name)
    lots = dict(project.lots.values_list("name", "id"))
    if unknown := [name for name in lot_names if name not in lots]:
        raise ServiceError(f"{project.name} has no lot named {unknown[0]}.")
    serializer = ExportChoicesSerializer(
        data=options | {"photos": not no_photos, "lots": [lots[name] for name in lot_names]}
    )
    if not serializer.is_valid():
        name, errors = next(iter(serializer.errors.items()))
        raise click.UsageError(f"--{name}: {errors[0]}")
    try:
        plan = freeze_export_plan(project, ExportOptions(**serializer.validated_data))
    except ServiceError as error:
        if error.code == "nothing_approved":
            raise ServiceError(f"{project.name} has no approved photos to export. Add --all for the others.") from error
        raise
    for line in *plan.summary.notes, *plan.summary.warnings:
        print_warning(line)
    try:
        with show_progress() as progress:
            summary = write_export(plan, out, progress).summary
    except OSError as error:
        raise ServiceError(f"{out}: {error.strerror}.") from error
    for line in summary.warnings[len(plan.summary.warnings) :]:
        print_warning(line)
    splits = ", ".join(f"{count:,} {split}" for split, count in summary.photo_counts.items())
    click.echo(
        f"{out}: {format_count(summary.photo_count, 'photo')} ({splits}), "
        f"{format_count(summary.object_count, 'object')}."
    )
