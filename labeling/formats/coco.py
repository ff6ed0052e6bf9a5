"""Reads COCO instance files and results lists."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import shapely
from shapely import MultiPolygon, affinity

from labeling.errors import FormatError
from labeling.formats.coco_index import CocoCategory, Image, Index, Reference, ResultsResolver
from labeling.formats.grouping import build_objects
from labeling.formats.labels import (
    ANY_SIZE,
    BACKGROUND_NAMES,
    Category,
    LabelledPhoto,
    Labels,
    NotAnObjectError,
    Side,
    build_box,
    build_instance,
    get_size,
    normalize_label,
    parse_number,
    parse_polygon,
    repair_instances,
)
from labeling.formats.rle import EmptyMaskError, decode_rle
from labeling.formats.text import JsonArray, Record, parse_json, read_bytes, to_posix_path
from labeling.progress import Progress, ignore_progress

# In memory a shape takes about 0.7 kB and a vertex 24 bytes, so each limit stands for about 1.2 GB.
MAX_FILE_ANNOTATIONS = 1_500_000
MAX_FILE_VERTICES = 50_000_000
_PROGRESS_INTERVAL = 200  # annotations


class _Annotation(Reference):
    id: Any = None
    segmentation: Any = None
    bbox: list[float] | None = None
    score: float | None = None
    attributes: Any = None  # CVAT's


class _Rle(Record):
    size: tuple[Side, Side]
    counts: str | list[int]


def read_coco(path: Path, index_from: Path | None = None) -> Labels:
    """Return the labels in the COCO file at `path`, with valid shapes. A box without a mask becomes a rectangle.

    A results list takes the names of its photos and classes from the COCO file `index_from`.
    """
    labels = _parse_file(path, index_from)
    for photo in labels.photos:
        photo.instances = repair_instances(photo, photo.size or ANY_SIZE, labels)
    return labels


def parse_coco(document: Any, source: str, progress: Progress = ignore_progress) -> Labels:
    """Return the labels in `document`, with unrepaired shapes. Error messages call the file `source`."""
    index = Index.from_json(document, source)
    annotations = document.get("annotations", JsonArray([]))
    if not isinstance(annotations, JsonArray):
        raise FormatError(f'{source}: "annotations" must be a list.')
    photos = {image.id: _build_photo(image, source) for image in index.images}
    categories = {category.id: category for category in index.categories}
    if len(photos) < len(index.images) or len(categories) < len(index.categories):
        raise FormatError(f"{source}: two images or two categories have the same id.")

    labels, unused_parent_ids = Labels(photos=list(photos.values())), index.find_parent_ids()
    by_name = {photo.name: photo for photo in labels.photos}
    reader = _AnnotationReader(source, categories, labels)
    for where, annotation in reader.iter_annotations(annotations, progress):
        with labels.record_errors(where):
            photo, name = photos.get(annotation.image_id), to_posix_path(annotation.file_name or "")  # type: ignore[arg-type]
            if name and (not photo or photo.name != name):
                photo = by_name.get(name, photo)
            if not photo:
                raise FormatError(f"The file lists no image with id {annotation.image_id}.")
            unused_parent_ids.discard(annotation.category_id)
            reader.add_annotation(annotation, photo)
    return reader.build_labels([each for each in index.categories if each.id not in unused_parent_ids])


def resolve_results(
    results: JsonArray,
    source: str,
    indexes: dict[str, Index],
    yolo_names: Sequence[dict[int, str]] = (),
    progress: Progress = ignore_progress,
) -> ResultsResolver:
    """Return a resolver for the image and category ids in `results`, given COCO `indexes` and `yolo_names`."""
    references: dict[Reference, None] = {}
    for _, value in _enumerate_annotations(results, source, progress):
        with suppress(FormatError):  # `parse_results` reports it
            references[Reference.from_json(value)] = None
    try:
        return ResultsResolver(list(references), indexes, yolo_names)
    except FormatError as error:
        raise FormatError(f"{source}: {error}") from error


def parse_results(
    results: JsonArray, source: str, resolver: ResultsResolver, progress: Progress = ignore_progress
) -> Labels:
    """Return the labels in `results`, with unrepaired shapes. A listed image without results has no objects."""
    photos = {image: _build_photo(image, source) for image in resolver.listed_images}
    labels, tiled_images = Labels(), set()
    reader = _AnnotationReader(source, resolver.categories, labels)
    for where, annotation in reader.iter_annotations(results, progress):
        with labels.record_errors(where):
            image = resolver.find_image(annotation)
            if image not in photos:
                photos[image] = _build_photo(image, source)
                if tiled := resolver.find_tiled_image(annotation):
                    photos[image].tile_of = tiled.sha256
                    tiled_images.add(tiled)
            # A model's low-score output includes masks and boxes that cover no pixel.
            if not annotation.segmentation and 0 in (annotation.bbox or [])[2:]:
                raise NotAnObjectError("The predicted box has no area.")
            try:
                reader.add_annotation(annotation, photos[image])
            except EmptyMaskError as error:
                raise NotAnObjectError("The predicted mask is empty.") from error
    labels.photos = [
        replace(photo, is_result=True)
        for image, photo in photos.items()
        if photo.instances or image not in tiled_images
    ]
    return reader.build_labels(list(resolver.categories.values()))


class _AnnotationReader:
    def __init__(self, source: str, categories: dict[int | str, CocoCategory], labels: Labels) -> None:
        self._source, self._categories, self._labels = source, categories, labels
        self._by_name = {normalize_label(category.name).casefold(): category for category in categories.values()}
        self._vertex_count = 0

    def iter_annotations(self, annotations: JsonArray, progress: Progress) -> Iterator[tuple[str, _Annotation]]:
        """Yield the position and the fields of each well-formed annotation."""
        for number, value in _enumerate_annotations(annotations, self._source, progress):
            if self._vertex_count > MAX_FILE_VERTICES:
                raise FormatError(f"{self._source}: its shapes have over {MAX_FILE_VERTICES:,} vertices. Split it.")
            where, annotation = f"{self._source}: annotation {number}", None
            with self._labels.record_errors(where):
                annotation = _Annotation.from_json(value)
            if annotation:
                yield where, annotation

    def add_annotation(self, annotation: _Annotation, photo: LabelledPhoto) -> None:
        category, geometry = self._find_category(annotation), _parse_geometry(annotation, photo)
        instance = build_instance(geometry, category.name, annotation.score, category.ignored)
        photo.instances.append(replace(instance, id=annotation.id))
        self._vertex_count += int(shapely.get_num_coordinates(geometry))
        self._labels.has_masks |= bool(annotation.segmentation) and annotation.segmentation != [[]]

    def build_labels(self, categories: list[CocoCategory]) -> Labels:
        labels = self._labels
        labels.categories = [
            Category(each.name.strip(), index, each.ignored, str(each.scientific_name or ""))
            for index, each in enumerate(categories)
        ]
        for photo in labels.photos:
            if any(instance.label in BACKGROUND_NAMES for instance in photo.instances):
                # ISAT's COCO files lose the drawing order, so the holes go last.
                ordered = sorted(photo.instances, key=lambda instance: instance.label in BACKGROUND_NAMES)
                shapes = [(None, instance) for instance in ordered]
                photo.instances = build_objects(shapes, labels, f"{self._source}: {photo.name}")
        return labels

    def _find_category(self, annotation: Reference) -> CocoCategory:
        if name := normalize_label(annotation.category_name or ""):
            return self._by_name.get(name.casefold()) or CocoCategory(id=0, name=name)
        if (category_id := annotation.category_id) is None:
            return CocoCategory(id=0, name="")
        if self._categories and category_id not in self._categories:
            raise FormatError(f"The file lists no category with id {category_id}.")
        return self._categories.get(category_id) or CocoCategory(id=category_id, name=f"category {category_id}")


def _parse_file(path: Path, index_from: Path | None) -> Labels:
    source = str(path)
    document = parse_json(read_bytes(path, source), source)
    if not isinstance(document, JsonArray):
        return parse_coco(document, source)
    indexes = {}
    if index_from:
        name = str(index_from)
        indexes[name] = Index.from_json(parse_json(read_bytes(index_from, name), name), name)
    return parse_results(document, source, resolve_results(document, source, indexes))


def _enumerate_annotations(annotations: JsonArray, source: str, progress: Progress) -> Iterator[tuple[int, Any]]:
    if len(annotations) > MAX_FILE_ANNOTATIONS:
        raise FormatError(f"{source}: it has over {MAX_FILE_ANNOTATIONS:,} annotations. Split it.")
    for index, value in enumerate(annotations):
        if index % _PROGRESS_INTERVAL == 0:
            progress(index / len(annotations), f"Reading {source}")
        yield index + 1, value


def _build_photo(image: Image, source: str) -> LabelledPhoto:
    size = get_size(image.width, image.height)
    return LabelledPhoto(to_posix_path(image.file_name), size, source=source, id=image.id, sha256=image.sha256)


def _parse_geometry(annotation: _Annotation, photo: LabelledPhoto) -> MultiPolygon:
    segmentation = annotation.segmentation
    if segmentation and isinstance(segmentation, dict):
        rle = _Rle.from_json(segmentation)
        size = rle.size[1], rle.size[0]
        if photo.size not in (None, size):
            raise FormatError(f"The mask is {size[0]}×{size[1]} pixels, which is not the size of its image.")
        shape = decode_rle(rle.counts, size)
        photo.size = size
        return shape
    if segmentation and not isinstance(segmentation, list):
        raise FormatError('"segmentation" is neither polygons nor a run-length mask.')
    if segmentation and not isinstance(segmentation[0], list):
        segmentation = [segmentation]
    # Tracing leaves parts of one or two points, which cover nothing.
    if rings := [ring for ring in segmentation or [] if not isinstance(ring, list) or len(ring) > 4]:
        return parse_polygon(*rings)
    if not annotation.bbox or len(annotation.bbox) != 4:
        raise FormatError("It has neither a polygon of at least 3 points, nor a mask, nor a box.")
    left, top, width, height = annotation.bbox
    box = build_box(left, top, left + width, top + height)
    # CVAT writes a rotated box as the upright one, and its clockwise angle about the centre.
    rotation = annotation.attributes.get("rotation") if isinstance(annotation.attributes, dict) else None
    return affinity.rotate(box, parse_number(rotation) % 360) if rotation else box
