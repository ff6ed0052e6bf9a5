import warnings
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import click

from backend.cli.options import add_recipe_options, parse_recipe_options
from backend.cli.photo_files import build_unique_names, find_photo_files, read_coco_with_photos, validate_output_path
from backend.cli.progress import print_warning, show_progress
from labeling import recipes
from labeling.errors import ModelError, PhotoError, PhotoWarning, RecipeError
from labeling.formats.coco_writer import write_coco
from labeling.formats.labels import LabelledPhoto
from labeling.instances import Instance
from labeling.photo import PHOTO_SUFFIXES, UNSUPPORTED_SUFFIXES, Pixels, describe_unread_parts, read_photo
from labeling.progress import Progress, ignore_progress, scale_progress

InstanceDetector = Callable[[Pixels, Progress], list[Instance]]


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out", required=True, metavar="FILE.json", type=click.Path(path_type=Path), help="The COCO file to write."
)
@click.option("--examples", metavar="COCO.json", type=click.Path(path_type=Path), help="Objects to learn classes from.")
@click.option("--examples-complete", is_flag=True, help="Whatever else is found on the examples' photos is debris.")
@add_recipe_options
def command(paths: tuple[Path, ...], out: Path, examples: Path | None, examples_complete: bool, **options: Any) -> None:
    """Outline the objects in photos, or folders of photos, and write them as COCO. Needs no server."""
    recipe, settings = parse_recipe_options(options)
    recipes.parse_recipe_settings(recipe, settings)
    if examples_complete and not examples:
        raise click.ClickException("--examples-complete needs --examples COCO.json.")
    photos = _collect_photos(paths)
    validate_output_path(out, [*photos, *([examples] if examples else [])])

    def detect_instances(pixels: Pixels, progress: Progress = ignore_progress) -> list[Instance]:
        return recipes.prelabel(pixels, recipe, progress=progress, **settings)

    counts: list[int] = []
    detector = (
        _build_classifying_detector(detect_instances, examples, examples_complete) if examples else detect_instances
    )
    with show_progress() as progress:
        labelled = _iter_labelled_photos(photos, detector, progress, counts)
        if first := next(labelled, None):
            write_coco(out, chain([first], labelled))
    if counts:
        print_warning(f"Wrote {sum(counts):,} objects on {len(counts):,} of {len(photos):,} photos to {out}.")
    if len(counts) < len(photos):
        raise SystemExit(1)


def _collect_photos(paths: tuple[Path, ...]) -> list[Path]:
    photos: dict[Path, Path] = {}
    for path in paths:
        files = find_photo_files(path, PHOTO_SUFFIXES | UNSUPPORTED_SUFFIXES) if path.is_dir() else [path]
        if not files:
            raise click.ClickException(f"{path}: the folder holds no JPEG, PNG, TIFF, BMP or WebP photo.")
        for photo in files:
            photos.setdefault(photo.resolve(), photo)
    return list(photos.values())


def _build_classifying_detector(detect_instances: Any, examples: Path, complete: bool) -> InstanceDetector:
    from labeling.classification.classifier import build_classifier  # scikit-learn takes a second to import

    labels, photos = read_coco_with_photos(examples)
    for skipped in labels.skipped:
        print_warning(f"Left out {skipped.where}: {skipped.reason}")
    with show_progress() as progress:
        classifier = build_classifier(photos, find=detect_instances, complete=complete, progress=progress)
    return lambda pixels, progress: classifier.classify_instances(
        pixels, detect_instances(pixels, scale_progress(progress, 0, 0.7)), scale_progress(progress, 0.7, 1)
    )


def _iter_labelled_photos(
    photos: list[Path], detect_instances: InstanceDetector, progress: Progress, counts: list[int]
) -> Iterator[LabelledPhoto]:
    """Yield the labelled `photos` one at a time, to bound memory, and append each object count to `counts`."""
    for index, (path, name) in enumerate(zip(photos, build_unique_names(photos), strict=True)):
        try:
            photo = _label_photo(
                path, name, detect_instances, scale_progress(progress, index / len(photos), (index + 1) / len(photos))
            )
        except PhotoError as error:
            print_warning(f"Error: {error}")
        except RecipeError as error:
            print_warning(f"Error: {name}: {error}")
        except (ModelError, KeyboardInterrupt) as error:
            if not counts:
                raise
            print_warning(f"Stopped at {name}. {error}")  # the photos before it are still written
            return
        except Exception as error:  # such as a MemoryError, which must not discard the other results
            print_warning(f"Error: {name}: {error!r}")
        else:
            counts.append(len(photo.instances))
            yield photo


def _label_photo(path: Path, name: str, detect_instances: InstanceDetector, progress: Progress) -> LabelledPhoto:
    progress(0, f"{name}: Reading")
    pixels = read_photo(path)
    if unread_parts := describe_unread_parts(path):
        print_warning(f"Warning: {name}: {unread_parts}")
    with warnings.catch_warnings(action="always", category=PhotoWarning, record=True) as caught:
        instances = detect_instances(pixels, lambda fraction, message: progress(fraction, f"{name}: {message}"))
    for warning in caught:
        print_warning(f"Warning: {name}: {warning.message}")
    return LabelledPhoto(name, (pixels.shape[1], pixels.shape[0]), instances)
