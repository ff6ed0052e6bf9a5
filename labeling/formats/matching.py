"""Matches each set of labels to a photo.

Content takes precedence over names, and a conflict is reported with its cause.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from labeling.errors import FormatError, PhotoError
from labeling.formats.files import LabelFiles
from labeling.formats.image_comparison import is_same_image
from labeling.formats.labels import LabelledPhoto, Labels, NotAnObjectError, Size, check_size
from labeling.formats.names import (
    NameIndex,
    get_directories,
    get_stem,
    has_upload_prefix,
    normalize_name,
    parse_tile_name,
    rank_path,
)
from labeling.formats.tile_labels import TileLabels, join_tiles
from labeling.photo import read_photo_info
from labeling.progress import Progress, ignore_progress

_ENDING_NUMBER = re.compile(r"(?:^|_)0*(\d+)$")
# Directories that describe a dataset's layout, and so name no lot.
_LAYOUT_DIRECTORY = re.compile(
    r"(train|val|valid|validation|test)\d*|(jpeg)?images?|imgs?|photos?|labels?|annotations?|json|xml|data|upload"
)
NO_SUCH_PHOTO = "The project has no photo of this name."


@dataclass(frozen=True)
class Target:
    id: int
    path: str  # the photo's name, under its lot
    size: Size
    sha256: str
    file: Path | None = None  # the stored photo


def match_photos(
    labels: Labels, files: LabelFiles, targets: Iterable[Target], progress: Progress = ignore_progress
) -> dict[Target, list[LabelledPhoto]]:
    """Return the labelled photos that belong to each of `targets`. Those that match none go to `labels.skipped`."""
    resolver = _TargetResolver(files, targets, any(has_upload_prefix(photo.name) for photo in labels.photos))
    candidates_by_target: dict[Target, list[LabelledPhoto]] = defaultdict(list)
    tiles: dict[tuple[Target, str], list[TileLabels]] = defaultdict(list)
    for done, photo in enumerate(labels.photos):
        progress(done / len(labels.photos), f"Matching {photo.name}")
        with labels.record_errors(_format_location(photo)):
            if tile := resolver.find_tile(photo):
                tiles[tile[0], "" if photo.is_relative else photo.source].append((tile[1], photo))
            else:
                candidates_by_target[resolver.find_target(photo)].append(photo)

    matched = defaultdict(list)
    for target, photos in candidates_by_target.items():
        for photo in photos:
            with labels.record_errors(_format_location(photo)):
                resolver.check_competing_labels(photo, photos, target)
                check_size(photo, target.size)
                matched[target].append(photo)
    for (target, _), photo_tiles in tiles.items():
        progress(1, f"Joining the tiles of {target.path}")
        instances = join_tiles(photo_tiles, target.size, labels)
        if instances or not any(tile.instances for _, tile in photo_tiles):
            matched[target].append(LabelledPhoto(target.path, target.size, instances, source=photo_tiles[0][1].source))
    return dict(matched)


class _TargetResolver:
    def __init__(self, files: LabelFiles, targets: Iterable[Target], strip_prefix: bool) -> None:
        self._files, self._strip_prefix = files, strip_prefix
        self._by_content: dict[str | None, Target] = {target.sha256: target for target in targets}
        self._by_name = NameIndex((target.path, target) for target in self._by_content.values())
        self._by_number: dict[str, list[Target]] = defaultdict(list)
        for target in self._by_content.values():
            if number := _ENDING_NUMBER.search(get_stem(target.path)):
                self._by_number[number[1]].append(target)
        self._lots = _get_lots(*(target.path for target in self._by_content.values()))

    def find_tile(self, photo: LabelledPhoto) -> tuple[Target, tuple[int, int]] | None:
        """Return the photo and origin of an exported tile, unless the project holds the tile itself."""
        tile = parse_tile_name(photo.name)
        if not tile or self._find_named(photo.name, photo) or self._hash_image(photo) in self._by_content:
            return None
        if photo.tile_of:
            if photo.tile_of not in self._by_content:
                raise FormatError("It is a tile of a photo that the project does not have: the SHA-256 differs.")
            return self._by_content[photo.tile_of], tile[1]
        if photo.is_result and photo.sha256 not in self._by_content and self._find_named(tile[0], photo):
            return self.find_target(replace(photo, name=tile[0], size=None)), tile[1]
        return None

    def find_target(self, photo: LabelledPhoto) -> Target:
        if known := self._by_content.get(photo.sha256):
            return known
        # With two names and no embedded image, the image that one of them leads to proves nothing.
        if (photo.embedded_sha256 or not photo.other_name) and (known := self._by_content.get(self._hash_image(photo))):
            return known
        candidates = self._find_candidates(photo, photo.name)
        others = self._find_candidates(photo, photo.other_name) if photo.other_name else []
        found = list(dict.fromkeys(candidates + others))
        if not found and photo.name == str(photo.id):
            raise FormatError("No photo is named after this image id. Add the COCO file that lists the images.")
        if not found:
            raise FormatError(NO_SUCH_PHOTO)

        # The size comes first, since it is the more precise cause and needs no decoding.
        if not (fitting := [target for target in found if _fits_size(photo, target)]):
            check_size(photo, found[0].size)
        if not (found := [target for target in fitting if self._accepts_content(photo, target)]):
            evidence = "SHA-256" if photo.sha256 else "content"
            raise FormatError(f"The labels are for another image than {fitting[0].path}: its {evidence} differs.")
        if set(found) - set(candidates) and set(found) - set(others):
            raise FormatError(
                f"The label file is named after {others[0].path}, but names {candidates[0].path} as its image. "
                "Correct one of the names."
            )
        if len(found) > 1:
            raise FormatError(
                f"{len(found)} photos have this name. Add the images to the labels, or name folders after the lots."
            )
        self._check_lot(photo, found[0])
        return found[0]

    def check_competing_labels(self, photo: LabelledPhoto, competitors: list[LabelledPhoto], target: Target) -> None:
        """Raise FormatError unless `photo` matches `target` better than `competitors`, as with a/1.jpg and b/1.jpg."""
        others = [
            competitor
            for competitor in competitors
            if competitor is not photo and not self._has_same_image(photo, competitor)
        ]
        if others and self._has_content(photo, target):
            copies = [competitor for competitor in competitors if self._has_content(competitor, target)]
            best = max(copies, key=lambda copy: (bool(copy.instances), _rank_match(copy, target)))
            if any(best is competitor for competitor in others):
                raise NotAnObjectError(
                    f"Its image is a copy of {target.path}, which takes the labels in {best.source}."
                )
            return
        for competitor in others:
            if self._has_content(competitor, target) or _rank_match(competitor, target) >= _rank_match(photo, target):
                raise FormatError(f"{_format_location(competitor)} fits the photo {target.path} at least as well.")

    def _find_named(self, name: str, photo: LabelledPhoto) -> list[Target]:
        return self._by_name.find(name, photo.source, strip_prefix=self._strip_prefix)

    def _find_candidates(self, photo: LabelledPhoto, name: str) -> list[Target]:
        image = self._files.find_image(name, photo.source)
        if image and (known := self._by_content.get(self._files.hash_file(image))):
            return [known]
        # A results list without a COCO file may know its photos only by a number.
        return self._find_named(name, photo) or (self._by_number.get(name, []) if name == str(photo.id) else [])

    def _accepts_content(self, photo: LabelledPhoto, target: Target) -> bool:
        """Return False if the labels' own image, or its recorded hash, rules out `target`."""
        with self._files.extract_image(photo) as image:
            try:
                if image and target.file:
                    info = read_photo_info(image)
                    is_resized = (info.width, info.height) != target.size
                    return (is_resized or not photo.sha256) and is_same_image(image, target.file)
            except PhotoError:
                pass  # An unreadable image is no evidence.
        return not photo.sha256

    def _check_lot(self, photo: LabelledPhoto, target: Target) -> None:
        label_lots, target_lots = _get_lots(photo.name, photo.source) & self._lots, _get_lots(target.path)
        if label_lots - target_lots and target_lots - label_lots and not self._has_content(photo, target):
            raise FormatError(
                f'The labels are in a directory named after the lot "{min(label_lots - target_lots)}", '
                f"but the photo of this name is {target.path}."
            )

    def _has_same_image(self, photo: LabelledPhoto, other: LabelledPhoto) -> bool:
        """Return whether two files label one image, as when a dataset comes in two formats."""
        first, second = (self._files.find_image(each.name, each.source) for each in (photo, other))
        if first and second:
            return photo.source != other.source and first == second
        lots, other_lots = (_get_lots(each.source) & self._lots for each in (photo, other))
        return photo.source != other.source and photo.name == other.name and lots == other_lots

    def _has_content(self, photo: LabelledPhoto, target: Target) -> bool:
        return target.sha256 == photo.sha256 or target.sha256 == self._hash_image(photo)

    def _hash_image(self, photo: LabelledPhoto) -> str | None:
        if photo.embedded_sha256:
            return photo.embedded_sha256
        image = self._files.find_image(photo.name, photo.source)
        return self._files.hash_file(image) if image else None


def _fits_size(photo: LabelledPhoto, target: Target) -> bool:
    try:
        check_size(photo, target.size)
    except FormatError:
        return False
    return True


def _get_lots(*paths: str) -> set[str]:
    return {name for name in get_directories(*paths) if not _LAYOUT_DIRECTORY.fullmatch(name)}


def _rank_match(photo: LabelledPhoto, target: Target) -> tuple[bool, tuple[int, ...]]:
    has_same_stem = normalize_name(get_stem(photo.source)) == normalize_name(PurePosixPath(target.path).stem)
    return has_same_stem and bool(photo.other_name), rank_path(target.path, photo.name, photo.source)


def _format_location(photo: LabelledPhoto) -> str:
    return photo.source if photo.is_relative else f"{photo.source}: {photo.name}"
