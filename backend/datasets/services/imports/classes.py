"""Maps the class names in a label file to the project's classes, and tracks the classes that imports create.

Undoing an import soft-deletes the classes that it created; they are restored when needed again.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from backend.accounts.models import Actor
from backend.annotations.models import PhotoObject
from backend.annotations.selectors.history import get_undo_chain, is_undone
from backend.core.exceptions import ServiceError
from backend.datasets.models import ImportedClass
from backend.datasets.services.imports.schemas import ClassMatch
from backend.photos.validators import clean_text
from backend.projects.models import AuditEntry, LabelClass, Project, Role
from backend.projects.permissions import lock_project
from backend.projects.services.classes import MAX_CLASSES, ClassBatch
from backend.projects.validators import MAX_NAME_LENGTH
from labeling.formats.labels import UNNAMED, Labels, format_unused_name, normalize_label


def match_classes(project: Project, labels: Labels, class_map: dict[str, str | None]) -> dict[str, ClassMatch]:
    """Return the match of each name in `labels`, in file order, so that a new project keeps the file's numbering."""
    validate_class_map(labels, class_map)
    ignored = {normalize_label(each.name) for each in labels.categories if each.ignored}
    scientific_names = {normalize_label(each.name): _sanitize_name(each.scientific_name) for each in labels.categories}
    classes = list(project.classes.filter(deleted_at=None))
    existing_names = {each.scientific_name.casefold(): each.name for each in reversed(classes) if each.scientific_name}
    existing_names |= {UNNAMED: UNNAMED} | {each.name.casefold(): each.name for each in classes}
    mapped = {_sanitize_name(old).casefold(): new_names for old, new_names in class_map.items()}

    new_names: dict[str, str] = {}
    matches = {}
    for name, shape_count in _count_shapes(labels).items():
        display_name = _sanitize_name(name)
        mapped_name = _sanitize_name(mapped.get(display_name.casefold(), display_name) or "")
        target_name = (
            (existing_names.get(mapped_name.casefold()) or new_names.setdefault(mapped_name.casefold(), mapped_name))
            if mapped_name
            else None
        )
        is_new = mapped_name.casefold() in new_names
        matches[name] = ClassMatch(
            name=display_name, shapes=shape_count, goes_to=target_name, is_new=is_new, ignored=name in ignored
        )
        if target_name == display_name:
            matches[name].scientific_name = scientific_names.get(name, "")
    if len(classes) + len(new_names) > MAX_CLASSES:
        raise ServiceError(
            f"The labels bring {len(new_names):,} new classes, and a project can have {MAX_CLASSES:,} at most."
        )
    return matches


def validate_class_map(labels: Labels, class_map: dict[str, str | None]) -> None:
    """Raise if `class_map` has a key that is not a class name in `labels`."""
    names = {_sanitize_name(name).casefold() for name in _count_shapes(labels)} if class_map else set()
    if unknown := [name for name in class_map if _sanitize_name(name).casefold() not in names]:
        raise ServiceError(f"The labels have no class named {_sanitize_name(unknown[0])}.")


def get_or_create_class_ids(user: Actor, project: Project, matches: dict[str, ClassMatch]) -> dict[str, int | None]:
    """Return the class id for each name in the file, and create missing classes. The caller must hold a transaction."""
    lock_project(user, project)
    batch = ClassBatch(project)
    for match in matches.values():
        if match.goes_to and match.goes_to.casefold() != UNNAMED and not batch.find_class(match.goes_to):
            batch.add_class(match.goes_to, ignored=match.ignored, scientific_name=match.scientific_name)
    batch.save(user)
    ids = {
        name.casefold(): class_id
        for class_id, name in project.classes.filter(deleted_at=None).values_list("id", "name")
    }
    return {
        name: None if match.goes_to == UNNAMED else ids[match.goes_to.casefold()]
        for name, match in matches.items()
        if match.goes_to
    }


