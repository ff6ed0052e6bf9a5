"""The options of an import, and the report of its preview or result."""

from pydantic import BaseModel

from backend.core.formatting import format_count
from backend.photos.validators import clean_text
from labeling.formats.labels import Skipped

MAX_LISTED_SKIPS = 50_000
_MAX_TEXT_LENGTH = 400


class ImportOptions(BaseModel):
    class_map: dict[str, str | None] = {}  # by a name in the file: the project's class, or None to skip its shapes
    predictions: bool = False
    min_score: float = 0
    boxes_to_masks: bool = False


class ClassMatch(BaseModel):
    name: str  # in the file
    shapes: int
    goes_to: str | None  # None: skipped
    is_new: bool = False
    ignored: bool = False
    scientific_name: str = ""  # from the file, for a class that is created under the file's name


class PhotoMatch(BaseModel):
    id: int
    path: str
    shapes: int
    added: int = 0
    boxes: int = 0  # of those added
    present: int = 0  # from an earlier import of the same shapes
    replaced: int = 0  # pre-labels
    corrected: int = 0  # objects of earlier imports that are replaced


class Report(BaseModel):
    photos: list[PhotoMatch] = []
    classes: list[ClassMatch] = []
    skipped: list[Skipped] = []
    skipped_count: int = 0  # the list stops at MAX_LISTED_SKIPS
    fault_count: int = 0
    has_scores: bool = False
    mismatch_reason: str = ""  # the first cause of a failed match other than a missing photo, such as the size

    def add_skipped(self, skipped: Skipped) -> None:
        self.skipped_count += 1
        self.fault_count += skipped.is_fault
        if len(self.skipped) < MAX_LISTED_SKIPS:
            where, reason = (clean_text(text[:_MAX_TEXT_LENGTH]) for text in (skipped.where, skipped.reason))
            self.skipped.append(Skipped(where, reason, skipped.is_fault))

    def sum_field(self, field: str) -> int:
        """Return the sum of the PhotoMatch attribute `field` over all photos."""
        return sum(getattr(photo, field) for photo in self.photos)

    def format_summary(self) -> str:
        changed = sum(photo.added > 0 for photo in self.photos)
        parts = [
            f"{format_count(self.sum_field('added'), 'object')} added to {format_count(changed, 'photo')}",
            (replaced := self.sum_field("replaced")) and f"{format_count(replaced, 'pre-label')} replaced",
            (corrected := self.sum_field("corrected"))
            and f"{format_count(corrected, 'object')} of earlier imports replaced",
            (present := self.sum_field("present")) and f"{present:,} imported before",
            self.fault_count and f"{self.fault_count:,} refused",
        ]
        return ", ".join(part for part in parts if part)
