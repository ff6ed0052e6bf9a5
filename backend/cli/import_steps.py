"""The steps of `grainmark import`. Import this module only after Django is set up."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import click

from backend.accounts.models import COMMAND_LINE
from backend.annotations.models import EditKind
from backend.cli.progress import print_warning, show_progress
from backend.core.exceptions import NotFound
from backend.core.formatting import format_count
from backend.datasets.services.imports.classes import validate_class_map
from backend.datasets.services.imports.importer import Importer
from backend.datasets.services.imports.masks import segment_imported_boxes
from backend.datasets.services.imports.schemas import ImportOptions, Report
from backend.photos.models import Photo
from backend.photos.services.lots import SourceDirectory
from backend.photos.services.sources import PhotoSource, ingest_photos, list_photo_sources
from backend.photos.validators import clean_text
from backend.projects.models import Project
from backend.projects.services.projects import resolve_project
from labeling.errors import LabelingError
from labeling.formats.files import LabelFiles, open_labels
from labeling.formats.labels import Labels
from labeling.formats.reader import read_labels
from labeling.progress import scale_progress

_MAX_WARNINGS_PER_REASON = 20


@dataclass(frozen=True)
class LoadedLabels:
    name: str
    files: LabelFiles
    labels: Labels


@contextmanager
def open_project(name: str, *, may_create: bool) -> Iterator[Project]:
    """Yield the project `name`, created if `may_create`. A new project without photos is deleted on exit."""
    try:
        project, is_new = resolve_project(name), False
    except NotFound:
        project, is_new = resolve_project(name, create=may_create), True
    try:
        yield project
    finally:
        if is_new and not project.photos.exists():
            project.delete()


def read_label_files(path: Path, options: ImportOptions, stack: ExitStack, name_encoding: str) -> LoadedLabels:
    """Return the parsed labels at `path`. Their files stay open until `stack` closes."""
    files = stack.enter_context(open_labels(path, name_encoding=name_encoding))
    with show_progress() as progress:
        labels = read_labels(files, progress)
    validate_class_map(labels, options.class_map)
    return LoadedLabels(clean_text(path.resolve().name), files, labels)


def add_photos(
    project: Project, paths: Sequence[Path], lot: str, name_encoding: str, *, prelabel: bool
) -> tuple[list[Photo], int]:
    """Add the photos at `paths` to `project`. Return the new photos and the number of rejected files."""
    counts: Counter[str] = Counter()
    added = []
    lot_reporter = LotReporter(project)
    with ExitStack() as archives, show_progress() as progress:
        sources: list[PhotoSource] = []
        for path in paths:
            try:
                sources += _list_photo_sources(path, archives, name_encoding)
            except LabelingError as error:
                counts["refused"] += 1
                print_warning(str(error))
        results = ingest_photos(user=COMMAND_LINE, project=project, sources=sources, lot=lot, prelabel=prelabel)
        for index, result in enumerate(results, 1):
            progress(index / len(sources), result.path)
            counts[result.outcome] += 1
            if result.detail:
                print_warning(result.detail)
            if result.photo and result.outcome == "added":
                added.append(result.photo)
                if not lot:
                    lot_reporter.report_lot(result.photo)
    if not project.photos.exists():
        raise click.exceptions.Exit(1)
    outcome_labels = {
        "duplicate": "already there",
        "repaired": "repaired",
        "in_bin": "in the bin",
        "refused": "refused",
    }
    parts = [f"{counts[outcome]:,} {label}" for outcome, label in outcome_labels.items() if counts[outcome]]
    click.echo(f"{project.name}: {', '.join([format_count(len(added), 'photo') + ' added', *parts])}.")
    return added, counts["refused"]


def add_labels(project: Project, loaded: LoadedLabels, options: ImportOptions) -> tuple[set[int], int]:
    """Import `loaded` into `project`. Return the ids of the matched photos and the number of errors."""
    with show_progress() as progress:
        report = Importer(project, loaded.labels, options, loaded.name, uuid4(), COMMAND_LINE).run(
            loaded.files, progress
        )
    reason_counts: Counter[str] = Counter()
    for skipped in report.skipped:
        reason_counts[skipped.reason] += 1
        if reason_counts[skipped.reason] <= _MAX_WARNINGS_PER_REASON:
            print_warning(f"{skipped.where}: {skipped.reason}")
    for reason, count in reason_counts.items():
        if count > _MAX_WARNINGS_PER_REASON:
            print_warning(f"And {count - _MAX_WARNINGS_PER_REASON:,} more: {reason}")
    click.echo(f"{loaded.name}: {report.format_summary()}.")
    if options.boxes_to_masks:
        _segment_boxes(project, report, loaded.name)
    return {photo.id for photo in report.photos}, report.fault_count


def _list_photo_sources(path: Path, archives: ExitStack, name_encoding: str) -> list[PhotoSource]:
    location = path.parent.resolve() / path.name if path.is_file() else path.resolve()
    if sources := list_photo_sources(path, location.name, archives, str(location), name_encoding):
        return sources
    raise LabelingError(f"{path}: it holds no photos.")


def _segment_boxes(project: Project, report: Report, file_name: str) -> None:
    """Convert boxes to masks, including those of earlier imports of `file_name` that were interrupted."""
    photo_ids = [photo.id for photo in report.photos if photo.boxes or photo.present]
    counts: Counter[str] = Counter()
    with show_progress() as progress:
        for index, photo_id in enumerate(photo_ids):
            photo_progress = scale_progress(progress, index / len(photo_ids), (index + 1) / len(photo_ids))
            photo = project.photos.get(id=photo_id)
            imports = photo.edits.filter(kind=EditKind.IMPORT, source__file=file_name)
            for batch in filter(None, imports.values_list("batch", flat=True)):
                counts.update(
                    segment_imported_boxes(user=COMMAND_LINE, photo=photo, batch=batch, progress=photo_progress)
                )
    click.echo(
        f"{format_count(counts['outlined'], 'box', 'boxes')} turned into masks, {counts['left']:,} left as they were."
    )


class LotReporter:
    """Warns once per lot that a directory joined an existing lot or could not use its default lot name."""

    def __init__(self, project: Project) -> None:
        self._existing_ids = set(project.lots.values_list("id", flat=True))
        self._reported_ids: set[int] = set()

    def report_lot(self, photo: Photo) -> None:
        if photo.lot is None or photo.lot.id in self._reported_ids:
            return
        self._reported_ids.add(photo.lot.id)
        directory = SourceDirectory.from_file(photo.source_path)
        if photo.lot.id in self._existing_ids:
            print_warning(f"{directory.path}: adding to the existing lot {photo.lot.name}.")
        elif photo.lot.name != directory.default_lot_name:
            print_warning(
                f"{directory.path}: new lot {photo.lot.name}, as {directory.default_lot_name} is another sample."
            )
