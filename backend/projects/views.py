from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.db.models import Count, OuterRef, Q, Subquery
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from backend.accounts.permissions import get_request_user
from backend.projects.models import Project, Role
from backend.projects.permissions import (
    get_deleted_projects,
    get_project,
    get_visible_projects,
    is_role_at_least,
    require_role,
)
from backend.projects.selectors import get_members, get_pending_invitations
from backend.projects.services.members import INVITATION_DAYS, get_invitation


def show_projects(request: HttpRequest) -> HttpResponse:
    user, is_active = get_request_user(request), Q(photos__deleted_at=None)
    rows = get_visible_projects(user).annotate(
        role=Subquery(user.memberships.filter(project=OuterRef("id")).values("role")),
        photo_count=Count("photos", filter=is_active),
        waiting_count=Count("photos", filter=is_active & Q(photos__state="in_review")),
        approved_count=Count("photos", filter=is_active & Q(photos__state="approved")),
    )
    context = {"projects": rows.order_by(Lower("name")), "binned": get_deleted_projects(user).order_by("-deleted_at")}
    return render(request, "projects/list.html", context)


def redirect_to_projects(request: HttpRequest) -> HttpResponse:
    """Redirect /projects/, the parent path of a project's URL, to the project list."""
    return redirect("projects")


def redirect_to_photos(request: HttpRequest, slug: str) -> HttpResponse:
    return redirect("photos", get_project(get_request_user(request), slug).slug)


def show_members(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(get_request_user(request), slug)
    return render_project_page(
        request,
        project,
        "projects/members.html",
        members=get_members(project),
        invitations=get_pending_invitations().filter(project=project),
        invitation_days=INVITATION_DAYS,
        roles=Role.choices,
    )


@login_not_required
def show_invitation(request: HttpRequest, token: str) -> HttpResponse:
    return render(request, "projects/invitation.html", {"invitation": get_invitation(token), "token": token})


def show_settings(request: HttpRequest, slug: str) -> HttpResponse:
    return render_project_page(
        request, get_project(get_request_user(request), slug, Role.OWNER), "projects/settings.html"
    )


def show_bin(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(get_request_user(request), slug, Role.OWNER)
    photos = project.photos.exclude(deleted_at=None).select_related("lot").order_by("-deleted_at", "id")
    return render_project_page(
        request,
        project,
        "projects/bin.html",
        page=Paginator(photos, 100).get_page(request.GET.get("page")),
        classes=project.classes.exclude(deleted_at=None).order_by("-deleted_at"),
    )


def render_project_page(request: HttpRequest, project: Project, template: str, **context: Any) -> HttpResponse:
    """Render a `template` that extends project.html, adding `project`, `role` and the permission flags `may`."""
    role = require_role(get_request_user(request), project)
    permissions = {
        "label": is_role_at_least(role, Role.LABELER),
        "review": is_role_at_least(role, Role.REVIEWER),
        "manage": role == Role.OWNER,
    }
    return render(request, template, {"project": project, "role": role, "may": permissions, **context})
