"""The name and number of each class in an export. An assigned number never changes."""

from collections import Counter, defaultdict

from backend.core.exceptions import ServiceError
from backend.core.formatting import format_count, format_list
from backend.datasets.models import ClassGroup
from backend.datasets.services.exports.schemas import ExportClass, ExportOptions
from backend.projects.models import LabelClass, Project
from backend.projects.services.classes import get_next_class_number
from backend.projects.validators import clean_name
from labeling.formats.labels import UNNAMED


def build_export_classes(
    project: Project, options: ExportOptions, *, has_unnamed: bool, persist: bool
) -> list[ExportClass]:
    """Return the export's classes by number.

    With `persist`, store new numbers; the caller must hold the project's lock.
    """
    classes = list(project.classes.filter(deleted_at=None))
    members: dict[str, list[LabelClass]] = defaultdict(list)
    for label_class, name in zip(classes, _map_class_names(classes, options), strict=True):
        if name:
            members[name].append(label_class)
    ids: dict[str, list[int | None]] = {name: [each.id for each in group] for name, group in members.items()}
    if has_unnamed:
        ids.setdefault(UNNAMED, []).append(None)

    if options.other_classes or any(len(group) > 1 for group in members.values()):
        numbers = _assign_group_numbers(project, list(ids), persist)
    else:
        numbers = {name: group[0].number for name, group in members.items()}
        if has_unnamed and UNNAMED not in numbers:
            numbers[UNNAMED] = _assign_unnamed_number(project, persist)
    export_classes = [
        ExportClass(
            name=name, number=numbers[name], class_ids=class_ids, scientific_name=_get_scientific_name(members[name])
        )
        for name, class_ids in ids.items()
    ]
    return sorted(export_classes, key=lambda each: each.number)


def build_stored_class_map(project: Project, options: ExportOptions) -> dict[str, str | None] | None:
    """Return `options.class_map` by class id, for `Export.class_map`."""
    if not (options.class_map or options.other_classes):
        return None
    mapped = _normalize_class_map(options)
    return {
        str(class_id): mapped[name.casefold()]
        for class_id, name in project.classes.filter(deleted_at=None).values_list("id", "name")
        if name.casefold() in mapped
    }


def get_latest_class_map(project: Project) -> tuple[list[tuple[LabelClass, str | None]], str]:
    """Return the latest export's map, as each class with its name ("": unmapped, None: left out), and `other_classes`.

    A quarantine class that the map does not list keeps its own name, since it may be newer than the map.
    """
    exports = project.exports.filter(class_map__isnull=False).order_by("-id")
    latest = exports.defer("photos").first()
    class_map = latest.class_map if latest and latest.class_map else {}
    other_classes = latest.summary["options"]["other_classes"] if latest else ""
    rows = []
    for each in project.classes.filter(deleted_at=None):
        default = None if each.ignored else each.name if each.quarantine and other_classes else ""
        rows.append((each, class_map.get(str(each.id), default)))
    return rows, other_classes


def describe_classes(
    project: Project, options: ExportOptions, classes: list[ExportClass], totals: Counter[int | None]
) -> tuple[list[str], list[str]]:
    """Return notes on the objects that are left out, and warnings of quarantine classes under `other_classes`."""
    exported_ids, mapped = {key for each in classes for key in each.class_ids}, _normalize_class_map(options)
    used = [each for each in project.classes.filter(deleted_at=None) if totals[each.id]]
    notes, warnings = [], []
    for is_ignored, subject in (True, "ignored classes"), (False, "classes that the map excludes"):
        if omitted := [each for each in used if each.id not in exported_ids and each.ignored == is_ignored]:
            object_count = format_count(sum(totals[each.id] for each in omitted), "object")
            notes.append(
                f"Left out: {object_count} of {subject} ({format_list([each.name for each in omitted])}). "
                "They stay visible in the images, without a label."
            )
    unmapped = [each.name for each in used if each.quarantine and each.name.casefold() not in mapped]
    if unmapped and options.other_classes:
        warnings.append(f"Quarantine classes that go out as {options.other_classes}: {format_list(unmapped)}.")
    return notes, warnings


def _normalize_class_map(options: ExportOptions) -> dict[str, str | None]:
    return {clean_name(old, "class").casefold(): new for old, new in options.class_map.items()}


def _get_scientific_name(members: list[LabelClass]) -> str:
    names = {each.scientific_name for each in members}
    return names.pop() if len(names) == 1 else ""


def _map_class_names(classes: list[LabelClass], options: ExportOptions) -> list[str | None]:
    mapped = _normalize_class_map(options)
    if unknown := mapped.keys() - {each.name.casefold() for each in classes}:
        raise ServiceError(f"The project has no class named {min(unknown)}.")
    canonical_names: dict[str, str] = {}
    names = []
    for each in classes:
        name = mapped.get(each.name.casefold(), None if each.ignored else options.other_classes or each.name)
        name = name and clean_name(name, "class")
        names.append(name and canonical_names.setdefault(name.casefold(), name))
    return names


def _assign_group_numbers(project: Project, names: list[str], persist: bool) -> dict[str, int]:
    numbers = {name.casefold(): number for name, number in project.class_groups.values_list("name", "number")}
    for name in names:
        if name.casefold() not in numbers:
            numbers[name.casefold()] = number = len(numbers)
            if persist:
                ClassGroup.objects.create(project=project, name=name, number=number)
    return {name: numbers[name.casefold()] for name in names}


def _assign_unnamed_number(project: Project, persist: bool) -> int:
    if project.unnamed_number is not None:
        return project.unnamed_number
    number = get_next_class_number(project)
    if persist:
        Project.objects.filter(id=project.id).update(unnamed_number=number)
    return number
