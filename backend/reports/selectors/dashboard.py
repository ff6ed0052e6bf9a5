"""A project's statistics. No query reads object rows, so they stay fast with millions of objects."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import median

from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone

from backend.annotations.models import ClassCount
from backend.photos.models import Photo, PhotoState
from backend.photos.selectors import filter_photos, get_active_photos
from backend.projects.models import Project
from backend.reports.models import ActiveTime, Activity, Corrections
from backend.reports.selectors.class_counts import ClassShare, compute_class_distribution, compute_ratio

CHART_DAY_COUNT = 30
MAX_TIMED_PHOTOS, MAX_CHARTED_PHOTOS = 100, 30


@dataclass(frozen=True)
class StateCount:
    state: str
    label: str
    count: int


@dataclass(frozen=True)
class Day:
    """The photos that were approved on it."""

    date: date
    at_once: int
    after_changes: int


@dataclass(frozen=True)
class Reviews:
    reviewed: int  # photos that are approved, or have been sent back
    sent_back: int  # at least once
    share_sent_back: float | None
    days: list[Day]


@dataclass(frozen=True)
class PhotoTime:
    name: str
    labeling: int | None
    review: int | None


@dataclass(frozen=True)
class Times:
    """Active seconds on the latest approved photos. One with no time recorded is left out, not counted as zero."""

    labeling_median: float | None
    labeling_photos: int
    review_median: float | None
    review_photos: int
    recent: list[PhotoTime]


@dataclass(frozen=True)
class CorrectionTotals:
    """On approved photos."""

    prelabels: int
    removed: int
    reshaped: int
    renamed: int
    added: int
    share_corrected: float | None


@dataclass(frozen=True)
class Dashboard:
    photos: int  # without those rejected for a retake
    approved: int
    share_approved: float | None
    states: list[StateCount]
    classes: list[ClassShare]
    reviews: Reviews
    times: Times
    corrections: CorrectionTotals


def build_dashboard(project: Project, *, lot: int | None = None) -> Dashboard:
    """Return the statistics of `project`, or of its lot with the id `lot`."""
    photos = filter_photos(get_active_photos(project), lot=lot).order_by()
    included_photos, approved = photos.exclude(state=PhotoState.REJECTED), photos.filter(state=PhotoState.APPROVED)
    by_state, sent_back = Counter[str](), Counter[str]()
    for state, return_count, count in photos.values_list("state", "times_sent_back").annotate(Count("id")):
        by_state[state] += count
        sent_back[state] += count if return_count else 0
    by_class = (
        _count_objects_by_class(photo__in=included_photos) if lot else _count_project_objects(project, included_photos)
    )
    total, approved_count = by_state.total() - by_state[PhotoState.REJECTED], by_state[PhotoState.APPROVED]
    reviewed = sent_back.total() + approved_count - sent_back[PhotoState.APPROVED]
    return Dashboard(
        photos=total,
        approved=approved_count,
        share_approved=compute_ratio(approved_count, total),
        states=[StateCount(state.value, state.label, by_state[state]) for state in PhotoState],
        classes=compute_class_distribution(project, by_class),
        reviews=Reviews(
            reviewed, sent_back.total(), compute_ratio(sent_back.total(), reviewed), _count_daily_approvals(approved)
        ),
        times=_summarize_active_times(approved),
        corrections=_sum_corrections(approved),
    )


def _count_project_objects(project: Project, included_photos: QuerySet[Photo]) -> Counter[int | None]:
    """Return the counts by class id.

    Subtracting the few excluded photos is faster than joining each row to its photo.
    """
    excluded_photos = project.photos.filter(Q(deleted_at__isnull=False) | Q(state=PhotoState.REJECTED))
    classified_counts = _count_objects_by_class(label_class__in=list(project.classes.all())) - _count_objects_by_class(
        photo__in=excluded_photos
    )
    return classified_counts + _count_objects_by_class(label_class=None, photo__in=included_photos)


def _count_objects_by_class(**condition: object) -> Counter[int | None]:
    return Counter(dict(ClassCount.objects.filter(**condition).values_list("label_class").annotate(Sum("count"))))


def _count_daily_approvals(approved: QuerySet[Photo]) -> list[Day]:
    recent = approved.filter(state_since__gte=timezone.now() - timedelta(days=CHART_DAY_COUNT + 1))
    counts = {
        "at_once": Count("id", filter=Q(times_sent_back=0)),
        "later": Count("id", filter=Q(times_sent_back__gt=0)),
    }
    rows = {day: rest for day, *rest in recent.values_list(TruncDate("state_since")).annotate(**counts)}
    dates = [timezone.localdate() - timedelta(days=day_offset) for day_offset in reversed(range(CHART_DAY_COUNT))]
    return [Day(day, *rows.get(day, (0, 0))) for day in dates]


def _summarize_active_times(approved: QuerySet[Photo]) -> Times:
    # All have the same `deleted_at`. Ordering by it lets PostgreSQL scan the index instead of sorting.
    names = dict(approved.order_by("-deleted_at", "-state_since").values_list("id", "name")[:MAX_TIMED_PHOTOS])
    seconds: dict[str, dict[int, int]] = {activity: {} for activity in Activity}
    active_times = ActiveTime.objects.filter(photo__in=names)
    for activity, photo_id, total in active_times.values_list("activity", "photo").annotate(Sum("seconds")):
        seconds[activity][photo_id] = total
    labeling, review = seconds[Activity.LABELING], seconds[Activity.REVIEW]
    charted = [photo_id for photo_id in names if photo_id in labeling or photo_id in review][:MAX_CHARTED_PHOTOS]
    return Times(
        labeling_median=median(labeling.values()) if labeling else None,
        labeling_photos=len(labeling),
        review_median=median(review.values()) if review else None,
        review_photos=len(review),
        recent=[PhotoTime(names[each], labeling.get(each), review.get(each)) for each in reversed(charted)],
    )


def _sum_corrections(approved: QuerySet[Photo]) -> CorrectionTotals:
    kinds = ("prelabels", "removed", "reshaped", "renamed", "added")
    sums = Corrections.objects.filter(photo__in=approved).aggregate(**{kind: Sum(kind, default=0) for kind in kinds})
    corrected = sums["removed"] + sums["reshaped"] + sums["renamed"]
    return CorrectionTotals(**sums, share_corrected=compute_ratio(corrected, sums["prelabels"]))
