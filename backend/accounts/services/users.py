"""Creates and updates users and their API tokens."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.dispatch import Signal
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from backend.accounts.models import ApiToken, User
from backend.accounts.services.throttling import clear_failed_attempts, throttle_password_attempt
from backend.core.exceptions import NotFound, ServiceError
from backend.core.realtime.events import get_user_group, recheck_access

_MAX_NAME_LENGTH = 150  # of `User.username`

user_deactivated = Signal()  # user, admin; sent inside the transaction


def find_user_by_name(name: str) -> User | None:
    """Return the user whose username equals `name` case-insensitively, or None."""
    name = User.normalize_username(name)
    # On SQLite `iexact` is a LIKE, whose pattern has a length limit.
    return User.objects.filter(username__iexact=name).first() if len(name) <= _MAX_NAME_LENGTH else None


@transaction.atomic
def add_user(*, name: str, password: str, admin: bool = False) -> User:
    if find_user_by_name(name):
        raise ServiceError(f"There is already a user named {name}.")
    user = User(username=name, is_superuser=admin)
    _set_password(user, password)
    with _convert_validation_errors():
        user.full_clean()
    user.save()
    return user


def get_first_admin_path() -> str | None:
    """Return the path of the one-time link that creates the first admin, or None if an admin exists."""
    return None if has_admin() else reverse("first-admin", args=[_derive_first_admin_token()])


def has_admin() -> bool:
    return User.objects.filter(is_superuser=True).exists()


def check_first_admin_token(token: str) -> None:
    if has_admin() or not constant_time_compare(token, _derive_first_admin_token()):
        raise NotFound("This link is wrong, or has been used. Log in instead.")


@transaction.atomic
def add_first_admin(*, token: str, name: str, password: str) -> User:
    check_first_admin_token(token)
    return add_user(name=name, password=password, admin=True)


def change_password(*, user: User, current: str, new: str, address: str) -> None:
    """Set the password to `new`. This invalidates the user's other sessions, which store a hash of the password."""
    with throttle_password_attempt(user.username, address):
        if not user.check_password(current):
            raise ServiceError("The current password is wrong.")
    _set_password(user, new)
    user.save(update_fields=["password"])
    recheck_access(get_user_group(user.id))


@transaction.atomic
def update_user(
    *,
    acting_admin: User,
    user: User,
    password: str | None = None,
    active: bool | None = None,
    admin: bool | None = None,
) -> None:
    """Update `user` from the arguments that are not None. The caller has checked that `acting_admin` is an admin."""
    admins = set(User.objects.select_for_update(no_key=True).filter(is_superuser=True, is_active=True))
    if False in (active, admin) and admins == {user}:
        raise ServiceError(f"{user.username} is the only admin. Make another admin first.")
    if active is False and user == acting_admin:
        raise ServiceError("You cannot deactivate your own account. Ask another admin.")
    if password is not None:
        _set_password(user, password)
        # Whoever knew the old password could have made a token.
        user.api_tokens.all().delete()
        clear_failed_attempts(user.username)
    user.is_active = user.is_active if active is None else active
    user.is_superuser = user.is_superuser if admin is None else admin
    user.save()
    if active is False:
        user_deactivated.send(User, user=user, admin=acting_admin)
    recheck_access(get_user_group(user.id))


def create_token(*, user: User, name: str) -> str:
    """Return a new API token in plain text. Only its hash is stored."""
    token = secrets.token_hex(24)
    ApiToken.objects.create(user=user, name=name, digest=hash_token(token))
    return token


def revoke_token(*, user: User, token_id: int) -> None:
    if not user.api_tokens.filter(id=token_id).delete()[0]:
        raise NotFound("You have no such token.")


def hash_token(secret: str) -> str:
    """Return the SHA-256 hex digest of `secret`."""
    return hashlib.sha256(secret.encode()).hexdigest()


def _derive_first_admin_token() -> str:
    # Derived from the secret key, so that it is the same in every process and after a restart.
    return salted_hmac("first admin", "", algorithm="sha256").hexdigest()[:32]


def _set_password(user: User, password: str) -> None:
    with _convert_validation_errors():
        validate_password(password, user)
    user.set_password(password)


@contextmanager
def _convert_validation_errors() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise ServiceError(" ".join(error.messages)) from error
