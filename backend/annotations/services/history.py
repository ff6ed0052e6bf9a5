"""Restores revisions and undoes batches. Both append an edit to the log, so both can be reverted."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from backend.accounts.models import User
from backend.annotations.models import Edit, EditKind
from backend.annotations.selectors.history import derive_undo_batch_id, get_batch_edits, get_undo_chain
from backend.annotations.selectors.objects import get_objects_by_id
from backend.annotations.selectors.revisions import get_changes_since, rewind_objects
from backend.annotations.services.changes import DEFAULT_FIELDS, FLAG_FIELDS, Change, Fields, Op
from backend.annotations.services.edits import apply_edit
from backend.annotations.services.flags import DECIDED_STATES
from backend.core.exceptions import Conflict, NotFound, ServiceError
from backend.jobs.models import Job
from backend.jobs.services.jobs import enqueue_job
from backend.photos.models import ExaminedBy, Photo
from backend.photos.selectors import lock_photo
from backend.photos.services.states import mark_examined, set_examined
from backend.projects.models import Project, Role
from backend.projects.permissions import require_role
from labeling.duplicates import find_superseded
from labeling.packing import unpack_many


def restore_revision(
    *, user: User, photo: Photo, revision: int, seen: int, object_id: UUID | None = None, edit_id: UUID | None = None
) -> Edit:
    """Restore `photo`, or only `object_id`, to `revision`. Raise Conflict if it has changed after revision `seen`."""

    def plan_changes(photo: Photo) -> list[Change]:
        return _build_revert_changes(
            [pair for pair in get_changes_since(photo, revision) if object_id in (None, pair[0]["id"])]
        )

    with _lock_with_plan(photo.id, plan_changes) as (photo, changes):
        if edit_id and (earlier := photo.edits.filter(uuid=edit_id, author=user).first()):
            return earlier
        unseen = photo.photo_objects.filter(revision__gt=seen)
        if (unseen.filter(uuid=object_id) if object_id else unseen).exists():
            raise Conflict("The photo has changed since you looked. Nothing was restored.", revision=photo.revision)
        if not changes:
            raise ServiceError(f"Nothing differs from revision {revision}.")
        action = f"restore revision {revision}"
        edit, _ = apply_edit(
            user=user, photo=photo, changes=changes, kind=EditKind.RESTORE, action=action, edit_id=edit_id
        )
        if object_id is None and revision < photo.examined_revision:
            set_examined(photo, ExaminedBy.NOBODY)
        return edit


@contextmanager
def _lock_with_plan[Plan](photo_id: int, make_plan: Callable[[Photo], Plan]) -> Iterator[tuple[Photo, Plan]]:
    """Yield the locked photo and its plan. `make_plan` runs before locking, and again only if the revision changed."""
    photo = Photo.objects.get(id=photo_id)
    plan = make_plan(photo)
    with lock_photo(photo_id) as locked:
        yield locked, plan if locked.revision == photo.revision else make_plan(locked)


def enqueue_batch_undo(*, user: User, project: Project, batch: UUID) -> Job:
    """Return a job that undoes `batch`. A labeler may undo only their own batches, and a reviewer any."""
    edits = get_batch_edits(project).filter(batch=batch)
    require_role(user, project, Role.REVIEWER if edits.exclude(author=user).exists() else Role.LABELER)
    if not edits.exists():
        raise NotFound("The project has no such batch.")
    return enqueue_job(Job.Kind.UNDO_BATCH, project=project, user=user, params={"batch": str(batch)})


def undo_batch_on_photo(*, job: Job, photo_id: int, batch: UUID) -> tuple[int, int]:
    """Return the number of objects reverted, and the number skipped because they have changed since `batch`."""
    with _lock_with_plan(photo_id, partial(_plan_undo, batch=batch)) as (photo, plan):
        chain, undos, edits, changes, skipped = plan
        if len(chain) % 2 == 0:  # it is undone already, by this job only if that has been resumed
            return undos[-1].change_count if undos[-1].job_id == job.id else 0, skipped
        if changes:
            undo_id = derive_undo_batch_id(chain[-1])
            first = edits.defer("changes").earliest("revision")
            kind, action = _invert_action(first)
            ends_examination = (
                photo.examined_by != ExaminedBy.PERSON and edits.filter(revision=photo.examined_revision).exists()
            )
            undo, _ = apply_edit(
                user=job.actor,
                photo=photo,
                changes=changes,
                kind=kind,
                action=action,
                edit_id=undo_id,
                batch=undo_id,
                job=job,
                source={"skipped": skipped} | ({"examined_by": photo.examined_by} if ends_examination else {}),
            )
            photo.revision = undo.revision
            if ends_examination:
                set_examined(photo, ExaminedBy.NOBODY)
            elif "examined_by" in first.source and not skipped:
                mark_examined(photo, first.source["examined_by"])
        return len(changes), skipped


class _UndoPlan(NamedTuple):
    chain: list[UUID]
    undos: list[Edit]
    edits: QuerySet[Edit]  # the ones to revert
    changes: list[Change]
    skipped_count: int


def _plan_undo(photo: Photo, batch: UUID) -> _UndoPlan:
    chain = get_undo_chain(photo, batch)
    undos = list(photo.edits.filter(batch__in=chain[1::2]).defer("changes").order_by("revision"))
    # After a redo, the batch's changes are those of the redo.
    edits = photo.edits.filter(batch__in=chain[::2], revision__gt=undos[-1].revision if undos else 0)
    pairs = _rewind_batch(photo, edits) if len(chain) % 2 else []
    skipped_count = sum(current_state is previous_state for current_state, previous_state in pairs) + (
        undos[-1].source["skipped"] if undos else 0
    )
    return _UndoPlan(chain, undos, edits, _build_revert_changes(_exclude_duplicates(pairs)), skipped_count)


def _rewind_batch(photo: Photo, edits: QuerySet[Edit]) -> list[tuple[Fields, Fields | None]]:
    """Return each object of `edits` paired with its state before them, or with itself if it has changed since."""
    ids = {UUID(entry["id"]) for entries in edits.values_list("changes", flat=True) for entry in entries}
    current = list(get_objects_by_id(photo, ids).values())
    later_edits = photo.edits.filter(revision__gt=max(edits.values_list("revision", flat=True), default=0))
    # Ignore later changes that have been reverted, such as an undone import of corrections.
    starts = [
        previous_state if previous_state and _is_unchanged(current_state, previous_state) else current_state
        for current_state, previous_state in rewind_objects(current, later_edits)
    ]
    return [
        (current_state, current_state if start is previous_state else previous_state)
        for current_state, (start, previous_state) in zip(current, rewind_objects(starts, edits), strict=True)
    ]


def _is_unchanged(current_state: Fields, previous_state: Fields) -> bool:
    """Return whether two states are equal. Any edit may pin a flag, so flag fields count only for a decision."""
    has_decision = current_state["flag_state"] in DECIDED_STATES or previous_state["flag_state"] in DECIDED_STATES
    return all(
        current_state[name] == previous_state[name]
        for name in DEFAULT_FIELDS
        if has_decision or name not in FLAG_FIELDS
    )


def _exclude_duplicates(pairs: list[tuple[Fields, Fields | None]]) -> list[tuple[Fields, Fields | None]]:
    """Return `pairs` without the replaced pre-labels that would duplicate an object that the undo skips."""
    kept_geometries = [
        current_state["geometry"]
        for current_state, previous_state in pairs
        if current_state is previous_state and not current_state["deleted"]
    ]
    replaced = [
        current_state
        for current_state, previous_state in pairs
        if current_state["deleted"]
        and not current_state["deleted_by_person"]
        and previous_state
        and not previous_state["deleted"]
    ]
    if not (kept_geometries and replaced):
        return pairs
    duplicate_indices = find_superseded(
        unpack_many([each["geometry"] for each in replaced]), unpack_many(kept_geometries)
    )
    dropped = {replaced[index]["id"] for index in duplicate_indices}
    return [
        (current_state, previous_state) for current_state, previous_state in pairs if current_state["id"] not in dropped
    ]


def _invert_action(edit: Edit) -> tuple[EditKind, str]:
    """Return the kind and the display text of the edit that reverts `edit`."""
    kind = EditKind.REDO if edit.kind == EditKind.UNDO else EditKind.UNDO
    subject = edit.action.partition(" ")[2] if edit.kind in (EditKind.UNDO, EditKind.REDO) else edit.action
    return kind, f"{kind} {subject}"[:100]


def _build_revert_changes(pairs: list[tuple[Fields, Fields | None]]) -> list[Change]:
    changes = []
    for current_state, previous_state in pairs:
        if previous_state is None or previous_state["deleted"]:
            # Reverting a creation is not a person's deletion, so a model or an import may recreate the object.
            fields = {"deleted_by_person": previous_state["deleted_by_person"] if previous_state else False}
            if not current_state["deleted"]:
                changes.append(
                    Change(
                        "delete",
                        current_state["id"],
                        current_state["version"],
                        fields,
                        previous_state["version"] if previous_state else 0,
                    )
                )
        elif fields := {
            name: previous_state[name] for name in DEFAULT_FIELDS if previous_state[name] != current_state[name]
        }:
            # Set even if unchanged, since `compute_changed_fields` would otherwise derive them.
            fields |= {"named_by": previous_state["named_by"], "outline_touched": previous_state["outline_touched"]}
            op: Op = "restore" if current_state["deleted"] else "update"
            changes.append(Change(op, current_state["id"], current_state["version"], fields, previous_state["version"]))
    return changes
