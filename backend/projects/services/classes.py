"""Creates, updates and copies classes. Operations that also change a class's objects are in `backend.annotations`."""

from collections.abc import Sequence
from itertools import batched
from operator import attrgetter
from typing import Any

from django.db import DEFAULT_DB_ALIAS, transaction
from django.db.models import Max
from django.dispatch import Signal

from backend.accounts.models import Actor
from backend.core.db.bulk import insert_rows, update_rows
from backend.core.exceptions import ServiceError
from backend.core.realtime.events import publish_project_change
from backend.projects.models import LabelClass, Project, ReferencePicture, Role
from backend.projects.permissions import lock_project
from backend.projects.services.audit import get_field_values, record_many_changes
from backend.projects.services.colours import choose_unused_colour
from backend.projects.validators import clean_name

MAX_CLASSES = 2_000
HOTKEYS = tuple("1234567890")  # letters are the editor's tools
AUDITED_FIELDS = ("name", "scientific_name", "quarantine", "ignored", "colour", "hotkey", "notes")

_COLUMNS = (*AUDITED_FIELDS, "deleted_at")

classes_changed = Signal()  # project, updated; sent inside the transaction, for reference pictures too


class ClassBatch:
    """Validates changes to a project's classes in memory, and writes them together.

    A caller that saves holds `lock_project` from before it creates the batch.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._next_number = get_next_class_number(project)
        classes = list(project.classes.filter(deleted_at=None))
        # In Python, since SQLite ignores case in ASCII only.
        self._by_name = {each.name.casefold(): each for each in classes}
        self._by_hotkey = {each.hotkey: each for each in classes if each.hotkey}
        self._colours = {each.number: each.colour for each in classes}
        # By number: each changed class, and its audited values from before (None for a new one).
        self._changed: dict[int, tuple[LabelClass, dict[str, Any] | None]] = {}

    def find_class(self, name: str) -> LabelClass | None:
        return self._by_name.get(clean_name(name, "class").casefold())

    def add_class(self, name: str, **details: Any) -> LabelClass:
        """Return a new class, by default with an unused colour and hotkey. It has no id until the batch is saved."""
        if len(self._colours) >= MAX_CLASSES:
            raise ServiceError(f"A project can have {MAX_CLASSES:,} classes at most.")
        defaults = {
            "number": self._next_number,
            "colour": choose_unused_colour(self._colours.values()),
            "hotkey": next((key for key in HOTKEYS if key not in self._by_hotkey), ""),
        }
        label_class = LabelClass(project=self._project, name=name, **defaults | details)
        self._next_number = max(self._next_number, label_class.number + 1)
        self._changed[label_class.number] = label_class, None
        return self._register_class(label_class)

    def update_class(self, label_class: LabelClass, **details: Any) -> LabelClass:
        """Apply `details` to the up-to-date `label_class`, and return it. Another class loses a duplicate hotkey."""
        self._changed.setdefault(label_class.number, (label_class, _get_audited_values(label_class)))
        for index, key in (self._by_name, label_class.name.casefold()), (self._by_hotkey, label_class.hotkey):
            if key in index and index[key].number == label_class.number:
                del index[key]
        for name, value in details.items():
            setattr(label_class, name, value)
        return self._register_class(label_class)

    def save(self, user: Actor) -> None:
        if not self._changed:
            return
        classes = [label_class for label_class, _ in self._changed.values()]
        updated = [each for each in classes if each.pk]
        update_rows(LabelClass, _COLUMNS, ["id"], map(attrgetter(*_COLUMNS, "id"), updated))
        _insert_classes(self._project, [each for each in classes if not each.pk])
        changes = ((each, before, _get_audited_values(each)) for each, before in self._changed.values())
        record_many_changes(user, self._project, "class", changes)
        publish_class_changes(self._project, updated)

    def _register_class(self, label_class: LabelClass) -> LabelClass:
        label_class.name, label_class.colour = clean_name(label_class.name, "class"), label_class.colour.lower()
        if label_class.name.casefold() in self._by_name:
            raise ServiceError(f"There is already a class named {label_class.name}.")
        if label_class.quarantine and label_class.ignored:
            raise ServiceError(f"{label_class.name} cannot be both a quarantine class and ignored.")
        if hotkey_owner := self._by_hotkey.get(label_class.hotkey):
            self.update_class(hotkey_owner, hotkey="")
            self._changed[label_class.number] = self._changed.pop(label_class.number)  # audited last
        if label_class.hotkey:
            self._by_hotkey[label_class.hotkey] = label_class
        self._by_name[label_class.name.casefold()] = label_class
        self._colours[label_class.number] = label_class.colour
        return label_class


@transaction.atomic
def create_class(
    *, user: Actor, project: Project, name: str, required_role: Role = Role.OWNER, **details: Any
) -> LabelClass:
    lock_project(user, project, required_role)
    batch = ClassBatch(project)
    label_class = batch.add_class(name, **details)
    batch.save(user)
    return label_class


def get_next_class_number(project: Project) -> int:
    """Return the export number that follows all that `project` has used, including the one for unnamed objects."""
    max_numbers = Project.objects.filter(id=project.id).aggregate(
        last=Max("classes__number", default=-1), unnamed=Max("unnamed_number", default=-1)
    )
    return max(max_numbers.values()) + 1


def copy_classes(user: Actor, source: Project, target: Project) -> None:
    """Copy the classes of `source` to `target`, including deleted ones, so that export numbers match."""
    copies = {each.id: each for each in source.classes.all()}
    _insert_classes(target, list(copies.values()))
    record_many_changes(user, target, "class", ((each, None, _get_audited_values(each)) for each in copies.values()))
    pictures = ReferencePicture.objects.filter(label_class__project=source).order_by("id")
    for rows in batched(pictures.values_list("label_class", "jpeg").iterator(100), 100, strict=False):
        copied = [(copies[class_id].id, jpeg) for class_id, jpeg in rows if class_id in copies]
        insert_rows(ReferencePicture, ["label_class_id", "jpeg"], copied)
    publish_class_changes(target)


def publish_class_changes(project: Project, updated: Sequence[LabelClass] = ()) -> None:
    publish_project_change(project.id, "classes")
    classes_changed.send(Project, project=project, updated=updated)


def _insert_classes(project: Project, classes: Sequence[LabelClass]) -> None:
    """Insert `classes` into `project`, and set their ids."""
    columns = *_COLUMNS, "number"
    insert_rows(LabelClass, columns, map(attrgetter(*columns), classes), project=project)
    ids = dict(project.classes.values_list("number", "id"))
    for each in classes:
        each.id, each._state.adding, each._state.db = ids[each.number], False, DEFAULT_DB_ALIAS


def _get_audited_values(label_class: LabelClass) -> dict[str, Any]:
    return get_field_values(label_class, AUDITED_FIELDS) | {"in_bin": label_class.deleted_at is not None}


@transaction.atomic
def update_class(*, user: Actor, label_class: LabelClass, **details: Any) -> LabelClass:
    lock_project(user, label_class.project)
    label_class.refresh_from_db()
    batch = ClassBatch(label_class.project)
    batch.update_class(label_class, **details)
    batch.save(user)
    return label_class
