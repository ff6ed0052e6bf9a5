"""Resolves the photo files that command arguments or a COCO file refer to."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from labeling.archives import is_system_file
from labeling.errors import FormatError
from labeling.formats.coco import read_coco
from labeling.formats.labels import LabelledPhoto, Labels, check_size
from labeling.instances import Instance
from labeling.photo import PHOTO_SUFFIXES, read_photo_info


def find_photo_files(directory: Path, suffixes: frozenset[str] = PHOTO_SUFFIXES) -> list[Path]:
    """Return the photos under `directory`, recursively, except hidden files such as macOS "._" metadata."""
    return sorted(
        path
        for path in directory.rglob("*")
        if path.suffix.lower() in suffixes
        and not path.is_dir()
        and not is_system_file(path.relative_to(directory).as_posix())
    )


def build_unique_names(paths: Sequence[Path]) -> list[str]:
    """Return the file name of each of `paths`, with its directories where names collide."""
    counts = Counter(path.name for path in paths)
    duplicates = [path.absolute() for path in paths if counts[path.name] > 1]
    root = os.path.commonpath(duplicates) if duplicates else ""
    names = [path.absolute().relative_to(root).as_posix() if counts[path.name] > 1 else path.name for path in paths]
    return [os.fsencode(name).decode(errors="replace") for name in names]


def read_coco_with_photos(coco: Path) -> tuple[Labels, list[tuple[Path, list[Instance]]]]:
    """Return the labels in the COCO file `coco`, and the path and instances of each of its photos."""
    labels, finder = read_coco(coco), PhotoFinder(coco)
    return labels, [(finder.find_file(photo), photo.instances) for photo in labels.photos]


class PhotoFinder:
    """Finds the photos of a COCO file in its directory, then in subdirectories."""

    def __init__(self, coco: Path) -> None:
        self._coco = coco

    def find_file(self, photo: LabelledPhoto) -> Path:
        """Return the one file that matches the name and size of `photo`, or raise LabelingError."""
        coco = self._coco
        path = coco.parent / photo.name
        if not path.is_file():
            matches = self._paths_by_name.get(Path(photo.name).name.casefold(), [])
            if len(matches) != 1:
                problem = f"could be any of {len(matches)} files" if matches else "is not"
                raise FormatError(f"{coco}: its photo {photo.name} {problem} in {coco.absolute().parent}.")
            path = matches[0]
        info = read_photo_info(path)
        try:
            check_size(photo, (info.width, info.height))
        except FormatError as error:
            raise FormatError(f"{coco}: {photo.name}: {error}") from error
        return path

    @cached_property
    def _paths_by_name(self) -> dict[str, list[Path]]:
        paths = defaultdict(list)
        # An export has annotations/ beside images/.
        for path in find_photo_files(self._coco.parent) or find_photo_files(
            self._coco.absolute().parent.parent / "images"
        ):
            paths[path.name.casefold()].append(path)
        return paths


def validate_output_path(output_path: Path, inputs: list[Path]) -> None:
    """Raise FormatError if `output_path` is a directory, has no parent directory, or could overwrite a photo or
    `inputs`.
    """
    if output_path.is_dir():
        raise FormatError(f"{output_path}: this is a folder; --out takes a file name.")
    if not output_path.absolute().parent.is_dir():
        raise FormatError(f"{output_path}: the folder {output_path.parent} does not exist.")
    if output_path.resolve() in {path.resolve() for path in inputs} or output_path.suffix.lower() in PHOTO_SUFFIXES:
        raise FormatError(f"{output_path}: --out must not be a photo or an input, which it would overwrite.")
