"""Describes logged changes in text, and streams a project's audit trail as rows, oldest first, in bounded memory."""

import heapq
import json
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from operator import itemgetter
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from backend.accounts.models import User
from backend.annotations.models import Edit, FlagState
from backend.annotations.selectors.history import get_class_names
from backend.annotations.services.changes import FLAG_FIELDS
from backend.annotations.services.flags import DECIDED_STATES
from backend.photos.models import StateChange, TrailEntry
from backend.projects.models import Project

Entry = dict[str, Any]  # one of Edit.changes
MAX_PHRASES = 6


def _get_class_name(class_id: int | None, names: dict[int, str]) -> str:
    return "" if class_id is None else names.get(class_id, f"class {class_id}")


def describe_changes(entries: list[Entry], names: dict[int, str]) -> str:
    """Return a summary of `entries`, such as "2 added, 40 named wheat". `names` maps class ids to names."""
    counts = Counter(phrase for entry in entries for phrase in _iter_change_phrases(entry, names))
    phrases = [phrase if len(entries) == 1 else f"{count:,} {phrase}" for phrase, count in counts.most_common()]
    if len(phrases) > MAX_PHRASES:
        phrases[MAX_PHRASES:] = ["and more"]
    return ", ".join(phrases) or "saved unchanged"


def _iter_change_phrases(entry: Entry, names: dict[int, str]) -> Iterator[str]:
    before, after = entry["before"], entry["after"]
    if before is None:
        yield "added" if after["class"] is None else f"added as {_get_class_name(after['class'], names)}"
        return
    changed = {name for name in after if after[name] != before[name]}
    if "deleted" in changed:
        yield "deleted" if after["deleted"] else "brought back"
    if "geometry" in changed:
        yield "reshaped"
    if "class" in changed:
        old, new = _get_class_name(before["class"], names), _get_class_name(after["class"], names)
        yield f"renamed from {old} to {new}" if old and new else f"named {new}" if new else f"no longer named {old}"
    elif "named_by" in changed:
        yield "class checked" if after["named_by"] == "person" else "class no longer checked"
    if "confirmed" in changed:
        yield "confirmed" if after["confirmed"] else "no longer confirmed"
    if changed and changed <= set(FLAG_FIELDS):
        yield "checked" if after.get("flag_state", FlagState.CLEARED) in DECIDED_STATES else "flagged again"


COLUMNS = [
    *("time", "user", "photo_id", "photo", "lot", "revision", "event", "action", "what", "objects", "object"),
    *("origin", "source", "batch", "note", "subject", "field", "before", "after"),
]
# One pre-label's log entry is megabytes.
EDITS_PER_QUERY = 25
ENTRIES_PER_QUERY = 500

Row = dict[str, Any]


def iter_audit_rows(project: Project, *, per_object: bool = False) -> Iterator[list[Any]]:
    """Yield the header and the rows, including soft-deleted photos. `per_object` gives a row per changed object."""
    yield COLUMNS
    streams = (
        _iter_edit_rows(project, per_object),
        _iter_state_rows(project),
        _iter_project_rows(project),
        _iter_trail_rows(project),
    )
    for row in heapq.merge(*streams, key=itemgetter("time")):
        cells = row | {"time": _format_local_time(row["time"])}
        yield [cells.get(column, "") for column in COLUMNS]


def _iter_edit_rows(project: Project, per_object: bool) -> Iterator[Row]:
    names = get_class_names(project)
    for edit in _iter_chronologically(
        Edit.objects.filter(photo__project=project).select_related("author", "photo__lot"), EDITS_PER_QUERY
    ):
        row = _build_common_cells(edit, edit.author) | {
            "event": "edit",
            "action": edit.action,
            "origin": edit.origin,
            "source": json.dumps(edit.source, ensure_ascii=False) if edit.source else "",
            "batch": edit.batch or "",
        }
        for entries in ([entry] for entry in edit.changes) if per_object else [edit.changes]:
            object_id = entries[0]["id"] if len(entries) == 1 else ""
            yield row | {"what": describe_changes(entries, names), "objects": len(entries), "object": object_id}


def _iter_state_rows(project: Project) -> Iterator[Row]:
    for change in _iter_chronologically(
        StateChange.objects.filter(photo__project=project).select_related("user", "photo__lot")
    ):
        yield _build_common_cells(change, change.user) | {
            "event": "state",
            "action": change.after,
            "what": f"{change.get_before_display()} → {change.get_after_display()}",
            "note": change.note,
            **_format_change("state", change.before, change.after),
        }


def _iter_trail_rows(project: Project) -> Iterator[Row]:
    for entry in _iter_chronologically(
        TrailEntry.objects.filter(photo__project=project).select_related("user", "photo__lot")
    ):
        cells = {"event": entry.event, "what": entry.what, "object": entry.object or "", "note": entry.note}
        yield _build_common_cells(entry, entry.user) | cells | _format_change(entry.field, entry.before, entry.after)


def _iter_project_rows(project: Project) -> Iterator[Row]:
    lot_names = dict(project.lots.values_list("id", "name"))
    for entry in _iter_chronologically(project.audit_entries.select_related("user")):
        yield _format_change(entry.field, entry.before, entry.after) | {
            "time": entry.created_at,
            "user": entry.user.username if entry.user else "",
            "lot": lot_names.get(entry.subject_id, "") if entry.event == "lot" else "",
            "event": entry.event,
            "action": entry.action,
            "what": f"{entry.action} {entry.subject}: {entry.field}",
            "subject": entry.subject,
            "note": entry.note,
        }


def _format_change(field: str, before: Any, after: Any) -> Row:
    return {"field": field, "before": _format_value(before), "after": _format_value(after)}


def _format_value(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else value


def _build_common_cells(event: Edit | StateChange | TrailEntry, user: User | None) -> Row:
    photo = event.photo
    photo_cells = {"photo_id": photo.id, "photo": photo.name, "lot": photo.lot.name if photo.lot else ""}
    return {"time": event.created_at, "user": user.username if user else "", "revision": event.revision, **photo_cells}


def _iter_chronologically(events: QuerySet[Any], page_size: int = ENTRIES_PER_QUERY) -> Iterator[Any]:
    """Yield `events` oldest first. Only ids are sorted, and no cursor stays open during a slow download."""
    ids = list(events.order_by("created_at", "id").values_list("id", flat=True))
    for start in range(0, len(ids), page_size):
        page_ids = ids[start : start + page_size]
        events_by_id = events.in_bulk(page_ids)
        yield from (events_by_id[event_id] for event_id in page_ids if event_id in events_by_id)


def _format_local_time(time: datetime) -> str:
    return timezone.localtime(time).isoformat(timespec="milliseconds")
