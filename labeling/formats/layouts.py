"""The file layout of each dataset format."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, ClassVar

import numpy as np
import shapely
from numpy.typing import NDArray

from labeling.errors import FormatError
from labeling.formats.archive import Archive, NameAllocator
from labeling.formats.coco_writer import CocoWriter
from labeling.formats.dataset_images import DatasetImage
from labeling.formats.labels import Category
from labeling.formats.pixels import encode_image, encode_strips, fill_shape, list_strip_boxes, open_crop_reader
from labeling.formats.yolo_writer import format_box_rows, format_data_yaml, format_segment_rows
from labeling.geometry import PixelBox
from labeling.spreadsheet import format_csv

CROP_MARGIN = 0.1  # of the object's length, on each side
_MAX_MASK_VALUE = 2**16 - 1


@dataclass
class Layout:
    archive: Archive
    categories: Sequence[Category]
    temporary_directory: Path
    check_cancelled: Callable[[], None]

    title = ""
    has_images = True  # whether the images are written under images/
    details: ClassVar[tuple[str, ...]] = ()  # what it reads from a photo's `details`

    def __post_init__(self) -> None:
        self.numbers: dict[str | None, int] = {category.name: category.number for category in self.categories}
        self._temporary_files: dict[str, IO[bytes]] = {}

    def add(self, image: DatasetImage, image_name: str) -> None:
        raise NotImplementedError

    def finish(self, splits: Sequence[str]) -> None:
        for name, file in self._temporary_files.items():
            self.archive.copy(name, file)

    def close(self) -> None:
        for file in self._temporary_files.values():
            file.close()

    def get_temporary_file(self, name: str) -> IO[bytes]:
        """Return the temporary file that accumulates the member `name`, since a zip is written one member at a time."""
        if name not in self._temporary_files:
            self._temporary_files[name] = tempfile.TemporaryFile(dir=self.temporary_directory)  # noqa: SIM115
        return self._temporary_files[name]

    def append_rows(self, name: str, headings: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        file = self.get_temporary_file(name)
        if file.tell() == 0:
            file.write(format_csv([headings]).encode("utf-8-sig"))
        file.write(format_csv(rows).encode())


class CocoLayout(Layout):
    title = "COCO instances"
    rle = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._writers: dict[str, CocoWriter] = {}

    def add(self, image: DatasetImage, image_name: str) -> None:
        photo = image.photo
        if photo.split not in self._writers:
            file = self.get_temporary_file(f"annotations/instances_{photo.split}.json")
            counters = next((writer.counters for writer in self._writers.values()), None)
            self._writers[photo.split] = CocoWriter(file, self.categories, self.rle, counters)
        fields: dict[str, Any] = {"sha256": photo.sha256} if image.size == photo.size else {"origin": image.box[:2]}
        if photo.mm_per_pixel:
            fields["mm_per_pixel"] = photo.mm_per_pixel
        self._writers[photo.split].add(image_name, image.size, image.instances, lot=photo.lot, **fields)

    def finish(self, splits: Sequence[str]) -> None:
        for writer in self._writers.values():
            writer.finish()
        super().finish(splits)


class CocoRleLayout(CocoLayout):
    title = "COCO, every mask as RLE"
    rle = True


class YoloSegmentLayout(Layout):
    title = "YOLO segments"
    format_rows = staticmethod(format_segment_rows)

    def add(self, image: DatasetImage, image_name: str) -> None:
        numbers = [self.numbers[instance.label] for instance in image.instances]
        rows = self.format_rows(numbers, [instance.geometry for instance in image.instances], image.size)
        self.archive.write(f"labels/{image.photo.split}/{image.stem}.txt", rows)

    def finish(self, splits: Sequence[str]) -> None:
        self.archive.write("data.yaml", format_data_yaml(self.categories, splits))


class YoloBoxLayout(YoloSegmentLayout):
    title = "YOLO boxes"
    format_rows = staticmethod(format_box_rows)


class MaskLayout(Layout):
    title = "Instance masks (PNG)"

    def add(self, image: DatasetImage, image_name: str) -> None:
        if len(image.instances) > _MAX_MASK_VALUE:
            raise FormatError(f"{image.photo.name}: a mask holds {_MAX_MASK_VALUE:,} objects at most. Use tiles.")
        name = f"masks/{image.photo.split}/{image.stem}.png"
        with encode_strips(self._render_strips(image), image.size, ".png", self.temporary_directory) as file:
            self.archive.copy(name, file)
        rows = [(name, value, one.label, self.numbers[one.label]) for value, one in enumerate(image.instances, 1)]
        self.append_rows("masks.csv", ("mask", "value", "class", "class_number"), rows)

    def _render_strips(self, image: DatasetImage) -> Iterator[NDArray[np.uint16]]:
        tree = shapely.STRtree([instance.geometry for instance in image.instances])
        for box in list_strip_boxes(image.size):
            self.check_cancelled()
            strip = np.zeros((box[3] - box[1], box[2]), np.uint16)
            # Where objects overlap, the smaller one stays visible.
            for index in sorted(tree.query(shapely.box(*box)), key=lambda index: (-tree.geometries[index].area, index)):
                fill_shape(strip, box, tree.geometries[index], index + 1)
            yield strip


class CropLayout(Layout):
    title = "Crops, a folder for each class"
    has_images = False

    def __post_init__(self) -> None:
        super().__post_init__()
        names = NameAllocator()
        self._directories: dict[str | None, str] = {
            one.name: names.allocate_name(one.name, one.number) for one in self.categories
        }

    def add(self, image: DatasetImage, image_name: str) -> None:
        boxes = [self._compute_crop_box(instance.geometry.bounds, image) for instance in image.instances]
        with open_crop_reader(image.photo.path, self.check_cancelled) as crop:
            for index in sorted(range(len(boxes)), key=lambda index: boxes[index][1]):
                directory = f"{image.photo.split}/{self._directories[image.instances[index].label]}"
                self.archive.write(
                    f"{directory}/{image.stem}_{index + 1}.jpg", encode_image(crop(boxes[index]), ".jpg")
                )

    def _compute_crop_box(self, bounds: Sequence[float], image: DatasetImage) -> PixelBox:
        """Return a square box around `bounds`, so that resizing the crop for a classifier keeps the aspect ratio."""
        left, top, right, bottom = bounds
        half = max(right - left, bottom - top) * (0.5 + CROP_MARGIN) + 1
        x, y, (width, height) = (left + right) / 2, (top + bottom) / 2, image.size
        return max(0, int(x - half)), max(0, int(y - half)), min(width, int(x + half)), min(height, int(y + half))


class CsvLayout(Layout):
    title = "Table of objects (CSV)"
    has_images = False
    _HEADINGS = "photo lot split class class_number left top width height centre_x centre_y area_px area_mm2".split()  # noqa: SIM905
    details = ("id", "origin", "named_by", "score")

    def add(self, image: DatasetImage, image_name: str) -> None:
        photo, rows = image.photo, []
        geometries = np.array([instance.geometry for instance in photo.instances], dtype=object)
        bounds, areas = shapely.bounds(geometries), shapely.area(geometries)
        centres = shapely.get_coordinates(shapely.centroid(geometries))
        measures = np.column_stack([bounds[:, :2], bounds[:, 2:] - bounds[:, :2], centres, areas]).round(2).tolist()
        for index, (instance, measured) in enumerate(zip(photo.instances, measures, strict=True)):
            area_mm2 = round(float(areas[index]) * photo.mm_per_pixel**2, 4) if photo.mm_per_pixel else None
            details = [photo.details[index].get(key) if photo.details else None for key in self.details]
            location = photo.name, photo.lot, photo.split
            rows.append((*location, instance.label, self.numbers[instance.label], *measured, area_mm2, *details))
        self.append_rows("objects.csv", (*self._HEADINGS, *self.details), rows)


LAYOUTS: dict[str, type[Layout]] = {
    "coco": CocoLayout,
    "yolo-seg": YoloSegmentLayout,
    "yolo-box": YoloBoxLayout,
    "coco-rle": CocoRleLayout,
    "masks": MaskLayout,
    "crops": CropLayout,
    "csv": CsvLayout,
}
