"""Creates and updates lots, and maps source directories to them.

A lot is identified by its directory, since two samples may have the same name.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import PurePosixPath
from typing import Any

from django.db import transaction
from django.db.models import Count, Q

from backend.accounts.models import Actor
from backend.core.exceptions import Conflict, Forbidden, ServiceError
from backend.core.formatting import format_list
from backend.core.realtime.events import publish_project_change
from backend.photos.models import Lot
from backend.photos.validators import clean_lot_name, clean_path
from backend.projects.models import Project, Role
from backend.projects.permissions import is_role_at_least, lock_project, require_role
from backend.projects.services.audit import get_field_values, record_changes

REPORTED_FIELDS = ("name", "details", "expected_photos")


def require_lot_access(user: Actor, lots: Iterable[Lot | None], action: str) -> None:
    """Raise Forbidden if one of `lots` is locked and `user` is no reviewer. `action` completes the message."""
    for lot in filter(None, lots):
        if not is_role_at_least(require_role(user, lot.project), Role.REVIEWER) and lot.is_locked:
            detail = f"The lot {lot.name} has a submitted photo or a find, so only a reviewer can {action}."
            raise Forbidden(detail, code="lot_locked")


@transaction.atomic
def save_lot(*, user: Actor, lot: Lot, **fields: Any) -> Lot:
    """Create or update `lot` from `fields` (`name`, `details`, `expected_photos`), and return it."""
    lock_project(user, lot.project, Role.LABELER)
    before = None
    if lot.pk:
        lot.refresh_from_db(fields=REPORTED_FIELDS)
        before = get_field_values(lot, REPORTED_FIELDS)
    for name, value in fields.items():
        setattr(lot, name, value)
    lot.name = clean_lot_name(lot.name)
    after = get_field_values(lot, REPORTED_FIELDS)
    if before and before != after:
        require_lot_access(user, [lot], "change its name, details or expected number of photos")
    if lot.project.lots.filter(name=lot.name).exclude(id=lot.id).exists():
        raise ServiceError(f"There is already a lot named {lot.name}.")
    lot.save(update_fields=REPORTED_FIELDS if before else None)
    record_changes(user, lot.project, "lot", lot, before, after)
    publish_project_change(lot.project_id, "photos")
    return lot


def get_or_create_lot(user: Actor, project: Project, name: str) -> Lot | None:
    """Return the lot called `name`, or None if `name` is blank. The caller holds `lock_project`."""
    if not (name := clean_lot_name(name)):
        return None
    return project.lots.filter(name=name).first() or save_lot(user=user, lot=Lot(project=project), name=name)


class AmbiguousLotError(Conflict):
    code = "ambiguous_lot"


@dataclass(frozen=True)
class SourceDirectory:
    path: str  # starts with the name of the directory or zip that was given; blank for a loose file
    location: str = ""  # the absolute path, which only commands know

    @classmethod
    def from_file(cls, path: str, location: str = "") -> SourceDirectory:
        directory, absolute = (clean_path(each).rpartition("/")[0] for each in (path, location))
        return cls(directory, absolute)

    @property
    def default_lot_name(self) -> str:
        """The path below the given directory, or else the name of that directory."""
        return clean_lot_name(self.path.partition("/")[2] or self.path)


def resolve_lot(
    user: Actor, project: Project, directory: SourceDirectory, *, name: str = "", new_lot: bool = False
) -> Lot | None:
    """Return the lot called `name`, or else that of `directory`; create it if it is missing or `new_lot` is set.

    The caller holds `lock_project`.
    """
    if name:
        lot = get_or_create_lot(user, project, name)
        # A custom name applies to this import only, so the directory is not bound to that lot.
        if lot and lot.name == directory.default_lot_name and not lot.photos.exists():
            _bind_directory(lot, directory)
        return lot
    if not directory.default_lot_name:
        return None
    matches = [] if new_lot else _find_lots(project, directory)
    if len(matches) > 1:
        names = format_list([lot.name for lot in matches])
        raise AmbiguousLotError(f"Several lots came from a folder {directory.path}: {names}. Name the lot.")
    lot = (
        matches[0] if matches else save_lot(user=user, lot=Lot(project=project), name=_choose_name(project, directory))
    )
    _bind_directory(lot, directory)
    return lot


def find_candidate_lots(project: Project, paths: Iterable[str]) -> dict[str, list[Lot]]:
    """Return for each of `paths` the lots that may be the same sample, newest first and with a `photo_count`."""
    lots_by_leaf: dict[str, list[Lot]] = defaultdict(list)
    for lot in project.lots.annotate(photo_count=Count("photos")).filter(photo_count__gt=0).order_by("-id"):
        lots_by_leaf[_get_source_path(lot).rpartition("/")[2]].append(lot)
    candidates = {}
    for path in paths:
        cleaned = clean_path(path)
        candidates[path] = [
            lot
            for lot in lots_by_leaf[cleaned.rpartition("/")[2]]
            if _has_suffix(cleaned, _get_source_path(lot)) or _has_suffix(_get_source_path(lot), cleaned)
        ]
    return candidates


def find_resumed_lot(lots: Iterable[Lot], hashes: list[str]) -> str | None:
    """Return the name of the lot that has a photo for each of `hashes`, which shows that an upload is a repeat."""
    matches = (lot.name for lot in lots if lot.photos.filter(sha256__in=hashes).count() == len(set(hashes)))
    return next(matches, None) if hashes else None


def _find_lots(project: Project, directory: SourceDirectory) -> list[Lot]:
    lots = project.lots.order_by("id")
    same_path = lots.filter(source_directory=directory.path)
    if directory.location:
        found = list(lots.filter(source_location=directory.location) or same_path.filter(source_location=""))
    else:
        found = list(same_path)
    # A manually created lot matches on the full path or, while it has no photos, on the default lot name.
    manual = Q(name=directory.path) | Q(name=directory.default_lot_name, photos=None)
    return found or list(lots.filter(manual, source_directory="")[:1])


def _bind_directory(lot: Lot, directory: SourceDirectory) -> None:
    if not lot.source_directory or (directory.location and not lot.source_location):
        lot.source_directory, lot.source_location = directory.path, directory.location
        lot.save(update_fields=["source_directory", "source_location"])


def _choose_name(project: Project, directory: SourceDirectory) -> str:
    names = map(clean_lot_name, _generate_names(project, directory))
    return next(name for name in names if not project.lots.filter(name=name).exists())


def _generate_names(project: Project, directory: SourceDirectory) -> Iterator[str]:
    """Yield the default lot name, then longer path suffixes that distinguish `directory`, then numbered names."""
    default = directory.default_lot_name
    yield default
    existing_lot = project.lots.get(name=default)
    # Two absolute paths differ somewhere. A lot that was uploaded has none to compare with.
    is_comparable = directory.location and existing_lot.source_location
    path, other = (
        (directory.location, existing_lot.source_location)
        if is_comparable
        else (directory.path, _get_source_path(existing_lot))
    )
    parts = PurePosixPath(path).parts
    suffixes = ("/".join(parts[-length:]) for length in range(default.count("/") + 2, len(parts) + 1))
    yield from (suffix for suffix in suffixes if not _has_suffix(other, suffix))
    yield from (f"{default} ({number})" for number in count(2))


def _get_source_path(lot: Lot) -> str:
    return lot.source_directory or lot.name


def _has_suffix(path: str, suffix: str) -> bool:
    return f"/{path}".endswith(f"/{suffix}")
