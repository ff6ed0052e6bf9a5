import os

import click

from backend.cli import data_option
from backend.cli.startup import start_django
from backend.core.exceptions import NotFound


@click.group()
def command() -> None:
    """Add a user, or make an API token."""


@command.command("add")
@click.argument("name")
@click.option("--admin", is_flag=True, help="An admin manages users and acts as owner of every project.")
@data_option
def add_user_command(name: str, admin: bool) -> None:
    """Add a user. Asks for a password, or takes GRAINMARK_PASSWORD."""
    start_django()
    from backend.accounts.services.users import add_user

    password = os.environ.get("GRAINMARK_PASSWORD") or click.prompt(
        "Password", hide_input=True, confirmation_prompt=True, err=True
    )
    add_user(name=name, password=password, admin=admin)
    click.echo(f"Added {name}.")


@command.command("token")
@click.argument("name")
@data_option
def create_token_command(name: str) -> None:
    """Print a new API token, and nothing else."""
    start_django()
    from backend.accounts.services.users import create_token, find_user_by_name

    user = find_user_by_name(name)
    if user is None or not user.is_active:
        raise NotFound(f"There is no active user named {name}.")
    click.echo(create_token(user=user, name="Command line"))
