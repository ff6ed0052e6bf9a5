"""The statistics and status of a study, as the REST API returns them."""

from dataclasses import dataclass

from backend.jobs.models import Job


@dataclass
class Histogram:
    edges: list[float]  # the first and the last bin also hold what lies beyond them
    usual: list[int]
    unusual: list[int]


@dataclass
class MapPoint:
    key: int
    x: float
    y: float
    unusual: bool


@dataclass
class LotQuartiles:
    lot: int
    name: str
    objects: int
    lower: float
    median: float
    upper: float


@dataclass
class TraitFigures:
    name: str
    title: str
    unit: str
    bhattacharyya: float | None
    usual_median: float
    unusual_median: float
    histogram: Histogram
    trend: list[LotQuartiles]


@dataclass
class PhotoWithUnusual:
    id: int
    name: str
    width: int
    height: int
    tiles: str
    unusual: int


@dataclass
class Figures:
    objects: int
    unusual: int
    too_small: int  # objects too small for texture features, which have no score
    without_scale: int  # photos; if there is one, all sizes are in pixels
    kernel: str
    nu: float
    gamma: str | None
    silhouette: float
    scores: Histogram
    map: list[MapPoint]
    traits: list[TraitFigures]
    photos: list[PhotoWithUnusual]


@dataclass
class Status:
    current: bool  # the inputs are unchanged since the study was computed
    message: str  # why there are no figures
    job: Job | None  # the latest, unless it is done
    basis: str  # a hash of the study's inputs
