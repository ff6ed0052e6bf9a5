from collections import Counter

from django.db import transaction
from django.db.models import F

from backend.accounts.models import User
from backend.annotations.selectors.objects import get_active_objects
from backend.annotations.selectors.revisions import PRELABEL, Difference, compute_diff
from backend.photos.models import Photo
from backend.projects.models import Role
from backend.projects.permissions import require_role
from backend.reports.models import ActiveTime, Activity, Corrections


@transaction.atomic
def add_active_time(*, user: User, photo: Photo, activity: str, seconds: int) -> None:
    require_role(user, photo.project, Role.REVIEWER if activity == Activity.REVIEW else Role.LABELER)
    active_time, _ = ActiveTime.objects.get_or_create(photo=photo, user=user, activity=activity)
    active_time.seconds = F("seconds") + seconds
    active_time.save(update_fields=["seconds"])


def store_correction_counts(photo: Photo) -> None:
    """Store how the objects of `photo` differ from its pre-labels. The caller must hold the photo's lock."""
    counts = Counter(map(_classify_correction, compute_diff(photo, PRELABEL)))
    prelabels = get_active_objects(photo).count() - counts["added"] + counts["removed"]
    kinds = {kind: counts[kind] for kind in ("removed", "reshaped", "renamed", "added")}
    Corrections(photo=photo, prelabels=prelabels, **kinds).save()


def _classify_correction(difference: Difference) -> str:
    if difference.before is None:
        return "added"
    if difference.after is None:
        return "removed"
    if "outline" in difference.kinds:
        return "reshaped"
    # Classifying a pre-label that had no class is not a correction.
    return "renamed" if difference.before["class"] else ""
