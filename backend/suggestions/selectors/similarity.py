"""Similarity search and clustering across photos, independent of classes. Results are `PhotoObject` primary keys."""

from collections.abc import Iterator

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from backend.annotations.models import PhotoObject
from backend.core.exceptions import Conflict, ServiceError
from backend.photos.models import Photo
from backend.suggestions.models import Embeddings
from backend.suggestions.services.embeddings import (
    EMBEDDING_DTYPE,
    get_comparable_scale,
    get_embeddings,
    match_embedding_records,
)
from labeling.classification.features import Vectors, to_vectors
from labeling.classification.similarity import cluster_vectors, compute_distances

MAX_CLUSTERED_OBJECTS = 100_000


def rank_by_similarity(target: PhotoObject, photos: QuerySet[Photo]) -> list[int]:
    """Return the ids of the embedded objects of `photos`, nearest to `target` first. Some may be deleted."""
    records, is_embedded = match_embedding_records(get_embeddings(target.photo), [target.id], [target.geometry])
    if not is_embedded[0]:
        raise Conflict("This object has not been compared yet. Try again in a moment.", code="not_embedded")
    vector = to_vectors(records["features"], target.photo.scale or 1)
    batches = [
        (ids, compute_distances(vectors, vector)[:, 0]) for ids, vectors in _iter_vectors(photos, target.photo.scale)
    ]
    if not batches:
        return []
    ids, object_distances = map(np.concatenate, zip(*batches, strict=True))
    return ids[np.argsort(object_distances)].tolist()


def cluster_objects(photos: QuerySet[Photo]) -> list[list[int]]:
    """Return clusters of the object ids of `photos`, the largest first, each sorted by distance to its centroid."""
    active_objects = PhotoObject.objects.filter(photo__in=photos, deleted=False).values_list("id", flat=True)
    active_ids = list(active_objects[: MAX_CLUSTERED_OBJECTS + 1])
    if len(active_ids) > MAX_CLUSTERED_OBJECTS:
        raise ServiceError(
            f"No more than {MAX_CLUSTERED_OBJECTS:,} objects can be grouped at once. Choose a lot or a photo."
        )
    first = photos.select_related("project").first()
    batches = list(_iter_vectors(photos, first.scale)) if first else []
    if not batches:
        return []
    ids, vectors = map(np.concatenate, zip(*batches, strict=True))
    is_active = np.isin(ids, active_ids)
    ids, vectors = ids[is_active], vectors[is_active]

    cluster_labels, clusters = cluster_vectors(vectors), []
    for cluster_label in np.unique(cluster_labels):
        members = vectors[cluster_labels == cluster_label]
        object_distances = compute_distances(members, members.mean(axis=0)[None])[:, 0]
        clusters.append(ids[cluster_labels == cluster_label][np.argsort(object_distances)].tolist())
    return clusters


def _iter_vectors(photos: QuerySet[Photo], scale: float | None) -> Iterator[tuple[NDArray[np.int64], Vectors]]:
    """Yield the object ids and feature vectors of each photo, with sizes in the unit of `scale`."""
    columns = "records", "photo__mm_per_pixel", "photo__project__mm_per_pixel"
    for blob, photo_scale, project_scale in (
        Embeddings.objects.filter(photo__in=photos).values_list(*columns).iterator(8)
    ):
        records = np.frombuffer(blob, EMBEDDING_DTYPE)
        yield (
            records["object"].copy(),
            to_vectors(records["features"], get_comparable_scale(photo_scale or project_scale, scale)),
        )
