"""The options of an export, and its plan: a snapshot of everything that determines its content."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from labeling.formats.dataset_images import Tiling
from labeling.formats.labels import Category


class ExportOptions(BaseModel):
    format: str = "coco"
    all: bool = False
    photos: bool = True
    tile: Literal["auto", "off"] | int | None = None  # None: auto for YOLO with photos, else off
    overlap: int | None = None
    lots: list[int] = []
    class_map: dict[str, str | None] = {}  # by a class's name: its name in the export, or None to leave it out
    other_classes: str = ""  # the name for the classes that the map does not list


class FrozenPhoto(BaseModel):
    id: int
    name: str
    lot_id: int | None
    lot: str
    sha256: str
    revision: int
    state: str
    mm_per_pixel: float | None
    approved_by: str | None
    approved_at: datetime | None
    examined_by: str | None = None  # None in a plan that was frozen before this was recorded
    screened: bool | None = None
    split: str = ""


class ExportClass(BaseModel):
    name: str
    number: int
    class_ids: list[int | None]  # the project's classes exported as this one; None for unnamed objects
    scientific_name: str = ""  # if all of those classes have the same one
    objects: dict[str, int] = {}  # by split

    @property
    def category(self) -> Category:
        return Category(self.name, self.number, scientific_name=self.scientific_name)

    @property
    def total(self) -> int:
        return sum(self.objects.values())


class LotSplit(BaseModel):
    id: int
    name: str
    photos: int
    photo_counts: dict[str, int] = {}  # by split
    split: str  # of its photos that have not been exported
    pinned: bool


class Summary(BaseModel):
    project: str
    frozen_at: datetime
    options: ExportOptions
    photo_counts: dict[str, int]  # by split
    classes: list[ExportClass]
    lots: list[LotSplit]
    shared_lots: list[str] = []  # the lots with photos both in training and in validation or test
    tiling: Tiling | None
    blanked_regions: list[tuple[float, float, float, float]]
    notes: list[str]
    warnings: list[str]
    unavailable_photos: list[str] = []  # left out, since their originals were missing or damaged

    @property
    def photo_count(self) -> int:
        return sum(self.photo_counts.values())

    @property
    def object_count(self) -> int:
        return sum(each.total for each in self.classes)


@dataclass(frozen=True)
class ExportPlan:
    summary: Summary
    photos: list[FrozenPhoto]
