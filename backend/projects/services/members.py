"""Project membership: roles and invitations."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from backend.accounts.models import SYSTEM, Actor, User
from backend.accounts.services.users import add_user, find_user_by_name, hash_token
from backend.core.exceptions import NotFound, ServiceError
from backend.core.realtime.events import get_user_group, publish_project_change, recheck_access
from backend.projects.models import Invitation, Membership, Project, Role
from backend.projects.permissions import get_role, is_role_at_least, lock_project, require_role
from backend.projects.selectors import get_pending_invitations
from backend.projects.services.audit import record_changes

INVITATION_DAYS = 7
_NO_INVITATION = "This invitation is used, withdrawn or expired. Ask the project's owner for a new link."


@transaction.atomic
def add_member(*, user: Actor, project: Project, name: str, role: Role) -> Membership:
    lock_project(user, project)
    member = find_user_by_name(name)
    if member is None or not member.is_active:
        raise ServiceError(f"There is no active user named {name}. Send them an invitation link instead.")
    if project.memberships.filter(user=member).exists():
        raise ServiceError(f"{member.username} is a member already.")
    return _assign_role(user, project, member, role)


@transaction.atomic
def set_role(*, user: Actor, project: Project, member_id: int, role: Role) -> Membership:
    lock_project(user, project)
    member = _get_membership(project, member_id, stays_owner=role == Role.OWNER).user
    return _assign_role(user, project, member, role)


@transaction.atomic
def remove_member(*, user: Actor, project: Project, member_id: int) -> None:
    """Remove the member `member_id`. An owner may remove any member, and other members only themselves."""
    require_role(user, project, Role.VIEWER if isinstance(user, User) and user.id == member_id else Role.OWNER)
    lock_project(SYSTEM, project)
    membership = _get_membership(project, member_id, stays_owner=False)
    membership.delete()
    record_changes(user, project, "member", membership.user, {"role": membership.role}, None)
    _handle_access_change(project, membership.user)


@transaction.atomic
def create_invitation(*, user: User, project: Project, role: Role, note: str = "") -> tuple[Invitation, str]:
    """Return a new invitation and its token in plain text. Only the token's hash is stored."""
    require_role(user, project, Role.OWNER)
    token, expires_at = secrets.token_hex(20), timezone.now() + timedelta(days=INVITATION_DAYS)
    publish_project_change(project.id, "members")
    fields = {"role": role, "note": note, "digest": hash_token(token), "created_by": user, "expires_at": expires_at}
    return project.invitations.create(**fields), token


@transaction.atomic
def withdraw_invitation(*, user: Actor, invitation: Invitation) -> None:
    require_role(user, invitation.project, Role.OWNER)
    invitation.delete()
    publish_project_change(invitation.project_id, "members")


def get_invitation(token: str) -> Invitation:
    """Return the valid invitation for `token`, or raise NotFound."""
    invitation = get_pending_invitations().filter(digest=hash_token(token), project__deleted_at=None).first()
    # Otherwise a removed owner could rejoin through their own invitation.
    if invitation is None or get_role(invitation.created_by, invitation.project) != Role.OWNER:
        raise NotFound(_NO_INVITATION)
    return invitation


@transaction.atomic
def accept_invitation(*, token: str, user: User) -> Project:
    """Add `user` to the invitation's project, and return it. The link stays valid if it grants no higher role."""
    invitation = get_invitation(token)
    role = get_role(user, invitation.project)
    if role is None or not is_role_at_least(role, Role(invitation.role)):
        # If two requests use one link, only the first deletes a row.
        if not Invitation.objects.filter(id=invitation.id).delete()[0]:
            raise NotFound(_NO_INVITATION)
        note = f"Invited by {invitation.created_by.username}"
        _assign_role(user, invitation.project, user, Role(invitation.role), note)
    return invitation.project


@transaction.atomic
def register_with_invitation(*, token: str, name: str, password: str) -> tuple[User, Project]:
    """Create an account for an anonymous visitor, and return it with the project that it has joined."""
    get_invitation(token)  # first, so that an invalid `token` cannot reveal whether `name` is taken
    user = add_user(name=name, password=password)
    return user, accept_invitation(token=token, user=user)


def transfer_project_ownership(user: User, admin: User) -> None:
    """Make `admin` an owner of each project whose only active owner was the deactivated `user`."""
    for membership in user.memberships.select_related("project"):
        if membership.role == Role.OWNER and not _get_active_owners(membership.project).exists():
            _assign_role(admin, membership.project, admin, Role.OWNER, f"{user.username} was deactivated")
        _handle_access_change(membership.project, user)


def _get_active_owners(project: Project) -> QuerySet[Membership]:
    return project.memberships.filter(role=Role.OWNER, user__is_active=True)


def _get_membership(project: Project, member_id: int, *, stays_owner: bool) -> Membership:
    membership = project.memberships.select_related("user").filter(user__id=member_id).first()
    if membership is None:
        raise NotFound("The project has no such member.")
    if not stays_owner and list(_get_active_owners(project)) == [membership]:
        raise ServiceError(f"{membership.user.username} is the only owner. Make someone else an owner first.")
    return membership


def _assign_role(user: Actor, project: Project, member: User, role: Role, note: str = "") -> Membership:
    before = project.memberships.filter(user=member).values("role").first()
    membership, _ = Membership.objects.update_or_create(project=project, user=member, defaults={"role": role})
    record_changes(user, project, "member", member, before, {"role": role}, note)
    _handle_access_change(project, member)
    return membership


def _handle_access_change(project: Project, member: User) -> None:
    role = get_role(member, project)
    if role != Role.OWNER:
        project.invitations.filter(created_by=member).delete()
    # Unassign the member's unfinished photos, which they can no longer edit.
    if role in (None, Role.VIEWER) and project.photos.filter(assignee=member).exclude(state="approved").update(
        assignee=None
    ):
        publish_project_change(project.id, "photos")
    recheck_access(get_user_group(member.id))
    publish_project_change(project.id, "members")
