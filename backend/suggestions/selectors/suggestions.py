"""Queries for suggestions, checks and the screening state of photos."""

import heapq
from collections.abc import Iterable
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils.crypto import salted_hmac

from backend.annotations.selectors.objects import get_active_objects
from backend.core.db.expressions import count_related
from backend.photos.models import ExaminedBy, Photo, PhotoState
from backend.photos.selectors import get_active_photos
from backend.projects.models import Project
from backend.suggestions.models import Analysis, Check
from backend.suggestions.selectors.examples import ExampleHashes

SAMPLE_SIZE = 8


def get_open_checks(photo: Photo) -> QuerySet[Check]:
    """Return the open checks of `photo`, the most urgent first."""
    return photo.checks.filter(dismissed_at=None).order_by("rank")


def build_open_check_count() -> Coalesce:
    """Return an expression that counts a photo's open checks, for `annotate`."""
    return count_related(Check.objects.filter(dismissed_at=None), "photo")


def build_screened_filter() -> Q:
    """Return the condition that a photo was examined, and that all objects of its revision have been compared."""
    is_compared = Exists(Analysis.objects.filter(photo=OuterRef("id"), revision=OuterRef("revision"), waiting=0))
    return ~Q(examined_by=ExaminedBy.NOBODY) & (Q(revision=0) | Q(is_compared))


def exclude_screened(photos: QuerySet[Photo]) -> QuerySet[Photo]:
    return photos.exclude(build_screened_filter())


def is_screened(photo: Photo) -> bool:
    return Photo.objects.filter(build_screened_filter(), id=photo.id).exists()


def get_stale_photos(project: Project, example_hashes: ExampleHashes) -> QuerySet[Photo]:
    """Return the photos whose analysis is outdated. For an approved photo, only the quarantine hash must match."""
    has_same_examples = Q(lesson=example_hashes.lesson) | Q(
        photo__state=PhotoState.APPROVED, quarantine_lesson=example_hashes.quarantine_lesson
    )
    current = Analysis.objects.filter(
        has_same_examples,
        photo=OuterRef("id"),
        revision=OuterRef("revision"),
        embeddings_version=OuterRef("embedded"),
    )
    photos = get_active_photos(project).alias(embedded=Coalesce("embeddings__version", 0))
    return photos.filter(~Exists(current), Q(revision__gt=0) | Q(embedded__gt=0))


def get_suggested_classes(photo: Photo) -> Iterable[tuple[UUID, int, int]]:
    """Return (UUID, version, suggested class id) for each unnamed object of `photo` that has a suggestion."""
    unnamed = get_active_objects(photo).filter(label_class=None, insight__suggested_class__deleted_at=None)
    return unnamed.filter(insight__suggested_class__isnull=False).values_list(
        "uuid", "version", "insight__suggested_class"
    )


def get_review_sample(photo: Photo) -> list[UUID]:
    """Return the UUIDs of up to `SAMPLE_SIZE` objects without checks. The sample is stable but unpredictable."""
    unflagged = get_active_objects(photo).filter(checks=None).values_list("uuid", flat=True)
    salt = salted_hmac("review sample", photo.sha256, algorithm="sha256").digest()
    key = int.from_bytes(salt[:16]) | 1
    return heapq.nsmallest(SAMPLE_SIZE, unflagged, key=lambda uuid: uuid.int * key % 2**128)
