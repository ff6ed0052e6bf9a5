"""Uniform access to the files in a label file, a directory or a zip."""

import hashlib
import posixpath
import re
import shutil
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from labeling.archives import MAX_FILES, get_member_name, is_system_file, open_archive, open_member
from labeling.errors import FormatError, PhotoError
from labeling.formats.labels import MANIFEST, LabelledPhoto, Size
from labeling.formats.names import get_directories, get_stem, has_image_suffix, normalize_name
from labeling.formats.text import MAX_FILE_BYTES, check_length
from labeling.photo import PHOTO_SUFFIXES, read_photo_info

MAX_TOTAL_BYTES = 2 * MAX_FILE_BYTES  # of the label files, unpacked
CLASS_FILES = ("*.yaml", "*.yml", "*.names", "*.labels", "*classes.txt", "labels.txt", "classification.txt")
# Their images have the photos' stems, but show the labels.
MASK_DIRECTORIES = frozenset({"masks", "segmentationclass", "segmentationobject", "visualization"})


class LabelFiles:
    def __init__(
        self, source: str, entries: dict[str, Path | zipfile.ZipInfo], archive: zipfile.ZipFile | None = None
    ) -> None:
        self.source, self._entries, self._archive = source, entries, archive
        self._unread_bytes = MAX_TOTAL_BYTES
        self._read_names: set[str] = set()
        self._hashes: dict[str, str] = {}
        self._images: dict[str, set[str]] = defaultdict(set)  # by stem
        self._label_files: dict[str, list[str]] = defaultdict(list)  # by base name
        self._sibling_images: dict[str, list[str]] = defaultdict(list)  # by path without the suffix
        self.names: list[str] = []  # all but the images
        self.mask_names: list[str] = []
        for name in sorted(entries):
            if PurePosixPath(name).suffix.lower() not in PHOTO_SUFFIXES:
                self.names.append(name)
                self._label_files[posixpath.basename(name)].append(name)
            elif normalize_name(PurePosixPath(name).parent.name) in MASK_DIRECTORIES:
                self.mask_names.append(name)
            else:
                self._images[normalize_name(get_stem(name))].add(name)
                self._sibling_images[posixpath.splitext(name)[0]].append(name)

    def read(self, name: str) -> bytes:
        with self._open_entry(name) as (file, length):
            check_length(length, name)
            if name not in self._read_names:
                if length > self._unread_bytes:
                    limit = MAX_TOTAL_BYTES >> 20
                    raise FormatError(f"{name}: together the label files are past the limit of {limit} MB.")
                self._read_names.add(name)
                self._unread_bytes -= length
            return file.read(length)

    def find_image(self, name: str, source: str) -> str | None:
        """Return the image that came with the labels in the file `source` for the photo `name`."""
        images = self._images.get(normalize_name(get_stem(name)), set())
        # The usual layouts come first, so that many equal names take no quadratic time.
        if name == source:
            stem_path = posixpath.splitext(name)[0]
            for path in (stem_path, "/images/".join(f"/{stem_path}".rsplit("/labels/", 1))[1:]):
                if len(siblings := self._sibling_images.get(path, [])) == 1:
                    return siblings[0]
        elif (path := posixpath.normpath(posixpath.join(posixpath.dirname(source), name))) in images:
            return path
        elif name in images:
            return name
        ranks = {image: _rank_image(image, name, source) for image in images}
        best_rank = max(ranks.values(), default=None)
        best = [image for image in images if ranks[image] == best_rank]
        if len(best) != 1:
            return None
        # y/1.jpg belongs to y/1.txt, and not also to x/1.txt.
        same_name_files = self._label_files.get(posixpath.basename(source), [])
        rank = _rank_image(best[0], source, source)
        return None if any(_rank_image(best[0], other, other) > rank for other in same_name_files) else best[0]

    def read_image_size(self, name: str) -> Size | None:
        with self._extract_file(name) as path:
            try:
                info = read_photo_info(path)
            except PhotoError:
                return None
        return info.width, info.height

    @contextmanager
    def extract_image(self, photo: LabelledPhoto) -> Iterator[Path | None]:
        """Yield a file with the image that the labels of `photo` were drawn on, or None if none is known to be it."""
        if photo.read_embedded:
            with tempfile.NamedTemporaryFile() as copy:
                copy.write(photo.read_embedded())
                copy.flush()
                yield Path(copy.name)
            return
        image = None if photo.other_name else self.find_image(photo.name, photo.source)
        # An image of another type may be a mask. Ultralytics draws its predictions on the images above labels/.
        is_other_type = has_image_suffix(photo.name) and not (image or "").lower().endswith(photo.name[-4:].lower())
        is_plot = posixpath.dirname(photo.source) == posixpath.join(posixpath.dirname(image or ""), "labels")
        if not image or is_other_type or (is_plot and photo.is_relative):
            yield None
        else:
            with self._extract_file(image) as path:
                yield path

    def hash_file(self, name: str) -> str:
        if name not in self._hashes:
            with self._open_entry(name) as (file, _):
                self._hashes[name] = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        return self._hashes[name]

    @contextmanager
    def _extract_file(self, name: str) -> Iterator[Path]:
        if isinstance(entry := self._entries[name], Path):
            yield entry
            return
        with tempfile.NamedTemporaryFile() as copy:
            with self._open_entry(name) as (file, _):
                shutil.copyfileobj(file, copy)
            copy.flush()
            yield Path(copy.name)

    @contextmanager
    def _open_entry(self, name: str) -> Iterator[tuple[IO[bytes], int]]:
        entry = self._entries[name]
        try:
            if isinstance(entry, Path):
                with entry.open("rb") as file:
                    yield file, entry.stat().st_size
            else:
                assert self._archive
                with open_member(self._archive, entry) as member:
                    yield member, entry.file_size
        except OSError as error:
            raise FormatError(f"{name}: {error.strerror or 'the file is damaged'}.") from error


