"""Imports labels into a project, one edit per photo. A preview runs the same steps without the edit."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import PurePosixPath
from uuid import UUID

from django.db import transaction

from backend.accounts.models import Actor
from backend.annotations.models import Edit, EditKind, Origin
from backend.annotations.services.changes import Change
from backend.annotations.services.edits import apply_edit
from backend.annotations.validators import MAX_CHANGES
from backend.core.exceptions import Locked, ServiceError, TooLarge
from backend.core.formatting import format_count
from backend.datasets.models import ImportedClass
from backend.datasets.services.imports.classes import (
    get_or_create_class_ids,
    match_classes,
    record_created_classes,
    restore_classes_by_name,
)
from backend.datasets.services.imports.merging import ImportedShape, MergeResult, build_imported_shapes, merge_shapes
from backend.datasets.services.imports.schemas import ClassMatch, ImportOptions, PhotoMatch, Report
from backend.jobs.models import Job
from backend.photos.models import ExaminedBy, Photo
from backend.photos.selectors import get_active_photos, lock_photo
from backend.photos.services.states import mark_examined, require_editable
from backend.photos.services.storage import get_original_path
from backend.photos.validators import clean_text
from backend.projects.models import Project
from backend.projects.permissions import lock_project
from labeling.formats.files import LabelFiles
from labeling.formats.labels import UNNAMED, LabelledPhoto, Labels, Skipped, is_box, repair_instances
from labeling.formats.matching import NO_SUCH_PHOTO, Target, match_photos
from labeling.instances import Instance
from labeling.packing import unpack_many
from labeling.progress import Progress


@dataclass
class Importer:
    project: Project
    labels: Labels
    options: ImportOptions
    name: str  # of the file
    batch: UUID | None  # None for a preview
    user: Actor
    job: Job | None = None

    def run(self, files: LabelFiles, progress: Progress) -> Report:
        """Import the labels, or preview them if `batch` is None, and return the report."""
        report = Report(classes=list(self._classes.values()))
        scores = [instance.score for photo in self.labels.photos for instance in photo.instances]
        report.has_scores = bool(scores) and None not in scores
        targets = map(_build_match_target, get_active_photos(self.project).select_related("lot"))
        unreadable_count = len(self.labels.skipped)
        matched = match_photos(self.labels, files, targets, lambda _, message: progress(0, message))
        mismatches = (each.reason for each in self.labels.skipped[unreadable_count:] if each.reason != NO_SUCH_PHOTO)
        report.mismatch_reason = clean_text(next(mismatches, ""))
        for index, (target, labelled) in enumerate(matched.items()):
            report_progress = partial(progress, index / len(matched), f"Photo {index + 1:,} of {len(matched):,}")
            report_progress()
            report.photos.append(self._import_photo(target, labelled, report_progress))
        for skipped in self.labels.skipped:
            report.add_skipped(skipped)
        if self.batch:  # a resumed import finds its own classes in the project
            created = set(ImportedClass.objects.filter(batch=self.batch).values_list("label_class__name", flat=True))
            for each in report.classes:
                each.is_new |= each.goes_to in created
        return report

    @cached_property
    def _classes(self) -> dict[str, ClassMatch]:
        return match_classes(self.project, self.labels, self.options.class_map)

    @cached_property
    def _class_names(self) -> dict[str, str]:
        """The project's class name for each imported name in the file."""
        return {name: match.goes_to for name, match in self._classes.items() if match.goes_to}

    @cached_property
    def _class_ids(self) -> dict[str, int | None]:
        """The class id for each name in the file.

        Classes are created lazily, so an import without objects changes nothing.
        """
        assert self.batch
        with transaction.atomic():
            lock_project(self.user, self.project)
            existing_ids = set(self.project.classes.filter(deleted_at=None).values_list("id", flat=True))
            restore_classes_by_name(self.user, self.project, self._class_names.values())
            ids = get_or_create_class_ids(self.user, self.project, self._classes)
            record_created_classes({each for each in ids.values() if each} - existing_ids, self.batch)
            return ids

    @property
    def _origin(self) -> Origin:
        return Origin.MODEL if self.options.predictions else Origin.IMPORT

    def _import_photo(
        self, target: Target, labelled: list[LabelledPhoto], check_cancelled: Callable[[], None]
    ) -> PhotoMatch:
        photo = Photo.objects.select_related("project").get(id=target.id)
        match = PhotoMatch(id=photo.id, path=target.path, shapes=sum(len(each.instances) for each in labelled))
        by_file = [repair_instances(each, photo.size, self.labels) for each in labelled]
        check_cancelled()
        shapes = self._prepare_shapes(photo, match, by_file)
        merged = merge_shapes(photo, shapes, self._origin)
        check_cancelled()
        if self.batch and (logged := photo.edits.filter(batch=self.batch, kind=EditKind.IMPORT).first()):
            _count_logged_changes(match, logged)
            match.present = max(0, merged.present - match.added)
            self._report_conflicts(match, merged)
            return match
        match.present = merged.present
        try:
            if merged.new:
                self._validate_merge(photo, merged)
                merged = self._store_merge(photo, shapes, merged) if self.batch else merged
            elif self.batch and not match.shapes:  # the labels declare the photo empty
                with lock_photo(photo.id) as locked:
                    mark_examined(locked, ExaminedBy.IMPORT)
        except ServiceError as error:
            if not (isinstance(error, Locked | TooLarge) or error.code == "needs_a_look"):
                raise
            self.labels.skipped.append(Skipped(f"{match.path}, {format_count(len(merged.new), 'shape')}", str(error)))
            return match
        self._report_conflicts(match, merged)
        match.added, match.replaced, match.corrected = len(merged.new), len(merged.replaced), len(merged.corrected)
        match.boxes = sum(is_box(shape.instance.geometry) for shape in merged.new)
        return match

    def _report_conflicts(self, match: PhotoMatch, merged: MergeResult) -> None:
        self._record_skipped(
            match,
            merged.manual_conflict_count,
            "People have outlined or rejected this object already, and that stands.",
        )
        self._record_skipped(
            match, merged.import_conflict_count, "An import has this object, and predictions replace only pre-labels."
        )
        self._record_skipped(
            match, merged.unlisted_count, "An earlier import has this object and these labels do not. It stays."
        )

    def _prepare_shapes(self, photo: Photo, match: PhotoMatch, by_file: list[list[Instance]]) -> list[ImportedShape]:
        by_file = [self._filter_instances(match, instances) for instances in by_file]
        shapes = build_imported_shapes(photo, by_file, self._origin, self._class_names)
        self._record_skipped(match, sum(map(len, by_file)) - len(shapes), "The labels have this object twice.")
        return shapes

    def _filter_instances(self, match: PhotoMatch, instances: list[Instance]) -> list[Instance]:
        mapped = [each for each in instances if self._classes[each.label or UNNAMED].goes_to]
        self._record_skipped(match, len(instances) - len(mapped), "The class is left out.")
        min_score = self.options.min_score
        confident = [each for each in mapped if not min_score or each.score is None or each.score >= min_score]
        self._record_skipped(match, len(mapped) - len(confident), f"The score is under {min_score:g}.")
        return confident

    def _validate_merge(self, photo: Photo, merged: MergeResult) -> None:
        require_editable(self.user, photo, is_manual=False)
        if len(merged.new) + len(merged.replaced) + len(merged.corrected) > MAX_CHANGES:
            raise TooLarge(f"An import can add or replace {MAX_CHANGES:,} objects on one photo at most.")

    def _store_merge(self, photo: Photo, shapes: list[ImportedShape], merged: MergeResult) -> MergeResult:
        """Apply `merged`, and return it.

        It was computed before locking, and is recomputed if the revision has changed.
        """
        ids = self._class_ids
        with lock_photo(photo.id) as locked:
            if locked.revision != photo.revision:
                merged = merge_shapes(locked, shapes, self._origin)
            changes = [
                Change(
                    "create",
                    shape.id,
                    fields={
                        "geometry": shape.packed,
                        "class": ids[shape.label] or shape.inherited_class_id,
                        "score": shape.instance.score,
                    },
                )
                for shape in merged.new
            ]
            class_map = {shape.label: shape.class_name for shape in merged.new if shape.is_mapped}
            if changes:
                edit, _ = apply_edit(
                    user=self.user,
                    photo=locked,
                    changes=changes + merged.replaced + merged.corrected,
                    kind=EditKind.IMPORT,
                    action=f"import {self.name}"[:100],
                    origin=self._origin,
                    batch=self.batch,
                    job=self.job,
                    source={"file": self.name} | ({"class_map": class_map} if class_map else {}),
                )
                locked.revision = edit.revision
                mark_examined(locked, ExaminedBy.IMPORT)
        return merged

    def _record_skipped(self, match: PhotoMatch, count: int, reason: str) -> None:
        if count:
            self.labels.skipped.append(Skipped(f"{match.path}, {format_count(count, 'shape')}", reason, is_fault=False))


def _count_logged_changes(match: PhotoMatch, edit: Edit) -> None:
    """Set the counts of a photo that this import had finished before it was interrupted."""
    created = [entry["after"]["geometry"] for entry in edit.changes if entry["op"] == "create"]
    deleted_ids = {UUID(entry["id"]) for entry in edit.changes if entry["op"] == "delete"}
    imported_ids = edit.photo.photo_objects.filter(origin=Origin.IMPORT).values_list("uuid", flat=True)
    match.added, match.boxes = len(created), sum(map(is_box, unpack_many(created)))
    match.corrected = len(deleted_ids.intersection(imported_ids))
    match.replaced = len(deleted_ids) - match.corrected


def _build_match_target(photo: Photo) -> Target:
    """Return the match target of `photo`.

    Its path has the source directories and the lot, since labels may use either.
    """
    directories = (*PurePosixPath(photo.source_path).parts[:-1], *(photo.lot.name.split("/") if photo.lot else ()))
    path = "/".join([*dict.fromkeys(directories), photo.name])
    return Target(photo.id, path, photo.size, photo.sha256, get_original_path(photo))
