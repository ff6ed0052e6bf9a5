from pathlib import Path

import click
from django.template.defaultfilters import filesizeformat

from backend.cli import data_option
from backend.cli.progress import print_warning, show_progress
from backend.cli.startup import start_django
from backend.core.exceptions import ServiceError


@click.command()
@click.argument("target", metavar="FILE", type=click.Path(path_type=Path))
@data_option
def command(target: Path) -> None:
    """Save the database, photos and exports as a new zip. Given a folder, copy only what it has no intact copy of."""
    start_django()
    from backend.operations.services.backup import create_backup

    with show_progress() as progress:
        report = create_backup(target, progress)
    for warning in report.warnings:
        print_warning(warning)
    if error := report.format_error(target):
        raise ServiceError(error)
    click.echo(f"Backed up to {target}: {filesizeformat(report.copied_bytes)} copied.")
