"""Reads YOLO boxes and segments, in the layouts of Ultralytics, Roboflow, Darknet, Label Studio and makesense.ai."""

import posixpath
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

import yaml

from labeling.errors import FormatError
from labeling.formats.files import CLASS_FILES, LabelFiles
from labeling.formats.grouping import build_objects
from labeling.formats.labels import (
    IGNORE_NAME,
    Category,
    LabelledPhoto,
    Labels,
    build_box,
    build_instance,
    normalize_label,
    parse_number,
    parse_polygon,
)
from labeling.formats.names import get_directories, has_image_suffix, list_ancestors
from labeling.formats.text import decode_text
from labeling.instances import Instance
from labeling.progress import Progress, ignore_progress

MAX_YAML_BYTES = 2**20
_COORDINATE_TOLERANCE = 0.25  # how far a coordinate may lie outside 0 to 1
_NOMINAL_SIDE = 2**16  # pixels; relative coordinates are scaled by it for operations that snap to the pixel grid
_ROW = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*\d+(?:\.0*)?(?:[ \t]+[-+.\deE]+){4}", re.MULTILINE)
_DOCUMENT_NAME = re.compile(r"readme|licen[cs]|labelmap\.txt")
_EMPTY_DOCUMENT_NAME = re.compile(r"(readme|licen[cs]e)\.txt")


@dataclass(frozen=True)
class ClassFile:
    source: str
    names: dict[int, str] | None  # None if the file cannot be read
    has_keypoints: bool = False


def read_class_files(files: LabelFiles, labels: Labels) -> list[ClassFile]:
    """Return the files that map YOLO's class numbers to names, and add the names to `labels.categories`."""
    class_files = []
    for name in files.names:
        if any(map(PurePosixPath(name.lower()).match, CLASS_FILES)):
            classes: ClassFile | None = ClassFile(name, None)
            with labels.record_errors(name):
                data = files.read(name)
                # The labels of a photo that is named "labels.jpg" are no class list.
                is_label_file = name.lower().endswith(".txt") and (_ROW.search(data) or not data.strip())
                classes = None if is_label_file else _read_classes(data, name)
            if classes:
                class_files.append(classes)
                labels.categories += [
                    Category(label, number) for number, label in sorted((classes.names or {}).items())
                ]
    return class_files


def read_yolo(files: LabelFiles, class_files: list[ClassFile], progress: Progress = ignore_progress) -> Labels:
    labels = Labels()
    by_directory: dict[str, list[ClassFile]] = defaultdict(list)
    for class_file in class_files:
        by_directory[posixpath.dirname(class_file.source)].append(class_file)
    class_sources = {class_file.source for class_file in class_files}
    names = [name for name in files.names if name.lower().endswith(".txt") and name not in class_sources]
    has_tracks = any(_has_track_ids(files, name, progress) for name in names)

    for done, name in enumerate(names):
        progress(done / len(names), f"Reading {name}")
        with labels.record_errors(name):
            data = files.read(name)
            if _is_companion_file(name, data):
                continue
            classes = next((by_directory[each] for each in list_ancestors(name) if each in by_directory), [])
            if broken := [each.source for each in classes if each.names is None]:
                raise FormatError(f"Its class names are in {broken[0]}, which cannot be read.")
            image = files.find_image(name, name)
            size = files.read_image_size(image) if image else None
            rows, shapes = _split_rows(decode_text(data, name)), []
            is_tracked = has_tracks and all(tokens[-1].isdecimal() and int(tokens[-1][:9]) for _, tokens in rows)
            for number, tokens in rows:
                with labels.record_errors(f"{name}: line {number}"):
                    # After a box, "1" is the first track: no model outputs a score of exactly 1.
                    has_id = len(tokens) > 5 and (is_tracked or _ends_in_track_id(tokens) or tokens[5:] == ["1"])
                    shapes.append((None, _parse_row(tokens[:-1] if has_id else tokens, classes)))
            if shapes or not rows:
                instances = build_objects(shapes, labels, name, _NOMINAL_SIDE)
                labels.photos.append(LabelledPhoto(image or name, size, instances, is_relative=True, source=name))
    return labels