@contextmanager
def open_labels(path: Path, name: str | None = None, name_encoding: str = "") -> Iterator[LabelFiles]:
    """Yield the label files at `path`. `name` is an upload's original file name; an upload's siblings are not read."""
    display_name = name or str(path)
    if not path.exists():
        raise FormatError(f"{display_name}: no such file or folder.")
    suffix = PurePosixPath(display_name).suffix.lower()
    if path.is_file() and suffix == ".zip":
        with open_archive(path, display_name, name_encoding=name_encoding) as archive:
            members = ((get_member_name(info), info) for info in archive.infolist() if not info.is_dir())
            yield LabelFiles(display_name, _filter_entries(members, display_name), archive)
    elif name:
        yield LabelFiles(display_name, {name: path})
    else:
        yield LabelFiles(
            display_name, _list_disk_entries(path.parent if suffix in (".yaml", ".yml", ".data") else path)
        )


def _rank_image(image: str, name: str, source: str) -> tuple[int, int, bool]:
    directories = get_directories(image)
    # annotations/instances_val.json describes images/val/.
    source_words = get_directories(source) | set(re.split(r"[\W_]+", normalize_name(get_stem(source))))
    is_same_name = posixpath.basename(image) == posixpath.basename(name)
    return len(directories & get_directories(name)), len(directories & source_words), is_same_name


def _list_disk_entries(path: Path) -> dict[str, Path | zipfile.ZipInfo]:
    path = path.resolve()
    files = (file for file in path.rglob("*") if file.is_file()) if path.is_dir() else iter([path])
    root = path if path.is_dir() else path.parent
    entries = _filter_entries(((file.relative_to(root).as_posix(), file) for file in files), str(path))
    if any(name.lower().endswith(".txt") for name in entries):
        # YOLO's class names, and our export's manifest, lie up to two directories above the labels.
        for depth, directory in enumerate([root, *root.parents][:3]):
            for pattern in (MANIFEST, *(CLASS_FILES if depth == 0 else ("data*.yaml", "obj.names", "classes.txt"))):
                entries |= {"../" * depth + file.name: file for file in directory.glob(pattern)}
    return entries


def _filter_entries(
    entries: Iterator[tuple[str, Path | zipfile.ZipInfo]], display_name: str
) -> dict[str, Path | zipfile.ZipInfo]:
    found = {}
    for count, (name, entry) in enumerate(entries):
        if count >= MAX_FILES:
            raise FormatError(f"{display_name}: it holds more than {MAX_FILES:,} files.")
        if not is_system_file(name):
            found[name.encode(errors="replace").decode()] = entry
    return found
