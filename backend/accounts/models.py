from enum import Enum, auto
from typing import Final

from django.contrib.auth.models import AbstractUser
from django.db import models

from backend.core.exceptions import Forbidden


class User(AbstractUser):
    """An admin is a superuser, and acts as owner of every project."""


class SystemActor(Enum):
    """A caller that is not a user. It has an admin's permissions, and rows store it as a null user."""

    COMMAND_LINE = auto()  # whoever runs a command can write to the data directory anyway
    SYSTEM = auto()  # the application itself: a background job, or a service's step that exceeds its caller's role


COMMAND_LINE: Final = SystemActor.COMMAND_LINE
SYSTEM: Final = SystemActor.SYSTEM

type Actor = User | SystemActor


def to_stored_user(actor: Actor) -> User | None:
    """Return the value of a user column for `actor`. Raise Forbidden if `actor` is missing or anonymous."""
    if isinstance(actor, SystemActor):
        return None
    # Stored as null, a missing user would be read back as SYSTEM.
    if not isinstance(actor, User):
        raise Forbidden("This needs a login.")
    return actor


def to_actor(stored_user: User | None) -> Actor:
    """Return the actor that a user column records. The column must use PROTECT, so that null is no deleted user."""
    return stored_user or SYSTEM


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)  # the token itself is never stored
    created_at = models.DateTimeField(auto_now_add=True)


class PasswordAttempt(models.Model):
    """A recent password attempt that has not succeeded."""

    name = models.CharField(max_length=150)
    address = models.CharField(max_length=100)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
