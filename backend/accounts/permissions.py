"""Request authentication, and the admin check."""

from typing import cast

from django.http import HttpRequest
from rest_framework import authentication, exceptions
from rest_framework.request import Request

from backend.accounts.models import Actor, ApiToken, SystemActor, User
from backend.accounts.services.users import hash_token
from backend.core.exceptions import Forbidden


def is_admin(user: Actor) -> bool:
    return isinstance(user, SystemActor) or (isinstance(user, User) and user.is_superuser)


def require_admin(user: Actor) -> None:
    if not is_admin(user):
        raise Forbidden("Only an admin can do this.")


class TokenAuthentication(authentication.TokenAuthentication):
    """DRF's `Authorization: Token …`, against hashed tokens."""

    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        token = ApiToken.objects.select_related("user").filter(digest=hash_token(key), user__is_active=True).first()
        if token is None:
            raise exceptions.AuthenticationFailed("The API token is unknown or revoked.")
        return token.user, token


def get_request_user(request: HttpRequest | Request) -> User:
    """Return `request.user` typed as User. Views require authentication by default, so this only narrows the type."""
    return cast(User, request.user)


def get_client_address(request: HttpRequest | Request) -> str:
    return request.META.get("REMOTE_ADDR", "")[:100]
