from pathlib import Path

import click

from backend.cli import data_option
from backend.cli.progress import print_warning, show_progress
from backend.cli.startup import start_django
from backend.core.formatting import format_count


@click.command()
@click.argument("backup", metavar="FILE", type=click.Path(exists=True, path_type=Path))
@data_option
def command(backup: Path) -> None:
    """Verify a backup file or folder, and restore it into an empty installation, on SQLite or PostgreSQL.

    A missing or damaged file is named, the rest is restored, and the exit status is then 1.
    """
    start_django()
    from backend.operations.services.restore import restore_backup

    with show_progress() as progress:
        report = restore_backup(backup, progress)
    for warning in report.warnings:
        print_warning(warning)
    for file in report.unavailable:
        print_warning(f"Not restored: {file.description} is missing from the backup or does not match its checksum.")
    manifest = report.state.manifest
    state_name = f"the backup of {manifest.created_at:%Y-%m-%d %H:%M} UTC" if manifest else report.state.database_name
    click.echo(f"Restored {state_name}, with {format_count(report.restored_count, 'file')}.")
    if report.unavailable:
        click.echo(
            f"{format_count(len(report.unavailable), 'file')} could not be restored. "
            "Upload the photos again, or run `grainmark doctor --backup PATH` with another backup."
        )
    if report.warnings or report.unavailable:
        raise click.exceptions.Exit(1)
