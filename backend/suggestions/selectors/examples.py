"""Queries for the examples from which a project's suggestions are computed."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet, Subquery, Sum

from backend.photos.models import Photo
from backend.projects.models import Project
from backend.suggestions.models import Example
from backend.suggestions.services.embeddings import get_comparable_scale
from labeling.classification.features import FEATURES, to_vectors
from labeling.classification.few_shot import Examples

MAX_EXAMPLES_PER_CLASS = 200
EXAMPLE_ORDERING = ("source", "-id")


class ExampleHashes(NamedTuple):
    """Hashes of all classes and examples, and of the quarantine examples. The fields match those of `Analysis`."""

    lesson: str
    quarantine_lesson: str


class ExampleSet(NamedTuple):
    examples: Examples
    objects: list[int | None]  # the id of each example's object
    class_names: dict[int, str]


def get_examples(project: Project) -> QuerySet[Example]:
    """Return the examples of `project`, including removed ones, except those of deleted photos and classes."""
    return project.examples.filter(photo__deleted_at=None, label_class__deleted_at=None)


def get_classes_with_examples(project: Project) -> set[int]:
    """Return the ids of the classes that have an example, and so can be recognised."""
    examples = Example.objects.filter(label_class=OuterRef("id"), removed=False, photo__deleted_at=None)
    return set(project.classes.filter(Exists(examples), deleted_at=None).values_list("id", flat=True))


def load_example_set(photo: Photo) -> ExampleSet:
    """Return the most trusted examples of each class of the project, with sizes in the unit of `photo`."""
    project, rows = photo.project, list[Any]()
    classes = list(project.classes.all())
    for class_id in (each.id for each in classes if not each.deleted_at):
        top_examples = _select_top_examples(class_id)
        rows += top_examples.values_list("label_class", "object", "photo__mm_per_pixel", "features", named=True)
    scales = [get_comparable_scale(row.photo__mm_per_pixel or project.mm_per_pixel, photo.scale) for row in rows]
    examples = Examples(
        to_vectors(np.frombuffer(b"".join(row.features for row in rows), FEATURES), np.array(scales)),
        np.array([row.label_class for row in rows], np.int64),
        quarantine=frozenset(each.id for each in classes if each.quarantine),
        ignored=frozenset(each.id for each in classes if each.ignored),
    )
    return ExampleSet(examples, [row.object for row in rows], {each.id: each.name for each in classes})


def compute_example_hashes(project: Project) -> ExampleHashes:
    """Return hashes that change whenever the classes or examples used for suggestions in `project` change."""
    # Ids are never reused, so their sum identifies a set of examples.
    top_examples = Example.objects.filter(id__in=_select_top_examples(OuterRef(OuterRef("id"))).values("id"))
    id_sum = Subquery(top_examples.values("label_class").annotate(total=Sum("id")).values("total"))
    active_classes = project.classes.filter(deleted_at=None).annotate(id_sum=id_sum)
    classes = list(active_classes.values_list("quarantine", "id_sum", "id", "name", "ignored"))
    quarantine_sums = [total for quarantine, total, *_ in classes if quarantine and total]
    return ExampleHashes(_compute_hash(classes, project.mm_per_pixel), _compute_hash(quarantine_sums))


def _select_top_examples(label_class: int | OuterRef) -> QuerySet[Example]:
    """Return the most trusted examples of `label_class`. An index avoids scanning the others, up to a million."""
    active_examples = Example.objects.filter(label_class=label_class, removed=False, photo__deleted_at=None)
    return active_examples.order_by(*EXAMPLE_ORDERING)[:MAX_EXAMPLES_PER_CLASS]


def _compute_hash(*values: object) -> str:
    return hashlib.blake2b(repr(values).encode(), digest_size=8).hexdigest()
