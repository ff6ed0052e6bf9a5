"""All permission checks for projects."""

from typing import Any

from django.db.models import QuerySet

from backend.accounts.models import Actor, SystemActor, User
from backend.core.db.prepared import prepare_query
from backend.core.exceptions import Forbidden, NotFound
from backend.projects.models import Membership, Project, Role

_NO_PROJECT = "This does not exist, or you are not a member of its project."


def get_role(user: Actor, project: Project) -> Role | None:
    """Return the role of `user` in `project`, or None for a non-member or an inactive user. An admin is an owner."""
    if isinstance(user, SystemActor):
        return Role.OWNER
    if not isinstance(user, User) or not user.is_active:
        return None
    if user.is_superuser:
        return Role.OWNER
    return next((Role(role) for (role,) in _select_roles(project.id, user.id)), None)


@prepare_query
def _select_roles(project_id: int, user_id: int) -> QuerySet[Membership, tuple[str]]:
    return Membership.objects.filter(project=project_id, user=user_id).values_list("role")


def is_role_at_least(role: Role, required_role: Role) -> bool:
    return Role.values.index(role) >= Role.values.index(required_role)


def require_role(user: Actor, project: Project, required_role: Role = Role.VIEWER) -> Role:
    """Return the caller's role in `project`.

    Raise NotFound if there is none, or Forbidden if it is below `required_role`.
    """
    role = get_role(user, project)
    # Non-members get 404, so that the project's name does not leak.
    if role is None or project.deleted_at:
        raise NotFound(_NO_PROJECT)
    if not is_role_at_least(role, required_role):
        raise Forbidden(f"This needs the {required_role} role, and yours is {role}.")
    return role


def lock_project(user: Actor, project: Project, required_role: Role = Role.OWNER) -> None:
    """Lock the row of `project` until the transaction ends, and check for `required_role`."""
    Project.objects.select_for_update(no_key=True).get(id=project.id)
    require_role(user, project, required_role)


def get_visible_projects(user: User) -> QuerySet[Project]:
    projects = Project.objects.filter(deleted_at=None)
    return projects if user.is_superuser else projects.filter(memberships__user=user)


def get_deleted_projects(user: User) -> QuerySet[Project]:
    """Return the soft-deleted projects that `user` may restore."""
    projects = Project.objects.exclude(deleted_at=None)
    return projects if user.is_superuser else projects.filter(memberships__user=user, memberships__role=Role.OWNER)


def get_project(user: Actor, slug: str, required_role: Role = Role.VIEWER) -> Project:
    project = _get_by_slug(Project.objects.all(), slug)
    require_role(user, project, required_role)
    return project


def get_deleted_project(user: User, slug: str) -> Project:
    return _get_by_slug(get_deleted_projects(user), slug)


def get_in_project(user: Actor, rows: QuerySet[Any], row_id: int, required_role: Role = Role.VIEWER) -> Any:
    """Return row `row_id` of `rows`, whose model has a `project`, after checking for `required_role` there."""
    return get_permitted_row(user, list(rows.select_related("project").filter(id=row_id)), required_role)


def get_permitted_row(user: Actor, rows: list[Any], required_role: Role) -> Any:
    """Return the first of `rows` after checking for `required_role` in its project. Raise NotFound if there is none."""
    if not rows:
        raise NotFound(_NO_PROJECT)
    require_role(user, rows[0].project, required_role)
    return rows[0]


def _get_by_slug(projects: QuerySet[Project], slug: str) -> Project:
    # PostgreSQL raises an error rather than compare text that holds a NUL.
    project = None if "\0" in slug else projects.filter(slug=slug).first()
    if project is None:
        raise NotFound(_NO_PROJECT)
    return project
