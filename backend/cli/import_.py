from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from backend.cli import data_option, name_encoding_option
from backend.cli.options import class_map_option
from backend.cli.startup import start_django


@click.command()
@click.argument("project_name", metavar="PROJECT")
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path), metavar="PATH...")
@click.option("--lot", default="", help="Put the photos in this lot. Default: each folder is a lot.")
@click.option(
    "--labels",
    "labels_path",
    type=click.Path(exists=True, path_type=Path),
    help="COCO, YOLO, CVAT, Pascal VOC, LabelMe, X-AnyLabeling, ISAT, quick-label or Label Studio labels:"
    " a file, a folder or a zip.",
)
@click.option("--predictions", is_flag=True, help="A model made the labels, so they count as pre-labels.")
@click.option("--min-score", type=click.FloatRange(0, 1), default=0, help="Skip shapes with a lower score.")
@click.option("--boxes-to-masks", is_flag=True, help="Have SAM outline the object in each imported box.")
@name_encoding_option
@class_map_option
@data_option
def command(
    project_name: str,
    paths: tuple[Path, ...],
    lot: str,
    labels_path: Path | None,
    name_encoding: str,
    **label_options: Any,
) -> None:
    """Add photos, folders or zips to PROJECT, which is created if need be.

    Pre-labels are queued for the server, except for photos that come with labels. Whatever is refused is named, the
    rest goes on, and the exit status is then 1.
    """
    if not paths and not labels_path:
        raise click.UsageError("Give photos, folders or zips to add, or --labels.")
    if any(label_options.values()) and not labels_path:
        raise click.UsageError("--predictions, --min-score, --boxes-to-masks and --map go with --labels.")
    start_django()
    from backend.cli.import_steps import add_labels, add_photos, open_project, read_label_files
    from backend.datasets.services.imports.schemas import ImportOptions
    from backend.photos.services.ingestion import request_prelabel
    from backend.photos.validators import validate_name_encoding

    validate_name_encoding(name_encoding)
    options = ImportOptions(**label_options)
    with ExitStack() as stack:
        # Read first: unreadable labels must not create a project or photos.
        label_files = read_label_files(labels_path, options, stack, name_encoding) if labels_path else None
        project = stack.enter_context(open_project(project_name, may_create=bool(paths)))
        added, rejected_count = (
            add_photos(project, paths, lot, name_encoding, prelabel=not labels_path) if paths else ([], 0)
        )
        if label_files:
            labelled_ids, error_count = add_labels(project, label_files, options)
            rejected_count += error_count
            for photo in added:
                if photo.id not in labelled_ids:
                    request_prelabel(photo)
    if rejected_count:
        raise click.exceptions.Exit(1)
