from typing import Any

from django.contrib import auth
from django.db.models import QuerySet
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view, permission_classes
from rest_framework.generics import DestroyAPIView, ListAPIView
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.permissions import get_request_user
from backend.accounts.serializers import CredentialsSerializer
from backend.core.generics import CreateResourceView
from backend.core.serializers import validate_data
from backend.projects.api.projects import ProjectScopedView
from backend.projects.models import Invitation, Membership, Role
from backend.projects.selectors import get_members, get_pending_invitations
from backend.projects.serializers import (
    AcceptanceSerializer,
    InvitationSerializer,
    MemberSerializer,
    NewInvitationSerializer,
    NewMemberSerializer,
    ProjectSerializer,
    RoleChoiceSerializer,
)
from backend.projects.services import members


class MemberList(ProjectScopedView, ListAPIView, CreateResourceView):
    serializer_class = MemberSerializer
    input_serializer_class = NewMemberSerializer
    pagination_class = None

    def get_queryset(self) -> QuerySet[Membership]:
        return get_members(self.project)

    def perform_create(self, data: dict[str, Any]) -> Membership:
        """Adds someone who has an account already."""
        return members.add_member(user=self.user, project=self.project, **data)


class MemberDetail(ProjectScopedView):
    serializer_class = MemberSerializer
    input_serializer_class = RoleChoiceSerializer
    required_roles = {"DELETE": Role.VIEWER}  # any member may leave

    def put(self, request: Request, slug: str, user_id: int) -> Response:
        membership = members.set_role(user=self.user, project=self.project, member_id=user_id, **self.validate_input())
        return self.build_write_response(membership)

    def delete(self, request: Request, slug: str, user_id: int) -> Response:
        members.remove_member(user=self.user, project=self.project, member_id=user_id)
        return Response(status=204)


class InvitationList(ProjectScopedView, ListAPIView):
    serializer_class = InvitationSerializer
    pagination_class = None
    required_roles = {"GET": Role.OWNER}

    def get_queryset(self) -> QuerySet[Invitation]:
        return get_pending_invitations().filter(project=self.project)

    @extend_schema(responses={201: NewInvitationSerializer})
    def post(self, request: Request, slug: str) -> Response:
        invitation, token = members.create_invitation(user=self.user, project=self.project, **self.validate_input())
        link = request.build_absolute_uri(reverse("invitation", args=[token]))
        return Response({**InvitationSerializer(invitation).data, "link": link}, 201)


class InvitationDetail(ProjectScopedView, DestroyAPIView):
    queryset = Invitation.objects.all()
    lookup_url_kwarg = "invitation_id"

    def perform_destroy(self, instance: Invitation) -> None:
        members.withdraw_invitation(user=self.user, invitation=instance)


@extend_schema(request=AcceptanceSerializer, responses=ProjectSerializer)
@api_view(["POST"])
@permission_classes([AllowAny])
def redeem_invitation(request: Request) -> Response:
    """Adds the logged-in user to the project. Without a login, first creates an account and logs it in."""
    token = validate_data(AcceptanceSerializer, request.data)["token"]
    if request.user.is_authenticated:
        project = members.accept_invitation(token=token, user=get_request_user(request))
    else:
        user, project = members.register_with_invitation(
            token=token, **validate_data(CredentialsSerializer, request.data)
        )
        auth.login(request, user)
    return Response(ProjectSerializer(project).data)