def _count_shapes(labels: Labels) -> Counter[str]:
    category_names = [
        normalize_label(each.name) for each in labels.categories if each.name != format_unused_name(each.number)
    ]
    counts = Counter({name: 0 for name in category_names if name not in ("", UNNAMED)})
    counts.update(instance.label or UNNAMED for photo in labels.photos for instance in photo.instances)
    return counts


def _sanitize_name(name: str) -> str:
    return clean_text(normalize_label(name))[:MAX_NAME_LENGTH].strip()


def record_created_classes(created_ids: Collection[int], batch: UUID) -> None:
    rows = [ImportedClass(label_class_id=class_id, batch=batch) for class_id in created_ids]
    ImportedClass.objects.bulk_create(
        rows, batch_size=500, update_conflicts=True, unique_fields=["label_class"], update_fields=["batch", "binned_at"]
    )


def restore_classes_by_name(user: Actor, project: Project, names: Collection[str]) -> None:
    """Restore the classes `names` of undone imports, with their numbers. The caller must hold the project's lock."""
    folded = {name.casefold() for name in names}
    classes = [row.label_class for row in _select_soft_deleted(project) if row.label_class.name.casefold() in folded]
    _set_deleted_at(user, project, classes, None)


def restore_classes_for_undo(user: Actor, project: Project, batch: UUID) -> None:
    """Restore the classes that undoing `batch` needs: those of an import that it undid, and of objects it deleted."""
    if not _select_soft_deleted(project).exists():
        return
    deleted = PhotoObject.objects.filter(
        deleted=True, photo__edits__batch__in=get_undo_chain(project, batch), photo__edits__revision=F("revision")
    )
    needed = _select_soft_deleted(project).filter(label_class__in=deleted.values("label_class"))
    redone = {row.batch for row in needed}
    with transaction.atomic():
        lock_project(user, project, Role.LABELER)
        _set_deleted_at(
            user, project, [row.label_class for row in _select_soft_deleted(project).filter(batch__in=redone)], None
        )


def delete_undone_import_classes(user: Actor, project: Project) -> None:
    """Soft-delete the classes that undone imports created, except those with objects, pictures or manual changes."""
    changes = AuditEntry.objects.filter(project=project, event="class", action="changed")
    is_changed = Q(label_class__in=changes.exclude(field__in=["in_bin", "hotkey"]).values("subject_id"))
    # With `binned_at` set, an owner has restored the class by hand.
    unused = ImportedClass.objects.filter(
        ~is_changed,
        binned_at=None,
        label_class__project=project,
        label_class__deleted_at=None,
        label_class__counts=None,
        label_class__pictures=None,
    )
    if undone := [batch for batch in set(unused.values_list("batch", flat=True)) if is_undone(project, batch)]:
        with transaction.atomic():
            lock_project(user, project, Role.LABELER)
            classes = [row.label_class for row in unused.filter(batch__in=undone).select_related("label_class")]
            _set_deleted_at(user, project, classes, timezone.now())


def _select_soft_deleted(project: Project) -> QuerySet[ImportedClass]:
    rows = ImportedClass.objects.filter(label_class__project=project, label_class__deleted_at=F("binned_at"))
    return rows.select_related("label_class")


def _set_deleted_at(user: Actor, project: Project, classes: Sequence[LabelClass], deleted_at: datetime | None) -> None:
    """Soft-delete `classes`, or restore them if `deleted_at` is None. A class whose name is in use is not restored."""
    batch, changed_ids = ClassBatch(project), []
    hotkeys = set(project.classes.filter(deleted_at=None).values_list("hotkey", flat=True))
    for each in classes:
        if deleted_at:
            batch.update_class(each, deleted_at=deleted_at)
        elif batch.find_class(each.name):
            continue
        else:
            batch.update_class(each, deleted_at=None, hotkey="" if each.hotkey in hotkeys else each.hotkey)
        changed_ids.append(each.id)
    batch.save(user)
    ImportedClass.objects.filter(label_class__in=changed_ids).update(binned_at=deleted_at)
