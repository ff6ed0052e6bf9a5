"""The state transitions of a photo between labeling, review and approval."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from backend.accounts.models import User
from backend.annotations.services.flags import get_comparison_error, get_flags
from backend.core.exceptions import Conflict, Forbidden, ServiceError
from backend.jobs.models import Job, Queue
from backend.jobs.services.heartbeat import get_active_workers
from backend.photos.models import Photo, PhotoState
from backend.photos.selectors import lock_photo
from backend.photos.services.lots import require_lot_access
from backend.photos.services.states import OPEN_STATES, set_state
from backend.projects.models import Role
from backend.projects.permissions import require_role
from backend.review.selectors import can_self_approve
from backend.suggestions.selectors.suggestions import get_open_checks, is_screened

_STATE_DESCRIPTIONS: dict[str, str] = {
    PhotoState.TODO: "has not been submitted",
    PhotoState.IN_PROGRESS: "has not been submitted",
    PhotoState.IN_REVIEW: "is already in review",
    PhotoState.CHANGES_REQUESTED: "has been sent back",
    PhotoState.APPROVED: "is already approved",
    PhotoState.REJECTED: "has been rejected for a retake",
}


def submit_photo(*, user: User, photo: Photo) -> None:
    """Move `photo` to review, and assign it to `user` if it is unassigned."""
    with _lock_for_transition(user, photo, Role.LABELER, OPEN_STATES) as photo:
        # No model may edit a photo in review, so the pre-label would be lost and the photo would look empty.
        # A job that has stored its edit counts as finished.
        if photo.jobs.filter(
            kind=Job.Kind.PRELABEL, state__in=Job.UNFINISHED, cancel_requested=False, edits=None
        ).exists():
            raise Conflict(f"{photo.name} is being pre-labelled. Wait for that, or cancel it.", code="prelabelling")
        if photo.assignee_id is None:
            photo.assignee = user
            photo.save(update_fields=["assignee"])
        set_state(user=user, photo=photo, state=PhotoState.IN_REVIEW)


def withdraw_photo(*, user: User, photo: Photo) -> None:
    """Move `photo` from review back to labeling. Only its submitter may do so."""
    with _lock_for_transition(user, photo, Role.LABELER, [PhotoState.IN_REVIEW]) as photo:
        if photo.submitted_by_id != user.id:
            raise Forbidden("Only the person who submitted a photo can take it back.")
        set_state(user=user, photo=photo, state=PhotoState.IN_PROGRESS)


def approve_photo(*, user: User, photo: Photo, revision: int, reason: str = "", not_screened: bool = False) -> None:
    """Approve `revision`, which must be the photo's current one. With open checks, `reason` is required.

    With `not_screened`, a photo whose objects cannot be compared is approved, and reports mark it as not screened.
    """
    from backend.suggestions.services.analysis import refresh_analysis_if_stale
    from backend.suggestions.services.suggestions import prioritize_photo_jobs  # these load the image libraries

    require_role(user, photo.project, Role.REVIEWER)
    refresh_analysis_if_stale(photo)  # slow, so before the lock
    prioritize_photo_jobs(photo)
    with _lock_for_transition(user, photo, Role.REVIEWER, [PhotoState.IN_REVIEW]) as photo:
        if photo.submitted_by_id == user.id and not can_self_approve(user, photo.project):
            raise Forbidden("You submitted this photo, so another reviewer has to approve it.", code="own_submission")
        if revision != photo.revision:
            detail = f"{photo.name} has changed: it is at revision {photo.revision}, and you saw {revision}."
            raise Conflict(detail, code="moved_on", revision=photo.revision)
        if unnamed := photo.class_counts.filter(label_class=None).first():
            raise Conflict(f"Every object needs a class first. Unnamed: {unnamed.count:,}.", code="unnamed")
        notes = [] if _validate_flags(photo, not_screened) else ["Not screened."]
        if count := get_open_checks(photo).count():
            notes.append(f"Open checks: {count:,}.")
            if not reason.strip():
                raise Conflict(f"{notes[-1]} Give a reason to approve anyway.", code="open_checks")
        set_state(user=user, photo=photo, state=PhotoState.APPROVED, note=" ".join([*notes, reason]).strip())


def request_changes(*, user: User, photo: Photo, reason: str) -> None:
    """Return `photo` from review to its labeler, with `reason` as the note."""
    with _lock_for_transition(user, photo, Role.REVIEWER, [PhotoState.IN_REVIEW]) as photo:
        set_state(user=user, photo=photo, state=PhotoState.CHANGES_REQUESTED, note=_require_reason(reason))


def reject_photo(*, user: User, photo: Photo, reason: str) -> None:
    """Reject `photo` for a retake. A labeler may do so before submission; afterwards only a reviewer may."""
    with _lock_for_transition(user, photo, Role.LABELER, [*OPEN_STATES, PhotoState.IN_REVIEW]) as photo:
        if photo.state == PhotoState.IN_REVIEW:
            require_role(user, photo.project, Role.REVIEWER)
        require_lot_access(user, [photo.lot], "reject its photos")
        set_state(user=user, photo=photo, state=PhotoState.REJECTED, note=_require_reason(reason))


def reopen_photo(*, user: User, photo: Photo, reason: str = "") -> None:
    """Return an approved `photo` to review, or a rejected one to labeling."""
    with _lock_for_transition(user, photo, Role.REVIEWER, [PhotoState.APPROVED, PhotoState.REJECTED]) as photo:
        state = PhotoState.IN_REVIEW if photo.state == PhotoState.APPROVED else PhotoState.IN_PROGRESS
        set_state(user=user, photo=photo, state=state, note=reason)


@contextmanager
def _lock_for_transition(user: User, photo: Photo, role: Role, states: Collection[str]) -> Iterator[Photo]:
    """Lock and yield `photo`, after checking that `user` has `role` and that its state is in `states`."""
    with lock_photo(photo.id) as photo:
        require_role(user, photo.project, role)
        if photo.state not in states:
            raise Conflict(f"{photo.name} {_STATE_DESCRIPTIONS[photo.state]}.", code="wrong_state", state=photo.state)
        yield photo


def _require_reason(reason: str) -> str:
    if not reason.strip():
        raise ServiceError("Give a reason, so that the next person knows what to do.")
    return reason


def _validate_flags(photo: Photo, allow_unscreened: bool) -> bool:
    """Raise Conflict if `photo` is unexamined or has a flag, whatever the reason given.

    Return whether it is screened.
    """
    if not photo.examined_by:
        detail = f"{photo.name} has not been examined. Pre-label it, or declare that it is labelled by hand."
        raise Conflict(detail, code="not_examined")
    if flagged := [uuid for uuid, flag in get_flags(photo).items() if flag.is_compared]:
        detail = (
            f"Each unknown object or look-alike of a quarantine class needs a decision first. Open: {len(flagged):,}."
        )
        raise Conflict(detail, code="flagged", objects=flagged)
    if is_screened(photo):
        return True
    cause = get_comparison_error(photo) or (
        "" if get_active_workers().filter(queue=Queue.MODELS) else "No model worker runs."
    )
    if not cause:
        raise Conflict("The objects are still being compared with the examples. Try again shortly.", code="comparing")
    if not allow_unscreened:
        detail = f"The objects cannot be searched for unknowns and quarantine look-alikes. {cause}"
        raise Conflict(detail, code="not_screened")
    return False
