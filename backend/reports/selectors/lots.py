"""The lot report: class counts, finds, and the caveats that make it provisional."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from backend.annotations.models import PhotoObject
from backend.core.db.expressions import count_related
from backend.photos.models import ExaminedBy, Lot, Photo, PhotoState, StateChange
from backend.projects.models import Project
from backend.reports.selectors.class_counts import ClassShare, compute_class_distribution
from backend.review.models import Find
from backend.review.services.finds import get_finds, get_unrejected_finds
from backend.suggestions.selectors.suggestions import build_screened_filter, exclude_screened


@dataclass(frozen=True)
class ReportedPhoto:
    id: int
    name: str
    state: str
    revision: int
    objects: int
    examined_by: str
    screened: bool  # all its objects have been compared with the examples
    # Who approved or rejected it.
    decided_by: str | None
    decided_at: datetime | None
    note: str

    @property
    def state_label(self) -> str:
        return PhotoState(self.state).label

    @property
    def limitation(self) -> str:
        return "Not examined" if not self.examined_by else "" if self.screened else "Not screened"


@dataclass(frozen=True)
class LotReport:
    lot: Lot
    made_at: datetime
    caveats: list[str]  # why it is provisional
    warnings: list[str]  # limitations that could make an empty result misleading
    classes: list[ClassShare]
    photos: list[ReportedPhoto]
    finds: list[Find]
    unknowns: list[PhotoObject]

    @property
    def provisional(self) -> bool:
        return bool(self.caveats)

    @property
    def rejected_find_count(self) -> int:
        return sum(find.status == Find.Status.REJECTED for find in self.finds)

    @property
    def find_count(self) -> int:
        return len(self.finds) - self.rejected_find_count

    @property
    def is_complete(self) -> bool:
        """Whether every unrejected photo is screened, so that an empty list of finds is conclusive."""
        return bool(self.photos) and all(photo.screened or photo.state == PhotoState.REJECTED for photo in self.photos)

    @property
    def total(self) -> int:
        return sum(row.count for row in self.classes if not row.ignored)


def build_lot_report(lot: Lot) -> LotReport:
    """Return the report of `lot` at the current time."""
    photos, counts = _load_photos_and_counts(lot)
    unknowns = PhotoObject.objects.filter(photo__lot=lot, photo__deleted_at=None, deleted=False, insight__unknown=True)
    finds = sorted(get_finds(lot.project, lot=lot.id), key=lambda find: (find.status == Find.Status.REJECTED, find.id))
    # Objects whose quarantine class a reviewer has rejected.
    misclassified = Counter[int | None](
        find.label_class_id
        for find in finds
        if find.status == Find.Status.REJECTED
        and find.object.label_class_id == find.label_class_id
        and find.label_class.quarantine
        and not find.object.deleted
        and find.object.photo.state != PhotoState.REJECTED
    )
    classes = compute_class_distribution(lot.project, counts - misclassified, misclassified.total())
    # Count the states from the loaded rows, since a second query could see concurrent changes.
    progress: Any = get_lots_with_progress(lot.project).get(id=lot.id)
    states = Counter(photo.state for photo in photos)
    progress.rejected, progress.approved = states[PhotoState.REJECTED], states[PhotoState.APPROVED]
    progress.counted = len(photos) - progress.rejected
    progress.suspected = sum(find.status == Find.Status.SUSPECTED for find in finds)
    return LotReport(
        lot=lot,
        made_at=timezone.now(),
        caveats=list_caveats(progress),
        warnings=_list_warnings(lot, classes),
        classes=classes,
        photos=photos,
        finds=finds,
        unknowns=list(unknowns.select_related("photo", "label_class").order_by("photo", "id")),
    )


def list_caveats(lot: Any) -> list[str]:
    """Return the reasons why the report of `lot`, a row of `get_lots_with_progress`, is provisional."""
    caveats = []
    if lot.expected_photos and lot.counted < lot.expected_photos:
        caveats.append(f"The lot has {lot.counted:,} of the {lot.expected_photos:,} photos that it should have.")
    elif not lot.counted:
        caveats.append("The lot has no usable photo.")
    if lot.approved < lot.counted:
        caveats.append(f"Photos not yet approved: {lot.counted - lot.approved:,} of {lot.counted:,}.")
    # Without `expected_photos`, it is unknown whether the rejected photos were retaken.
    if lot.rejected and not lot.expected_photos:
        caveats.append(f"Photos rejected for a retake: {lot.rejected:,}. Set how many photos the lot should have.")
    counts = {
        "Photos not examined by a model, an import or a person": lot.unexamined,
        "Photos not searched for unknowns and quarantine look-alikes": lot.unscreened - lot.unexamined,
        "Suspected finds that no reviewer has decided": lot.suspected,
        "Suspected or confirmed finds on photos in the bin": lot.binned_finds,
    }
    return caveats + [f"{subject}: {count:,}." for subject, count in counts.items() if count]


def get_lots_with_progress(project: Project) -> QuerySet[Lot]:
    """Return the lots with their counts of photos and finds. `counted` leaves out photos rejected for a retake."""
    photos = Photo.objects.filter(deleted_at=None)
    counted = photos.exclude(state=PhotoState.REJECTED)

    return project.lots.annotate(
        counted=count_related(counted, "lot"),
        approved=count_related(photos.filter(state=PhotoState.APPROVED), "lot"),
        rejected=count_related(photos.filter(state=PhotoState.REJECTED), "lot"),
        unexamined=count_related(counted.filter(examined_by=ExaminedBy.NOBODY), "lot"),
        unscreened=count_related(exclude_screened(counted), "lot"),
        suspected=count_related(get_finds(project, status=Find.Status.SUSPECTED), "photo__lot"),
        confirmed=count_related(get_finds(project, status=Find.Status.CONFIRMED), "photo__lot"),
        binned_finds=count_related(get_unrejected_finds(project).exclude(photo__deleted_at=None), "photo__lot"),
    ).order_by("-id")


def _list_warnings(lot: Lot, classes: list[ClassShare]) -> list[str]:
    warnings = []
    if unrecognisable_names := [row.name for row in classes if row.quarantine and not row.recognisable]:
        warnings.append(
            f"Quarantine classes without examples, which could not be recognised: {', '.join(unrecognisable_names)}."
        )
    if count := lot.photos.exclude(deleted_at=None).count():
        warnings.append(f"Photos in the bin, and not counted: {count:,}.")
    return warnings


def _load_photos_and_counts(lot: Lot) -> tuple[list[ReportedPhoto], Counter[int | None]]:
    """Return the photos and the counts by class id, read in one statement for consistency."""
    final_change = Q(
        photo=OuterRef("id"), after=OuterRef("state"), after__in=[PhotoState.APPROVED, PhotoState.REJECTED]
    )
    latest = StateChange.objects.filter(final_change).order_by("-id")
    decision = [Subquery(latest.values(field)[:1]) for field in ("user__username", "created_at", "note")]
    columns = (
        "class_counts__label_class",
        "class_counts__count",
        "id",
        "name",
        "state",
        "revision",
        "examined_by",
        "screened",
    )
    fields, object_counts = {}, Counter[int]()
    counts = Counter[int | None]()
    active_photos = lot.photos.filter(deleted_at=None).annotate(screened=build_screened_filter())
    rows = active_photos.order_by("name", "id").values_list(*columns, *decision)
    for class_id, count, photo_id, name, state, *rest in rows:
        fields[photo_id] = name, state, *rest
        object_counts[photo_id] += count or 0
        if count and state != PhotoState.REJECTED:
            counts[class_id] += count
    photos = [
        ReportedPhoto(
            photo_id,
            name,
            state,
            revision,
            object_counts[photo_id],
            examined_by,
            screened,
            username,
            timestamp,
            note or "",
        )
        for photo_id, (name, state, revision, examined_by, screened, username, timestamp, note) in fields.items()
    ]
    return photos, counts
