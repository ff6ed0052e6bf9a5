"""Writes COCO instance files one photo at a time, so that memory does not grow with the dataset."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, repeat
from pathlib import Path
from typing import IO, Any

import orjson

from labeling.errors import FormatError
from labeling.formats.coco_shapes import encode_segmentations
from labeling.formats.flat_geometry import PackedInstances, compute_areas, compute_boxes_xywh, flatten_geometries
from labeling.formats.labels import DEBRIS, UNNAMED, Category, LabelledPhoto, Size
from labeling.formats.rle import encode_rle
from labeling.instances import Instance
from labeling.packing import unpack_rings
from labeling.version import __version__

Counters = tuple[Iterator[int], Iterator[int]]  # of images and of annotations


def write_coco(path: Path, photos: Iterable[LabelledPhoto], class_names: Sequence[str] = (), rle: bool = False) -> None:
    """Write `photos` to `path` atomically. Classes are numbered as in `class_names`, then by first occurrence.

    With `rle`, every shape is written as a run-length mask with exactly the pixels of `to_mask`.
    """
    temporary_path = path.with_name(f"{path.name}.part")
    try:
        file = temporary_path.open("wb")
    except OSError as error:
        raise FormatError(f"{path}: {error.strerror}.") from error
    try:
        with file:
            writer = CocoWriter(file, [Category(name, number) for number, name in enumerate(class_names)], rle)
            for photo in photos:
                assert photo.size
                writer.add(photo.name, photo.size, photo.instances)
            writer.finish()
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


class CocoWriter:
    """Streams one COCO file. Writers that share `counters` never assign the same image id or annotation id."""

    def __init__(
        self, file: IO[bytes], categories: Sequence[Category] = (), rle: bool = False, counters: Counters | None = None
    ) -> None:
        self._file, self._rle = file, rle
        self.counters = counters or (count(1), count(1))
        self._ids = {(category.name, category.ignored): category.number + 1 for category in categories}
        self._scientific_names = {category.number + 1: category.scientific_name for category in categories}
        self._images: list[bytes] = []
        self._separator = b"\n"
        info = {"description": "Written by Grainmark", "version": __version__}
        file.write(b'{"info":%b,"licenses":[],"annotations":[' % orjson.dumps(info))

    def add(self, name: str, size: Size, instances: Sequence[Instance], **image_fields: Any) -> None:
        image_id = next(self.counters[0])
        image = {"id": image_id, "file_name": name, "width": size[0], "height": size[1], **image_fields}
        self._images.append(orjson.dumps(image))
        if not instances:
            return
        scores: Iterable[float | None]
        if isinstance(instances, PackedInstances):
            flat, scores = unpack_rings(instances.packed), repeat(None, len(instances))
            categories = [self._get_category_id(label) for label in instances.labels]
        else:
            flat, scores = flatten_geometries([each.geometry for each in instances]), [each.score for each in instances]
            categories = [self._get_category_id(each.label, each.ignored) for each in instances]
        if self._rle:
            shapes, areas = zip(*(encode_rle(each.geometry, size) for each in instances), strict=True)
        else:
            exact_areas = compute_areas(flat)
            shapes, areas = tuple(encode_segmentations(flat, exact_areas, size)), exact_areas.round(2).tolist()
        annotations, boxes = [], compute_boxes_xywh(flat).tolist()
        for category, shape, area, box, score in zip(categories, shapes, areas, boxes, scores, strict=True):
            annotation = {
                "id": next(self.counters[1]),
                "image_id": image_id,
                "category_id": category,
                "segmentation": shape,
                "area": area,
                "bbox": box,
                "iscrowd": 0,
            }
            if score is not None:
                annotation["score"] = float(score)
            annotations.append(annotation)
        self._file.write(self._separator)
        self._file.write(memoryview(orjson.dumps(annotations, option=orjson.OPT_SERIALIZE_NUMPY))[1:-1])
        self._separator = b",\n"

    def finish(self) -> None:
        categories = []
        for (name, ignored), number in self._ids.items():
            optional = {"scientific_name": self._scientific_names.get(number), "ignored": ignored}
            present = {key: value for key, value in optional.items() if value}
            categories.append({"id": number, "name": name, "supercategory": "", **present})
        self._file.write(
            b'],\n"images":[%b],\n"categories":%b}\n' % (b",".join(self._images), orjson.dumps(categories))
        )

    def _get_category_id(self, label: str | None, ignored: bool = False) -> int:
        key = label or (DEBRIS if ignored else UNNAMED), ignored
        if key not in self._ids:
            self._ids[key] = max(self._ids.values(), default=0) + 1
        return self._ids[key]
