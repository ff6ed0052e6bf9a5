from pathlib import Path

import click

from backend.cli import data_option
from backend.cli.progress import show_progress
from backend.cli.startup import set_up_django, start_django
from backend.core.exceptions import ServiceError


@click.command()
@click.option(
    "--backup",
    "backup_path",
    type=click.Path(exists=True, path_type=Path),
    help="A backup file or folder, from which missing and damaged files are repaired.",
)
@data_option
def command(backup_path: Path | None) -> None:
    """Check the database, photos, broker, workers, storage, backups, models and GPU. Exits with 1 if one has failed."""
    set_up_django()
    from backend.operations.services import health

    try:
        start_django()
    except ServiceError as error:
        remedy = "Check DATABASE_URL and that the server is running; without it, that the data folder can be written."
        results = [health.HealthCheckResult("database", "failed", str(error), remedy)]
    else:
        with show_progress() as progress:
            results = [health.check_database(), *health.check_stored_files(backup_path, progress)]
        results += [health.check_workers(), health.check_backups()]
    results += [check() for check in health.DATABASE_INDEPENDENT_CHECKS]
    for result in results:
        click.echo(f"{result.level:<8}{result.subject:<10}{result.text}")
        if result.mend:
            click.echo(f"{'':<18}{result.mend}")
    raise SystemExit(any(result.level == "failed" for result in results))
