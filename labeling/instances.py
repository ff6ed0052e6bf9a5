"""The value type shared by recipes, file formats and metrics."""

from dataclasses import dataclass, field

from shapely import MultiPolygon


@dataclass(frozen=True, slots=True)
class Instance:
    geometry: MultiPolygon
    label: str | None = None  # None while the object is unnamed
    score: float | None = None
    ignored: bool = False  # debris: shown and counted apart
    id: int | str | None = field(default=None, compare=False)  # of its annotation, if read from a COCO file
