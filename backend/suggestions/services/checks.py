"""Stores and dismisses a photo's checks."""

import math
import zlib
from collections.abc import Callable, Sequence
from typing import Any

from django.utils import timezone
from shapely import MultiPolygon

from backend.accounts.models import Actor, to_stored_user
from backend.annotations.models import EditKind
from backend.annotations.services.changes import Change
from backend.annotations.services.edits import apply_edit
from backend.core.exceptions import NotFound
from backend.core.realtime.events import get_photo_group, publish_event, publish_project_change
from backend.photos.models import Photo
from backend.photos.selectors import lock_photo
from backend.photos.services.states import require_editable
from backend.prelabels.selectors import get_ignore_boxes
from backend.suggestions.models import Analysis, Check
from backend.suggestions.services.scheduling import enqueue_photo_refresh
from labeling.checks import LOW_CONFIDENCE_KINDS, IssueKind
from labeling.checks.issues import Fix, QualityIssue
from labeling.packing import pack

FLAG_KINDS = (IssueKind.QUARANTINE, IssueKind.UNKNOWN)
_MIN_OVERLAP_FRACTION = 0.5  # of a region's box that must lie inside a dismissed or ignored box


def build_checks(photo: Photo, objects: Sequence[Any], issues: list[QualityIssue]) -> list[Check]:
    """Return an unsaved Check for each distinct one of `issues`, whose object indices refer to `objects`."""
    checks = {}
    for rank, issue in enumerate(issues):
        subjects = [objects[row] for row in issue.objects]
        key = _build_check_key(issue, objects)
        checks[key] = Check(
            photo=photo,
            key=key,
            kind=issue.kind,
            rank=rank,
            reason=issue.reason,
            box=issue.box,
            object_id=subjects[0].id if subjects else None,
            subjects=[{"id": str(each.uuid), "version": each.version} for each in subjects],
            fix=issue.fix and _serialize_fix(issue.fix, objects),
        )
    return list(checks.values())


def store_checks(photo: Photo, checks: list[Check]) -> None:
    """Replace the open checks of `photo` with `checks`. The caller must hold the photo's lock."""
    deleted_count, _ = photo.checks.filter(dismissed_at=None).delete()
    # A restored flag reopens its dismissed check.
    flag_keys = {check.key for check in checks if check.kind in FLAG_KINDS}
    if reopened := flag_keys.intersection(photo.checks.values_list("key", flat=True)):
        photo.checks.filter(key__in=reopened).delete()
    Check.objects.bulk_create(checks, ignore_conflicts=True)  # with a concurrently dismissed check
    if deleted_count != len(checks):
        publish_project_change(photo.project_id, "checks")


def build_suppression_filter(photo: Photo, objects: Sequence[Any]) -> Callable[[QualityIssue], bool]:
    """Return a predicate that is true for an issue that was dismissed or lies in an ignore region."""
    dismissed = list(photo.checks.exclude(dismissed_at=None).values_list("key", "kind", "box"))
    keys = {key for key, _, _ in dismissed}
    ignored = get_ignore_boxes(photo)
    excluded_boxes = [*(box for _, kind, box in dismissed if kind == IssueKind.MISSED), *ignored]

    def is_suppressed(issue: QualityIssue) -> bool:
        if issue.kind in FLAG_KINDS:
            return False  # only the object's flag controls these checks
        if issue.objects:
            return _build_check_key(issue, objects) in keys
        if issue.kind == IssueKind.PHOTO:
            return _build_check_key(issue, objects) in keys or any(
                _compute_overlap_fraction(issue.box, box) > _MIN_OVERLAP_FRACTION for box in ignored
            )
        return any(
            _compute_overlap_fraction(issue.box, excluded_box) > _MIN_OVERLAP_FRACTION
            for excluded_box in excluded_boxes
        )

    return is_suppressed


def set_check_dismissed(*, user: Actor, photo: Photo, key: str, dismissed: bool) -> None:
    """Dismiss or reopen the check `key`. For a flag or a low-confidence check, this also logs an edit."""
    with lock_photo(photo.id) as photo:
        require_editable(user, photo)
        dismissed_at, dismissed_by = (timezone.now(), to_stored_user(user)) if dismissed else (None, None)
        check = photo.checks.filter(key=key).select_related("object").first()
        if check is None:
            raise NotFound("This check is no longer on the list.")
        is_decision = check.kind in (*FLAG_KINDS, *LOW_CONFIDENCE_KINDS) and dismissed != bool(check.dismissed_at)
        photo.checks.filter(key=key).update(dismissed_at=dismissed_at, dismissed_by=dismissed_by)
        if is_decision and check.object and not check.object.deleted:
            kind, action = (
                (EditKind.DISMISSAL, "dismiss a check") if dismissed else (EditKind.RETRACTION, "reopen a check")
            )
            change = Change("update", check.object.uuid, check.object.version)
            apply_edit(user=user, photo=photo, changes=[change], kind=kind, action=action)
        # Invalidate the analysis: this check may have masked another issue of the same object.
        Analysis.objects.filter(photo=photo).update(lesson="", quarantine_lesson="")
        enqueue_photo_refresh(photo)
        publish_event(get_photo_group(photo.id), {"type": "suggestions"})
        publish_project_change(photo.project_id, "checks")


def _build_check_key(issue: QualityIssue, objects: Sequence[Any]) -> str:
    if issue.objects:
        kind = "look" if issue.kind in LOW_CONFIDENCE_KINDS else issue.kind
        return f"{kind}-{min(objects[row].uuid for row in issue.objects).hex}-{len(issue.objects)}"
    if issue.kind == IssueKind.PHOTO:
        return f"photo-{zlib.crc32(issue.reason.encode()):x}"  # two defects may share the whole photo as their box
    return "-".join(map(str, [issue.kind, *issue.box]))


def _serialize_fix(fix: Fix, objects: Sequence[Any]) -> dict[str, Any]:
    def pack_optional(shape: MultiPolygon | None) -> str | None:
        return pack(shape) if shape else None

    remove = None if fix.remove is None else str(objects[fix.remove].uuid)
    outlines = {"reshape": pack_optional(fix.reshape), "add": pack_optional(fix.add), "rough": fix.rough}
    return {"label": fix.label, "name": fix.name, "remove": remove, **outlines}


def _compute_overlap_fraction(box: Sequence[float], other: Sequence[float]) -> float:
    """Return the fraction of the area of `box` that lies inside `other`."""
    return math.prod(
        max(0, min(box[axis + 2], other[axis + 2]) - max(box[axis], other[axis])) / (box[axis + 2] - box[axis])
        for axis in (0, 1)
    )
