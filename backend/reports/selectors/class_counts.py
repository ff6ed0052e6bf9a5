"""Object counts per class, for the dashboard and the lot report."""

from collections.abc import Mapping
from dataclasses import dataclass

from backend.projects.models import Project
from backend.suggestions.selectors.examples import get_classes_with_examples

UNNAMED_COLOUR = "#9ca3af"


@dataclass(frozen=True)
class ClassShare:
    id: int | None
    name: str
    scientific_name: str
    colour: str
    quarantine: bool
    ignored: bool
    count: int
    share: float | None  # fraction of the objects outside ignored classes; None for an ignored class
    recognisable: bool  # it has examples; without any, a count of 0 does not show that it is absent

    @property
    def is_unsearched(self) -> bool:
        return self.quarantine and not self.recognisable and not self.count


def compute_class_distribution(
    project: Project, counts: Mapping[int | None, int], misclassified_count: int = 0
) -> list[ClassShare]:
    """Return a row for every class, including those with a count of 0: the most frequent first, the ignored last.

    `counts` is by class id. It excludes the `misclassified_count` objects whose quarantine class a reviewer rejected.
    """
    classes = [each for each in project.classes.all() if not each.deleted_at or counts.get(each.id)]
    total = misclassified_count + sum(counts.values()) - sum(counts.get(each.id, 0) for each in classes if each.ignored)
    rows, classes_with_examples = [], get_classes_with_examples(project)
    for each in classes:
        count = counts.get(each.id, 0)
        fraction = None if each.ignored else compute_ratio(count, total)
        details = each.id, each.name, each.scientific_name, each.colour, each.quarantine, each.ignored
        rows.append(ClassShare(*details, count, fraction, each.id in classes_with_examples))
    for name, count in ("unnamed", counts.get(None, 0)), ("rejected as a find", misclassified_count):
        if count:
            rows.append(
                ClassShare(None, name, "", UNNAMED_COLOUR, False, False, count, compute_ratio(count, total), True)
            )
    return sorted(rows, key=lambda row: (row.ignored, -row.count))


def compute_ratio(numerator: int, denominator: int) -> float | None:
    """Return `numerator / denominator`, or None if `denominator` is 0."""
    return numerator / denominator if denominator else None
