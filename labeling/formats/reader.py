"""Detects the format of each label file in a set, and reads it."""

import posixpath
from dataclasses import dataclass, field
from typing import Any

from labeling.errors import FormatError
from labeling.formats.coco import parse_coco, parse_results, resolve_results
from labeling.formats.coco_index import Index
from labeling.formats.cvat import parse_cvat
from labeling.formats.files import LabelFiles
from labeling.formats.isat import is_isat, parse_isat
from labeling.formats.label_studio import is_label_studio, parse_label_studio
from labeling.formats.labelme import parse_labelme
from labeling.formats.labels import BACKGROUND_NAMES, IGNORE_NAME, MANIFEST, Category, Labels, Skipped
from labeling.formats.names import get_stem, list_ancestors, normalize_name, parse_tile_name
from labeling.formats.quick_label import parse_quick_label
from labeling.formats.text import JsonArray, Record, parse_json, parse_xml
from labeling.formats.voc import parse_voc
from labeling.formats.yolo import read_class_files, read_yolo
from labeling.progress import Progress, ignore_progress

FORMAT_NAMES = "COCO, YOLO, CVAT, Pascal VOC, LabelMe, X-AnyLabeling, ISAT, quick-label or Label Studio"
_INDEX_REASON = "It belongs to the dataset that the results list was made for. Import it alone for its own shapes."


class _ExportedPhoto(Record):
    id: str
    sha256: str


class _Manifest(Record):
    photos: list[_ExportedPhoto] = []
    file_stems: dict[str, str]  # by photo id


@dataclass
class _Documents:
    """The JSON files whose meaning depends on the other files."""

    indexes: dict[str, Index] = field(default_factory=dict)  # of the COCO files, by file name
    results: dict[str, JsonArray] = field(default_factory=dict)  # by file name
    exported_hashes: dict[str, dict[str, str]] = field(default_factory=dict)  # by manifest directory, then by stem


def read_labels(files: LabelFiles, progress: Progress = ignore_progress) -> Labels:
    """Return the labels in `files`, with unrepaired shapes. Raise FormatError only if no file can be read."""
    labels, documents = Labels(), _Documents()
    class_files = read_class_files(files, labels)
    labels.extend(read_yolo(files, class_files, lambda _, message: progress(0, message)))
    for done, name in enumerate(files.names):

        def report_file_progress(fraction: float, message: str, done: int = done) -> None:
            progress((done + fraction) / len(files.names), message)

        if name.lower().endswith((".xml", ".json")):
            report_file_progress(0, f"Reading {name}")
            with labels.record_errors(name):
                is_xml = name.lower().endswith(".xml")
                labels.extend(
                    _read_xml(files, name) if is_xml else _read_json(files, name, documents, report_file_progress)
                )

    yolo_names = [each.names for each in class_files if each.names]
    _add_results(labels, documents, yolo_names, lambda _, message: progress(1, message))
    _add_exported_hashes(labels, documents.exported_hashes)
    _drop_reserved_categories(labels)
    if files.mask_names:
        where = f"{posixpath.dirname(files.mask_names[0])}/"
        labels.skipped.append(Skipped(where, "Mask images are not read. Export the masks as COCO.", is_fault=False))
    if not labels.photos:
        first = max(labels.skipped, key=lambda skipped: skipped.is_fault, default=None)
        raise FormatError(
            f"{first.where}: {first.reason}" if first else f"{files.source}: found no {FORMAT_NAMES} labels."
        )
    return labels


def _read_xml(files: LabelFiles, name: str) -> Labels:
    root = parse_xml(files.read(name), name)
    if root.tag == "annotations":
        return parse_cvat(root, name)
    if root.tag == "annotation" and len(root):
        return parse_voc(root, name)
    raise FormatError('This XML is neither "CVAT for images 1.1" nor Pascal VOC.')


def _read_json(files: LabelFiles, name: str, documents: _Documents, progress: Progress) -> Labels:
    document: Any = parse_json(files.read(name), name)
    if isinstance(document, JsonArray):
        if is_label_studio(document):
            return parse_label_studio(document, name, progress)
        documents.results[name] = document
        return Labels()
    keys = document.keys() if isinstance(document, dict) else set()
    if "shapes" in keys:
        return parse_labelme(document, name, files.read)
    if "obj_anns" in keys:
        return parse_quick_label(document, name)
    if keys and is_isat(document):
        return parse_isat(document, name)
    if "images" in keys or "annotations" in keys:
        documents.indexes[name] = Index.from_json(document, name)
        return parse_coco(document, name, progress)
    if "file_stems" in keys:
        manifest = _Manifest.from_json(document, name)
        hashes = {normalize_name(manifest.file_stems.get(photo.id, "")): photo.sha256 for photo in manifest.photos}
        documents.exported_hashes[posixpath.dirname(name)] = hashes
    # Label Studio's notes.json repeats the classes.txt beside it.
    elif posixpath.basename(name).lower() != MANIFEST and keys != {"categories", "info"}:
        raise FormatError("This JSON is not from COCO, LabelMe, X-AnyLabeling, ISAT, quick-label or Label Studio.")
    return Labels()


def _add_results(labels: Labels, documents: _Documents, yolo_names: list[dict[int, str]], progress: Progress) -> None:
    """Add the results lists to `labels`. An accompanying dataset supplies only names: its shapes are ground truth."""
    if not documents.results:
        return
    results, has_results = Labels(), False
    for name, annotations in documents.results.items():
        with labels.record_errors(name):
            first = annotations.peek()
            if len(annotations) and not (isinstance(first, dict) and first.keys() & {"image_id", "file_name"}):
                raise FormatError("This JSON list is neither COCO results nor Label Studio tasks.")
            has_results |= bool(first)
            resolver = resolve_results(annotations, name, documents.indexes, yolo_names, progress)
            results.extend(parse_results(annotations, name, resolver, progress))
    if has_results:
        truth = [photo for photo in labels.photos if photo.is_relative or photo.source in documents.indexes]
        sources = (posixpath.dirname(p.source) + "/*.txt" if p.is_relative else p.source for p in truth if p.instances)
        labels.skipped += [Skipped(each.lstrip("/"), _INDEX_REASON, is_fault=False) for each in dict.fromkeys(sources)]
        truth_ids = set(map(id, truth))
        labels.photos = [photo for photo in labels.photos if id(photo) not in truth_ids]
        labels.extend(results)


def _add_exported_hashes(labels: Labels, exported_hashes: dict[str, dict[str, str]]) -> None:
    """Set each photo's `sha256`, or each tile's `tile_of`, from the manifest of the export that it came from."""
    for photo in labels.photos if exported_hashes else []:
        directories = list_ancestors(photo.source)
        if photo.is_result and len(exported_hashes) == 1:
            directories += exported_hashes
        hashes = next((exported_hashes[each] for each in directories if each in exported_hashes), {})
        if sha256 := hashes.get(normalize_name(get_stem(photo.name))):
            photo.sha256 = photo.sha256 or sha256
        elif tile := parse_tile_name(photo.name):
            photo.tile_of = photo.tile_of or hashes.get(normalize_name(tile[0]))


def _drop_reserved_categories(labels: Labels) -> None:
    labels.categories = [each for each in labels.categories if each.name not in (*BACKGROUND_NAMES, IGNORE_NAME)]
    if any(instance.label == IGNORE_NAME for photo in labels.photos for instance in photo.instances):
        labels.categories.append(Category(IGNORE_NAME, len(labels.categories), ignored=True))
