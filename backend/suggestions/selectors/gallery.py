"""Filters, sorts and paginates the gallery. Pages hold only keys and versions; details are fetched separately."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Q, QuerySet, Sum

from backend.annotations.models import ClassCount, PhotoObject
from backend.core.exceptions import NotFound
from backend.photos.models import Photo, PhotoState
from backend.photos.selectors import get_active_photos
from backend.photos.services.states import OPEN_STATES
from backend.projects.models import Project
from backend.suggestions.serializers.gallery import UNNAMED

PAGE_SIZE = 5_000
# Up to this object count, a full sort is faster than scanning the project's score index.
MAX_FULL_SORT_OBJECTS = 30_000

_ORDERINGS = {"oddness": "-insight__oddness", "doubt": "-insight__doubt", "largest": "-area", "smallest": "area"}
_FILTERS = {
    "unconfirmed": Q(confirmed=False),
    "unknown": Q(insight__unknown=True),
    "quarantine": Q(insight__near_quarantine__isnull=False),
}

Query = dict[str, Any]  # the validated query parameters


@dataclass
class ObjectPage:
    objects: list[tuple[int, int]]
    groups: list[dict[str, Any]] = field(default_factory=list)
    after: str | None = None  # the cursor of the next page


def get_gallery_photos(project: Project, query: Query) -> QuerySet[Photo]:
    """Return the photos of `project` that match the `photo`, `lot` and `open` filters of `query`."""
    photos = get_active_photos(project)
    photos = photos.filter(id=query["photo"]) if "photo" in query else photos.exclude(state=PhotoState.REJECTED)
    if "lot" in query:
        photos = photos.filter(lot=query["lot"])
    return photos.filter(state__in=OPEN_STATES) if query["open"] else photos


def count_objects_by_class(photos: QuerySet[Photo]) -> dict[int | None, int]:
    return dict(ClassCount.objects.filter(photo__in=photos).values_list("label_class").annotate(Sum("count")))


def get_objects_by_key(project: Project, keys: Collection[int]) -> dict[int, PhotoObject]:
    """Return the objects with primary keys `keys`, including deleted ones, on the active photos of `project`."""
    # The project is filtered in Python, because in SQL it makes SQLite scan every photo's objects.
    rows = PhotoObject.objects.select_related("insight").prefetch_related("photo__project").in_bulk(keys)
    return {key: row for key, row in rows.items() if row.photo.project_id == project.id and not row.photo.deleted_at}


def list_objects(project: Project, query: Query) -> ObjectPage:
    """Return the page of (key, version) pairs that `query` selects."""
    photos = get_gallery_photos(project, query)
    objects = PhotoObject.objects.filter(
        _build_class_filter(query.get("class")), _FILTERS.get(query.get("only", ""), Q())
    )
    objects = objects.filter(deleted=False)
    if query["sort"] == "groups":
        return _list_by_cluster(objects, photos)
    if query["sort"] == "likeness":
        return _list_by_similarity(project, objects, photos, query)
    return _list_by_column(project, objects, photos, query)


def _build_class_filter(choice: str | None) -> Q:
    if choice is None:
        return Q()
    if choice.endswith("?"):
        return Q(label_class=None, insight__suggested_class=choice[:-1])
    return Q(label_class=None if choice == UNNAMED else choice)


def _list_by_column(
    project: Project, objects: QuerySet[PhotoObject], photos: QuerySet[Photo], query: Query
) -> ObjectPage:
    """Paginate by keyset (value, key), so that concurrent edits cannot cause an object to be skipped."""
    order = _ORDERINGS[query["sort"]]
    column, is_score = order.lstrip("-"), "insight" in order
    last_key, _, last_value = query.get("after", "").partition("_")

    rows: list[Any] = []
    if last_value or not last_key:
        if is_score and _estimate_max_object_count(photos, query.get("class")) > MAX_FULL_SORT_OBJECTS:
            # Expressed as an exclusion, so that the database scans the score index and stops at the limit.
            ranked = objects.filter(insight__project=project).exclude(photo__in=project.photos.exclude(id__in=photos))
        else:
            ranked = objects.filter(photo__in=photos, **{f"{column}__isnull": False})
        if last_value:
            cursor_filter = {f"{column}__{'lte' if order.startswith('-') else 'gte'}": float(last_value)}
            ranked = ranked.filter(~Q(**{column: float(last_value)}) | Q(id__gt=last_key), **cursor_filter)
        tiebreaker = "insight__object" if is_score else "id"
        rows += ranked.order_by(order, tiebreaker).values_list("id", "version", column)[: PAGE_SIZE + 1]
    requires_prediction = query.get("only") in ("unknown", "quarantine") or query.get("class", "").endswith("?")
    if is_score and len(rows) <= PAGE_SIZE and not requires_prediction:
        # Objects that have not been compared yet have no score, and come last.
        unscored = objects.filter(photo__in=photos, insight=None, id__gt=0 if last_value else last_key or 0)
        rows += unscored.order_by("id").values_list("id", "version")[: PAGE_SIZE + 1 - len(rows)]

    page = ObjectPage([row[:2] for row in rows[:PAGE_SIZE]])
    if len(rows) > PAGE_SIZE:
        key, _, *value = rows[PAGE_SIZE - 1]
        page.after = "_".join(map(str, [key, *value]))
    return page


def _estimate_max_object_count(photos: QuerySet[Photo], choice: str | None) -> int:
    counts = count_objects_by_class(photos)
    return sum(counts.values()) if choice is None else counts.get(int(choice) if choice.isdigit() else None, 0)


def _list_by_similarity(
    project: Project, objects: QuerySet[PhotoObject], photos: QuerySet[Photo], query: Query
) -> ObjectPage:
    from backend.suggestions.selectors.similarity import rank_by_similarity  # loads the image libraries

    target = get_objects_by_key(project, [query["like"]]).get(query["like"])
    if target is None:
        raise NotFound("The object to compare with is not in this project.")
    ranked = rank_by_similarity(target, photos)
    page, start = ObjectPage([]), int(query.get("after", "0").partition("_")[0])
    while start < len(ranked) and len(page.objects) < PAGE_SIZE:
        keys = ranked[start : start + PAGE_SIZE]
        versions = dict(objects.filter(id__in=keys).values_list("id", "version"))
        page.objects += [(key, versions[key]) for key in keys if key in versions]
        start += PAGE_SIZE
    page.after = str(start) if start < len(ranked) else None
    return page


def _list_by_cluster(objects: QuerySet[PhotoObject], photos: QuerySet[Photo]) -> ObjectPage:
    """List the smallest cluster first, so that rare kinds precede thousands of grains."""
    from backend.suggestions.selectors.similarity import cluster_objects  # loads the image libraries

    groups = cluster_objects(photos)
    versions = dict(objects.filter(photo__in=photos).order_by("id").values_list("id", "version"))
    members = [[(key, versions.pop(key)) for key in group if key in versions] for group in reversed(groups)]
    page = ObjectPage([])
    for group, compared in [*((group, True) for group in members), (list(versions.items()), False)]:
        if group:
            page.objects += group
            page.groups.append({"size": len(group), "compared": compared})
    return page
