"""File names as labeling tools write them, and an index that finds the original photo for such a name."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from labeling.formats.labels import LabelledPhoto, Size
from labeling.formats.text import to_posix_path
from labeling.instances import Instance
from labeling.photo import PHOTO_SUFFIXES

_IMAGE_SUFFIXES = PHOTO_SUFFIXES | {".gif", ".heic", ".heif", ".avif", ".jp2", ".dng"}
_LABEL_SUFFIXES = (".txt", ".json", ".xml")
_ROBOFLOW_SUFFIX = re.compile(r"(?:_(jpe?g|png|tiff?|bmp|webp))?\.rf\.[0-9a-z]{8,}$")
_LABEL_STUDIO_PREFIX = re.compile(r"([0-9a-f]{8})(?:-|__)(?=.)")
_TILE_STEM = re.compile(r"(.+)_x(\d{1,7})_y(\d{1,7})")


def get_stem(name: str) -> str:
    """Return the file name without an image or label suffix. Any other suffix stays: "tray.2" is a stem."""
    base_name = name.rpartition("/")[2]
    stem, _, suffix = base_name.rpartition(".")
    return stem if stem and (has_image_suffix(base_name) or f".{suffix.lower()}" in _LABEL_SUFFIXES) else base_name


def has_image_suffix(name: str) -> bool:
    return f".{name.rpartition('.')[2].lower()}" in _IMAGE_SUFFIXES and "." in name


def normalize_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def get_directories(*paths: str) -> set[str]:
    return {part for path in paths for part in normalize_name(path).split("/")[:-1]} - {"", ".", ".."}


def list_ancestors(name: str) -> list[str]:
    """Return the directories above `name`, nearest first, including the two above the root of its file set."""
    return [*("" if str(parent) == "." else str(parent) for parent in PurePosixPath(name).parents), "..", "../.."]


def parse_tile_name(name: str) -> tuple[str, tuple[int, int]] | None:
    """Return the photo's stem and the tile's origin, if `name` is that of an exported tile."""
    match = _TILE_STEM.fullmatch(get_stem(name))
    return (match[1], (int(match[2]), int(match[3]))) if match else None


def has_upload_prefix(name: str) -> bool:
    """Return whether Label Studio prefixed `name`. Eight decimal digits alone may be a date, so they need its path."""
    match = _LABEL_STUDIO_PREFIX.match(normalize_name(get_stem(name)))
    return bool(match and (not match[1].isdecimal() or "upload" in get_directories(name)))


class NameIndex[T]:
    """Finds items by path: by stem, else by the stem that Roboflow or Label Studio derives from it."""

    def __init__(self, items: Iterable[tuple[str, T]]) -> None:
        self._by_stem: dict[str, list[tuple[str, T]]] = defaultdict(list)
        self._by_slug: dict[str, list[tuple[str, T]]] = defaultdict(list)
        self._by_original_slug: dict[str, list[tuple[str, T]]] = defaultdict(list)
        for path, item in items:
            stem = normalize_name(get_stem(path))
            self._by_stem[stem].append((path, item))
            # Label Studio also deletes punctuation from an uploaded name.
            for slug in {_slugify(stem), _slugify(re.sub(r"[^-\w. ]", "", stem))}:
                self._by_slug[slug].append((path, item))
            if (original := _restore_stem(stem, has_upload_prefix(path))) != stem:
                self._by_original_slug[_slugify(original)].append((path, item))

    def find(self, name: str, source: str = "", *, strip_prefix: bool = False) -> list[T]:
        """Return the items that fit `name` best. `source` is the label file, whose directories break ties.

        With `strip_prefix`, eight decimal digits also count as Label Studio's prefix.
        """
        stem = normalize_name(get_stem(name))
        candidates = self._by_stem.get(stem) or self._by_stem.get(get_stem(stem))  # the latter for "a.jpg.txt"
        if not candidates:
            original = _restore_stem(stem, strip_prefix or has_upload_prefix(name))
            if original != stem:
                candidates = self._by_stem.get(original) or self._by_slug.get(_slugify(original))
            candidates = candidates or self._by_original_slug.get(_slugify(_restore_stem(stem, False)))
        ranked = [(rank_path(path, name, source), item) for path, item in candidates or []]
        best_rank = max((rank for rank, _ in ranked), default=None)
        return [item for rank, item in ranked if rank == best_rank]


def rank_path(path: str, name: str, source: str = "") -> tuple[int, int, bool, bool, bool]:
    """Return a sort key for how well `path` fits the `name` that the label file `source` gives."""
    directories = get_directories(path)
    base_name, label_name = (normalize_name(each).rpartition("/")[2] for each in (path, name))
    roboflow = _ROBOFLOW_SUFFIX.search(get_stem(label_name))
    return (
        len(directories & get_directories(name)),
        len(directories & get_directories(source)),
        get_stem(base_name) == get_stem(label_name),
        base_name in (label_name, get_stem(label_name)) or bool(roboflow and base_name.endswith(f".{roboflow[1]}")),
        path == name,
    )


def _restore_stem(stem: str, strip_prefix: bool) -> str:
    # Roboflow appends its suffix again to a photo that is exported twice.
    while match := _ROBOFLOW_SUFFIX.search(stem):
        stem = stem[: match.start()]
    prefix = _LABEL_STUDIO_PREFIX.match(stem) if strip_prefix else None
    return stem[prefix.end() :] if prefix else stem


def _slugify(stem: str) -> str:
    return re.sub(r"[\W_]+", "-", stem).strip("-") or stem


def build_sidecar_photo(
    source: str, image_path: str | None, size: Size | None, instances: list[Instance]
) -> LabelledPhoto:
    """Return the photo of a one-image label file `source`, whose stored `image_path` is stale after a rename."""
    name = (
        posixpath.normpath(posixpath.join(posixpath.dirname(source), to_posix_path(image_path)))
        if image_path
        else source
    )
    own_stem = normalize_name(get_stem(source))
    is_consistent = normalize_name(get_stem(name)) in (own_stem, get_stem(own_stem))  # the latter for "a.jpg.json"
    return LabelledPhoto(name, size, instances, source=source, other_name=None if is_consistent else source)
