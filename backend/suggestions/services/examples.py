"""Creates examples from reference pictures and from objects that users classified, never from suggestions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import shapely
from django.db import transaction

from backend.accounts.models import Actor
from backend.annotations.models import NamedBy
from backend.annotations.services.flags import DECIDED_STATES
from backend.core.exceptions import ServiceError
from backend.core.realtime.events import publish_project_change
from backend.photos.models import Photo
from backend.projects.models import ReferencePicture, Role
from backend.projects.permissions import require_role
from backend.suggestions.models import Example
from backend.suggestions.services.scheduling import enqueue_project_refresh
from labeling.classification import OUTLIER_THRESHOLD
from labeling.classification.features import Features, extract_features, to_vectors
from labeling.classification.similarity import compute_outlier_scores
from labeling.coverage import compute_typical_area
from labeling.geometry import pixel_box
from labeling.progress import Progress, ignore_progress
from labeling.recipes import prelabel

MAX_EXAMPLES_PER_PHOTO = 40  # per class, so that no photo dominates

Source = Example.Source


def is_decided(row: Any) -> bool:
    return row.flag_state in DECIDED_STATES


def select_examples(objects: Sequence[Any], features: Features, is_eligible: Sequence[bool]) -> dict[int, Source]:
    """Return the source of each row that qualifies as an example, the most trusted first.

    `objects` have the fields `analysis.OBJECT_FIELDS`. One without a user's decision must be `is_eligible`, which no
    flagged object is.
    """
    sources, by_class = {}, defaultdict(list)
    for row, each in enumerate(objects):
        if each.label_class is None:
            continue
        by_class[each.label_class].append(row)
        if each.named_by == NamedBy.PERSON and is_decided(each):
            sources[row] = Source.PERSON
        elif not (is_eligible[row] or is_decided(each)):
            continue
        elif each.named_by in (NamedBy.PERSON, NamedBy.REST):
            sources[row] = Source.BULK
        elif each.named_by == NamedBy.IMPORT and each.score is None:  # a score marks a model's prediction
            sources[row] = Source.IMPORT

    # A `NamedBy.REST` object must be an inlier of its photo, and any unverified object an inlier of its class.
    unverified = {row for row, source in sources.items() if source != Source.PERSON}
    if unverified:
        vectors = to_vectors(features)
        is_outlier = np.array([each.named_by == NamedBy.REST for each in objects])
        if is_outlier.any():
            is_outlier &= compute_outlier_scores(vectors) >= OUTLIER_THRESHOLD
        for rows in by_class.values():
            if not unverified.isdisjoint(rows):
                is_outlier[rows] |= compute_outlier_scores(vectors[rows]) >= OUTLIER_THRESHOLD
        sources = {row: source for row, source in sources.items() if row not in unverified or not is_outlier[row]}

    def get_sort_key(row: int) -> tuple[int, int, int]:
        return sources[row], -objects[row].revision * (sources[row] == Source.PERSON), objects[row].uuid.int

    return {row: sources[row] for row in sorted(sources, key=get_sort_key)}


def store_examples(photo: Photo, objects: Sequence[Any], features: Features, sources: dict[int, Source]) -> bool:
    """Store the examples in `sources`, and return whether any changed. The caller must hold the photo's lock.

    A removed example stays removed while its object keeps that class.
    """
    photo.examples.filter(removed=True, object__label_class__isnull=True).delete()
    stored = {example.object_id: example for example in photo.examples.all()}
    class_counts: Counter[int] = Counter()
    unchanged_ids, new = set(), []
    for row, source in sources.items():
        each, encoded = objects[row], features[row].tobytes()
        old = stored.get(each.id)
        is_same_class = old is not None and old.label_class_id == each.label_class
        if (old and is_same_class and old.removed) or class_counts[each.label_class] >= MAX_EXAMPLES_PER_PHOTO:
            continue
        class_counts[each.label_class] += 1
        if old and is_same_class and (old.source, bytes(old.features)) == (source, encoded):
            unchanged_ids.add(each.id)
            continue
        box = [each.left, each.top, each.right, each.bottom]
        common_fields = {"project_id": photo.project_id, "photo": photo, "object_id": each.id, "box": box}
        new.append(Example(**common_fields, label_class_id=each.label_class, source=source, features=encoded))

    replaced = {example.object_id for example in new}
    deleted_ids = [
        old.id for key, old in stored.items() if key in replaced or not (key in unchanged_ids or old.removed)
    ]
    if deleted_ids or new:
        Example.objects.filter(id__in=deleted_ids).delete()
        Example.objects.bulk_create(reversed(new))  # the most trusted get the highest ids
        publish_project_change(photo.project_id, "examples")
    return bool(deleted_ids or new)


@transaction.atomic
def set_example_removed(*, user: Actor, example: Example, removed: bool) -> None:
    """Exclude `example` from classification, or include it again. Its object keeps its class."""
    require_role(user, example.project, Role.LABELER)
    Example.objects.filter(id=example.id).update(removed=removed)
    example.removed = removed
    publish_project_change(example.project_id, "examples")
    enqueue_project_refresh(example.project)


MAX_EXAMPLES_PER_PICTURE = 20


def create_reference_examples(picture: ReferencePicture, progress: Progress = ignore_progress) -> None:
    """Create an example for each seed in `picture`. It runs models, so call it only on the models queue."""
    pixels = cv2.imdecode(np.frombuffer(picture.jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)
    shapes = [instance.geometry for instance in prelabel(pixels, progress=progress)]
    typical_area = compute_typical_area(shapely.area(shapes))  # excludes rulers, labels and dust
    shapes = [shape for shape in shapes if typical_area / 3 < shape.area < typical_area * 3][:MAX_EXAMPLES_PER_PICTURE]
    if not shapes:
        cause = f"No seed was found in a reference picture of {picture.label_class.name}, so it teaches nothing."
        raise ServiceError(f"{cause} It needs whole seeds on a plain background.")
    features = extract_features(pixels, shapes)
    features["size"] = np.nan  # the scale of a reference picture is unknown

    with transaction.atomic():
        current = ReferencePicture.objects.filter(id=picture.id).select_related("label_class__project").first()
        if current is None or current.examples.exists():
            return
        project = current.label_class.project
        common_fields = {
            "project": project,
            "label_class": current.label_class,
            "picture": current,
            "source": Example.Source.REFERENCE,
        }
        Example.objects.bulk_create(
            Example(**common_fields, box=pixel_box(shape), features=record.tobytes())
            for shape, record in zip(shapes, features, strict=True)
        )
        publish_project_change(project.id, "examples")
        enqueue_project_refresh(project)
