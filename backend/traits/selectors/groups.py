"""The objects that a study compares: those of one class, in one lot or in all lots."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q, QuerySet, Sum

from backend.annotations.models import ClassCount
from backend.core.exceptions import NotFound
from backend.photos.models import Lot, Photo, PhotoState
from backend.photos.selectors import get_active_photos
from backend.projects.models import Project
from backend.traits.models import Study

MAX_OBJECTS = 1_000_000
MAX_TREND_LOTS = 12


@dataclass(frozen=True)
class ObjectGroup:
    project: Project
    class_id: int | None  # None: the unnamed objects
    lot_id: int | None  # None: all lots, and the photos in none

    @property
    def params(self) -> dict[str, int | None]:
        return {"class_id": self.class_id, "lot_id": self.lot_id}

    @property
    def key(self) -> str:
        return f"{self.class_id}/{self.lot_id}"

    @property
    def studies(self) -> QuerySet[Study]:
        return self.project.studies.filter(group=self.key)

    @property
    def size(self) -> int:
        return self._lot_sizes.get(self.lot_id, 0) if self.lot_id else sum(self._lot_sizes.values())

    @cached_property
    def trend_lots(self) -> list[Lot]:
        """The lots nearest to the group's lot in creation order, or else the latest ones, sorted by id."""
        ids = sorted(filter(None, self._lot_sizes))
        centre = ids.index(self.lot_id) if self.lot_id in ids else len(ids)
        selected_ids = [
            ids[index] for index in sorted(range(len(ids)), key=lambda index: abs(index - centre))[:MAX_TREND_LOTS]
        ]
        while sum(self._lot_sizes[lot_id] for lot_id in selected_ids) > MAX_OBJECTS:
            selected_ids.pop()
        return list(Lot.objects.filter(id__in=selected_ids).order_by("id"))

    def get_photos(self) -> QuerySet[Photo]:
        """Return the photos of the group and of its trend lots."""
        lots = Q(lot__in=self.trend_lots) if self.lot_id else Q()
        return get_usable_photos(self.project).filter(lots, id__in=self._get_class_counts().values("photo"))

    def compute_input_hash(self) -> str:
        """Return a hash that changes whenever an input of the group's study changes."""
        photos = list(self.get_photos().values_list("id", "revision", "name", "lot", "lot__name", "mm_per_pixel"))
        return hashlib.sha256(repr((photos, self.project.mm_per_pixel)).encode()).hexdigest()

    @cached_property
    def _lot_sizes(self) -> dict[int | None, int]:
        return dict(self._get_class_counts().values_list("photo__lot").annotate(Sum("count")))

    def _get_class_counts(self) -> QuerySet[ClassCount]:
        return ClassCount.objects.filter(photo__in=get_usable_photos(self.project), label_class=self.class_id)


def get_usable_photos(project: Project, lot_id: int | None = None) -> QuerySet[Photo]:
    """Return the active photos, except those rejected for a retake, whose objects would be counted twice."""
    photos = get_active_photos(project).exclude(state=PhotoState.REJECTED).order_by("id")
    return photos.filter(lot=lot_id) if lot_id else photos


def get_class_sizes(project: Project, lot_id: int | None) -> dict[int | None, int]:
    """Return the object count by class id, the largest first."""
    counts = ClassCount.objects.filter(photo__in=get_usable_photos(project, lot_id))
    return dict(counts.values_list("label_class").annotate(total=Sum("count")).order_by("-total", "label_class"))


def resolve_group(project: Project, label_class: str | None = None, lot: int | None = None) -> ObjectGroup:
    """Return the group for `label_class`: an id, "unnamed", or None for the class with the most objects."""
    if lot is not None and not project.lots.filter(id=lot).exists():
        raise NotFound("The project has no such lot.")
    if label_class is None:
        return ObjectGroup(project, next(iter(get_class_sizes(project, lot)), None), lot)
    class_id = int(label_class) if label_class.isdigit() else None
    if class_id is not None and not project.classes.filter(id=class_id).exists():
        raise NotFound("The project has no such class.")
    return ObjectGroup(project, class_id, lot)
