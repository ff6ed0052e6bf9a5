from typing import Any

from django.contrib import auth
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view, permission_classes
from rest_framework.generics import ListAPIView, RetrieveAPIView
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.models import ApiToken, User
from backend.accounts.permissions import get_client_address, get_request_user, require_admin
from backend.accounts.serializers import (
    FirstAdminSerializer,
    NewTokenSerializer,
    NewUserSerializer,
    PasswordChangeSerializer,
    TokenSerializer,
    UserChangesSerializer,
    UserSerializer,
)
from backend.accounts.services.users import (
    add_first_admin,
    add_user,
    change_password,
    create_token,
    hash_token,
    revoke_token,
    update_user,
)
from backend.core.exceptions import NotFound
from backend.core.generics import CreateResourceView, ResourceView, UpdateResourceView
from backend.core.serializers import validate_data


@extend_schema(request=FirstAdminSerializer, responses={201: UserSerializer})
@api_view(["POST"])
@permission_classes([AllowAny])
def create_first_admin(request: Request) -> Response:
    """Creates the first admin, and logs them in."""
    user = add_first_admin(**validate_data(FirstAdminSerializer, request.data))
    auth.login(request, user)
    return Response(UserSerializer(user).data, 201)


class CurrentUserDetail(ResourceView, RetrieveAPIView):
    serializer_class = UserSerializer

    def get_object(self) -> User:
        return get_request_user(self.request)


@extend_schema(request=PasswordChangeSerializer, responses={204: None})
@api_view(["POST"])
def change_own_password(request: Request) -> Response:
    """Changes your password, and ends your other logins."""
    user = get_request_user(request)
    change_password(
        user=user, address=get_client_address(request), **validate_data(PasswordChangeSerializer, request.data)
    )
    _preserve_session(request, user)
    return Response(status=204)


class TokenList(ResourceView, ListAPIView):
    serializer_class = TokenSerializer
    pagination_class = None

    def get_queryset(self) -> QuerySet[ApiToken]:
        return get_request_user(self.request).api_tokens.order_by("id")

    @extend_schema(responses={201: NewTokenSerializer})
    def post(self, request: Request) -> Response:
        token = create_token(user=get_request_user(request), **self.validate_input())
        api_token = self.get_queryset().get(digest=hash_token(token))
        return Response({**TokenSerializer(api_token).data, "token": token}, 201)


class TokenDetail(ResourceView):
    def delete(self, request: Request, token_id: int) -> Response:
        revoke_token(user=get_request_user(request), token_id=token_id)
        return Response(status=204)


class AdminView(ResourceView):
    def authorize(self, method: str) -> None:
        require_admin(get_request_user(self.request))


class UserList(AdminView, ListAPIView, CreateResourceView):
    queryset = User.objects.order_by("id")
    serializer_class = UserSerializer
    input_serializer_class = NewUserSerializer

    def perform_create(self, data: dict[str, Any]) -> User:
        return add_user(**data)


class UserDetail(AdminView, UpdateResourceView):
    serializer_class = UserSerializer
    input_serializer_class = UserChangesSerializer

    def get_object(self) -> User:
        user = User.objects.filter(id=self.kwargs["user_id"]).first()
        if user is None:
            raise NotFound("There is no such user.")
        return user

    def perform_update(self, instance: User, data: dict[str, Any]) -> User:
        admin = get_request_user(self.request)
        update_user(acting_admin=admin, user=instance, **data)
        if instance == admin and "password" in data:
            _preserve_session(self.request, instance)
        return instance


def _preserve_session(request: Request, user: User) -> None:
    if request.auth is None:  # session authentication, not an API token
        auth.update_session_auth_hash(request, user)
