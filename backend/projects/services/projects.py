"""Creates, updates, soft-deletes and restores projects."""

import secrets
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.text import slugify

from backend.accounts.models import COMMAND_LINE, Actor, User, to_stored_user
from backend.accounts.permissions import is_admin
from backend.core.exceptions import NotFound, ServiceError
from backend.core.realtime.events import get_user_group, recheck_access
from backend.projects.models import Membership, Project, Role
from backend.projects.permissions import lock_project, require_role
from backend.projects.services.audit import get_field_values, record_changes
from backend.projects.services.classes import copy_classes
from backend.projects.validators import MAX_NAME_LENGTH, clean_name

_SLUG_SUFFIX_BYTES = 3
COPIED_SETTINGS = (
    *("instructions", "mm_per_pixel", "allow_self_approval"),
    *("recipe", "recipe_settings", "prelabel_new_photos", "unnamed_number"),
)


@transaction.atomic
def create_project(*, user: Actor, name: str, copy_from: Project | None = None) -> Project:
    creator = to_stored_user(user)
    name = clean_name(name, "project")
    settings = {setting: getattr(copy_from, setting) for setting in COPIED_SETTINGS} if copy_from else {}
    project = Project.objects.create(name=name, slug=_choose_slug(user, name), **settings)
    if creator:
        Membership.objects.create(project=project, user=creator, role=Role.OWNER)
        record_changes(user, project, "member", creator, None, {"role": Role.OWNER})
    if copy_from:
        require_role(user, copy_from)
        record_changes(user, project, "scale", project, None, {"mm_per_pixel": project.mm_per_pixel})
        copy_classes(user, copy_from, project)
    return project


def resolve_project(name: str, *, create: bool = False) -> Project:
    """Return the project whose slug or name is `name`, for commands. With `create`, create a missing one."""
    if len(name) > MAX_NAME_LENGTH + len("-") + 2 * _SLUG_SUFFIX_BYTES:  # SQLite limits the length of a LIKE pattern
        raise ServiceError(f"A project needs a name of 1 to {MAX_NAME_LENGTH} characters.")
    matches = list(Project.objects.filter(Q(slug=name) | Q(name__iexact=name), deleted_at=None))
    matches = [project for project in matches if project.slug == name] or matches
    if len(matches) > 1:
        raise ServiceError(
            f"Several projects are named {name}. Give one of: {', '.join(each.slug for each in matches)}."
        )
    if not matches and not create:
        raise NotFound(f"There is no project named {name}.")
    return matches[0] if matches else create_project(user=COMMAND_LINE, name=name)


@transaction.atomic
def update_project(*, user: Actor, project: Project, **settings: Any) -> None:
    """Save `settings` on `project`. The slug never changes, so that links and scripts keep working."""
    lock_project(user, project)
    project.refresh_from_db()
    before = get_field_values(project, settings)
    for name, value in settings.items():
        setattr(project, name, value)
    project.name = clean_name(project.name, "project")
    project.save(update_fields=list(settings))
    for name, value in before.items():
        event = "scale" if name == "mm_per_pixel" else "project"
        record_changes(user, project, event, project, {name: value}, {name: getattr(project, name)})


@transaction.atomic
def soft_delete_project(*, user: Actor, project: Project) -> None:
    require_role(user, project, Role.OWNER)
    project.deleted_at = timezone.now()
    project.save(update_fields=["deleted_at"])
    record_changes(user, project, "project", project, {"in_bin": False}, {"in_bin": True})
    for each in User.objects.filter(Q(memberships__project=project) | Q(is_superuser=True)).distinct():
        recheck_access(get_user_group(each.id))


@transaction.atomic
def restore_project(*, user: Actor, project: Project) -> None:
    project.deleted_at = None
    require_role(user, project, Role.OWNER)
    project.save(update_fields=["deleted_at"])
    record_changes(user, project, "project", project, {"in_bin": True}, {"in_bin": False})


def _choose_slug(user: Actor, name: str) -> str:
    """Return an unused slug for `name`. A non-admin always gets a random suffix, so that other slugs do not leak."""
    stem = slugify(name, allow_unicode=True)[:MAX_NAME_LENGTH] or "project"
    slug = stem if is_admin(user) else ""
    while not slug or Project.objects.filter(slug=slug).exists():
        slug = f"{stem}-{secrets.token_hex(_SLUG_SUFFIX_BYTES)}"
    return slug
