"""Writes a dataset as a zip, one photo at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path, PurePosixPath
from typing import Any

import orjson

from labeling.formats.archive import Archive, NameAllocator
from labeling.formats.dataset_images import DatasetImage, DatasetPhoto, Tiling, iter_dataset_images
from labeling.formats.labels import MANIFEST, Category
from labeling.formats.layouts import LAYOUTS
from labeling.formats.pixels import encode_image, encode_strips, fill_blank_regions, list_strip_boxes, open_crop_reader
from labeling.formats.splits import SPLITS
from labeling.photo import read_photo_info


def write_dataset(
    target: Path,
    photos: Iterable[DatasetPhoto],
    categories: Sequence[Category],
    *,
    format: str,
    tiling: Tiling | None = None,
    with_photos: bool = True,
    manifest: dict[str, Any] | None = None,
    check_cancelled: Callable[[], None] = lambda: None,
) -> None:
    """Write `photos` to the zip `target` in `format`. Temporary files are created beside `target`.

    The photos' stems and the files' checksums are added to `manifest`. `check_cancelled` is called for each tile, strip
    of
    pixels and megabyte written, and raises to stop the work.
    """
    names, splits, stems = NameAllocator(), set(), {}
    with (
        target.open("wb") as file,
        closing(Archive(file, check_cancelled)) as archive,
        closing(LAYOUTS[format](archive, categories, target.parent, check_cancelled)) as layout,
    ):
        for photo in photos:
            splits.add(photo.split)
            stem = stems[str(photo.id)] = names.allocate_name(PurePosixPath(photo.name).stem, photo.id)
            images = iter_dataset_images(photo, stem, tiling if layout.has_images else None)
            if with_photos and layout.has_images:
                named_images = _write_images(archive, photo, images, target.parent, check_cancelled)
            else:
                named_images = ((image, image.stem + PurePosixPath(photo.name).suffix) for image in images)
            for image, image_name in named_images:
                check_cancelled()
                layout.add(image, image_name)
        layout.finish([split for split in SPLITS if split in splits])
        document = {**(manifest or {}), "file_stems": stems, "sha256": archive.checksums}
        archive.write(MANIFEST, orjson.dumps(document, option=orjson.OPT_INDENT_2))


def _write_images(
    archive: Archive,
    photo: DatasetPhoto,
    images: Iterable[DatasetImage],
    temporary_directory: Path,
    check_cancelled: Callable[[], None],
) -> Iterator[tuple[DatasetImage, str]]:
    """Write and yield each image with its file name. A photo that is not plain is re-encoded as upright 8-bit sRGB."""
    info = read_photo_info(photo.path, photo.name)
    suffix = ".jpg" if info.suffix == ".jpg" else ".png"
    with ExitStack() as stack:
        crop = stack.enter_context(open_crop_reader(photo.path, check_cancelled))
        for image in images:
            member = f"images/{photo.split}/{image.stem}{suffix}"
            if image.size != photo.size:
                archive.write(member, encode_image(fill_blank_regions(crop(image.box), image), suffix))
            elif info.is_plain and not image.blanks:
                archive.copy(member, stack.enter_context(photo.path.open("rb")))
            else:
                strips = (fill_blank_regions(crop(box), image, box[1]) for box in list_strip_boxes(photo.size))
                archive.copy(
                    member, stack.enter_context(encode_strips(strips, photo.size, suffix, temporary_directory))
                )
            yield image, image.stem + suffix
