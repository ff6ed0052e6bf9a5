"""Records changes to lots, classes, members and settings for the audit trail."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from backend.accounts.models import Actor, User, to_stored_user
from backend.core.db.bulk import insert_rows
from backend.projects.models import AuditEntry, Project


class Subject(Protocol):
    id: int
    name: str


type SubjectChange = tuple[Subject | User, Mapping[str, Any] | None, Mapping[str, Any] | None]


def get_field_values(instance: object, fields: Iterable[str]) -> dict[str, Any]:
    return {field: getattr(instance, field) for field in fields}


def record_changes(
    user: Actor,
    project: Project,
    event: str,
    subject: Subject | User,
    before: Mapping[str, Any] | None,
    after: Mapping[str, Any] | None,
    note: str = "",
) -> None:
    """Add an audit entry per changed field. `before` is None for a new `subject`, and `after` for a removed one."""
    record_many_changes(user, project, event, [(subject, before, after)], note)


def record_many_changes(
    user: Actor, project: Project, event: str, changes: Iterable[SubjectChange], note: str = ""
) -> None:
    """Add the audit entries for each (subject, before, after) in `changes`, as `record_changes` does."""
    rows = []
    for subject, before, after in changes:
        action = "added" if before is None else "removed" if after is None else "changed"
        old, new = before or {}, after or {}
        name = subject.username if isinstance(subject, User) else subject.name
        rows += [
            (action, subject.id, name, field, old.get(field), new.get(field))
            for field in {**old, **new}
            # None, "" and False all mean unset, so a new subject gets no entry for them.
            if (old.get(field) or None) != (new.get(field) or None)
        ]
    columns = "action", "subject_id", "subject", "field", "before", "after"
    insert_rows(AuditEntry, columns, rows, project=project, user=to_stored_user(user), event=event, note=note)
