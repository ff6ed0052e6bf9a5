import click

from backend.cli import data_option
from backend.cli.startup import start_django


@click.command()
@click.argument("queue", type=click.Choice(["quick", "models"]))
@click.option("--supervised", is_flag=True, hidden=True)
@data_option
def command(queue: str, supervised: bool) -> None:
    """Run one background worker. `grainmark serve` starts its own."""
    start_django()
    from backend.jobs.models import Queue
    from backend.jobs.services.worker import exit_with_parent, run_worker

    if supervised:
        exit_with_parent()
    run_worker(Queue(queue))
