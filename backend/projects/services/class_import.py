"""Imports a class list, or previews the import."""

from dataclasses import dataclass, field
from typing import Any

from django.db import transaction

from backend.accounts.models import Actor
from backend.core.exceptions import ServiceError
from backend.projects.models import Project, Role
from backend.projects.permissions import lock_project, require_role
from backend.projects.services.classes import HOTKEYS, ClassBatch
from backend.projects.validators import MAX_NAME_LENGTH
from labeling.formats.class_list import ClassList, ClassRow

FLAGS = ("quarantine", "ignored")


@dataclass(frozen=True)
class FlagChange:
    name: str
    flag: str
    before: bool | None  # None for a new class
    after: bool


@dataclass
class ImportResult:
    unread_columns: list[str]
    unread_lines: list[str]
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    flag_changes: list[FlagChange] = field(default_factory=list)


@transaction.atomic
def import_classes(*, user: Actor, project: Project, class_list: ClassList, source: str) -> ImportResult:
    """Atomically add the new classes of `class_list`, and update existing ones from its non-empty cells."""
    lock_project(user, project)
    batch = ClassBatch(project)
    result = _apply_rows(batch, class_list, source)
    batch.save(user)
    return result


def preview_import(*, user: Actor, project: Project, class_list: ClassList, source: str) -> ImportResult:
    """Return the result that `import_classes` would have, without saving."""
    require_role(user, project, Role.OWNER)
    return _apply_rows(ClassBatch(project), class_list, source)


def _apply_rows(batch: ClassBatch, class_list: ClassList, source: str) -> ImportResult:
    result = ImportResult(class_list.unread_columns, class_list.unread_lines)
    hotkeys: set[str] = set()
    for row in class_list.rows:
        try:
            details = _get_details(row, hotkeys)
            existing = batch.find_class(row.name)
            previous_flags = {flag: getattr(existing, flag, None) for flag in FLAGS}
            if existing is None:
                label_class = batch.add_class(row.name, **details)
                result.added += 1
            elif any(getattr(existing, name) != value for name, value in details.items()):
                label_class = batch.update_class(existing, **details)
                result.updated += 1
            else:
                result.unchanged += 1
                continue
        except ServiceError as error:
            raise ServiceError(f"{source}: line {row.line}: {error}") from error
        result.flag_changes += [
            FlagChange(label_class.name, flag, before, getattr(label_class, flag))
            for flag, before in previous_flags.items()
            if getattr(label_class, flag) != bool(before)
        ]
    return result


def _get_details(row: ClassRow, hotkeys: set[str]) -> dict[str, Any]:
    if row.hotkey:
        if row.hotkey not in HOTKEYS or row.hotkey in hotkeys:
            raise ServiceError(f'A hotkey is a digit that no other line has, not "{row.hotkey[:20]}".')
        hotkeys.add(row.hotkey)
    details = {name: value for name, value in vars(row).items() if name not in ("name", "line")}
    if len(row.scientific_name or "") > MAX_NAME_LENGTH:
        raise ServiceError(f"A scientific name has {MAX_NAME_LENGTH} characters at most.")
    return {name: value for name, value in details.items() if value is not None}