def _is_companion_file(name: str, data: bytes) -> bool:
    """Return whether a text file is a readme, a licence or a list of images. A photo's labels may have any name."""
    base_name = posixpath.basename(name).lower()
    if "imagesets" in get_directories(name):
        return True  # Pascal VOC's splits
    if not data.strip():
        return bool(_EMPTY_DOCUMENT_NAME.fullmatch(base_name)) or base_name.endswith("classes.txt")
    if _DOCUMENT_NAME.match(base_name):
        return not _ROW.search(data)
    return any(has_image_suffix(row.strip()) for row in decode_text(data, name).splitlines()[:3])


def _split_rows(text: str) -> list[tuple[int, list[str]]]:
    """Return the line number and the tokens of each row."""
    lines = enumerate(text.splitlines(), 1)
    return [(number, line.split()) for number, line in lines if line.strip() and not line.startswith("#")]


def _has_track_ids(files: LabelFiles, name: str, progress: Progress) -> bool:
    """Return whether a row of the file `name` ends in a track id. If so, a final "1" elsewhere is a track id too."""
    progress(0, f"Reading {name}")
    with suppress(FormatError):  # `read_yolo` reports it
        return any(_ends_in_track_id(tokens) for _, tokens in _split_rows(decode_text(files.read(name), name)))
    return False


def _ends_in_track_id(tokens: list[str]) -> bool:
    """Return whether the last token is an id from Ultralytics' tracker: unlike a coordinate or score, it is 2
    or more.
    """
    is_id = len(tokens) > 5 and tokens[-1].isdecimal() and tokens[-1].lstrip("0") not in ("", "1")
    return is_id and all(parse_number(token) <= 1 + _COORDINATE_TOLERANCE for token in tokens[1:-1])


def _find_class_name(number: int, class_files: list[ClassFile]) -> str:
    if not class_files:
        return f"class {number}"
    names = {each.source: each.names[number] for each in class_files if each.names and number in each.names}
    if not names:
        raise FormatError(f"{class_files[0].source} has no class {number}.")
    if len({normalize_label(name).casefold() for name in names.values()}) > 1:
        conflict = " but ".join(f'"{name}" in {source}' for source, name in names.items())
        raise FormatError(f"Class {number} is {conflict}. Remove the class list that is out of date.")
    return next(iter(names.values()))


def _parse_row(tokens: list[str], class_files: list[ClassFile]) -> Instance:
    number, *values = map(parse_number, tokens)
    if number < 0 or not number.is_integer():
        raise FormatError(f"The class must be a whole number from 0, not {number:g}.")
    name = _find_class_name(int(number), class_files)
    if any(each.has_keypoints for each in class_files):
        values = values[:4]
    if len(values) < 4:
        raise FormatError("A row needs a class, and then a box or at least 3 points.")
    score = values.pop() if len(values) % 2 else None
    if min(values) < -_COORDINATE_TOLERANCE or max(values) > 1 + _COORDINATE_TOLERANCE:
        raise FormatError("YOLO's coordinates run from 0 to 1, and these do not. Are they pixels?")
    if score is not None and not 0 <= score <= 1:
        raise FormatError(f"The last value, {score:g}, is neither a score from 0 to 1 nor a track id.")
    if len(values) == 4:
        x, y, width, height = values
        shape = build_box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    else:
        shape = parse_polygon(values)
    return build_instance(shape, name, score)


def _read_classes(data: bytes, name: str) -> ClassFile | None:
    text = decode_text(data, name)
    if not name.lower().endswith((".yaml", ".yml")):
        # LabelMe's labels.txt numbers its first line -1.
        lines = [line.strip() for line in text.splitlines()]
        return ClassFile(name, dict(enumerate(line for line in lines if line not in ("", IGNORE_NAME))))
    if len(data) > MAX_YAML_BYTES:
        raise FormatError(f"The file is past the limit of {MAX_YAML_BYTES >> 20} MB.")
    try:
        # This loader makes every value text, so classes called "no" or "007" keep their names.
        document = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        raise FormatError(f"Not valid YAML at line {mark.line + 1}." if mark else "Not valid YAML.") from error
    if not isinstance(document, dict) or "names" not in document:
        return None
    names = document["names"]
    if isinstance(names, list):
        names = {str(number): label for number, label in enumerate(names)}
    if not isinstance(names, dict) or not all(
        key.isdecimal() and len(key) < 9 and isinstance(label, str) for key, label in names.items()
    ):
        raise FormatError('"names" must be a list of names, or map numbers to names.')
    return ClassFile(name, {int(key): label.strip() for key, label in names.items()}, "kpt_shape" in document)
