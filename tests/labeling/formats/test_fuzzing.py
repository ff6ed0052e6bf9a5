"""Whatever a file holds, a reader gives valid shapes or raises FormatError."""

import copy
import io
import json
import os
import tempfile
import zipfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from labeling.errors import FormatError
from labeling.formats.class_list import read_class_list
from labeling.formats.files import open_labels
from labeling.formats.labels import repair_instances
from labeling.formats.reader import read_labels
from tests.labeling.formats.test_readers import TRIANGLE, build_coco
from tests.labeling.formats.test_tool_formats import VOC, build_task

fuzzing = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 100)), deadline=None, derandomize=True, database=None
)

POINTS = [[1, 1], [9, 1], [9, 7]]
DOCUMENTS = [
    build_coco({"segmentation": [TRIANGLE], "score": 1}, {"bbox": [1, 1, 2, 2]}),
    build_coco(*({"segmentation": {"size": [10, 20], "counts": counts}} for counts in ([5, 5, 190], "55n5"))),
    [{"image_id": 1, "category_id": 1, "segmentation": {"size": [10, 20], "counts": [5, 5, 190]}}],
    {
        "imagePath": "a.jpg",
        "shapes": [
            {"label": "a", "points": POINTS, "shape_type": kind, "group_id": 1, "mask": "iVBORw0KGgo="}
            for kind in ("polygon", "rectangle", "circle", "mask", "ellipse")
        ],
    },
    {"obj_anns": [{"annotation": {"box": [1, 1, 9, 7], "category": "a", "mask": POINTS}}], "file_name": "a.jpg"},
    {
        "info": {"description": "ISAT", "name": "a.jpg"},
        "objects": [{"category": name, "group": 1, "segmentation": POINTS} for name in ("a", "__background__")],
    },
    [build_task({"value": {"x": 1, "y": 1, "width": 9, "height": 9, "labels": ["a"]}}, {"value": {"rle": [0] * 9}})],
]
TEXTS = {
    "a.xml": '<annotations><image name="a" width="20" height="10"><box xtl="1" ytl="1" xbr="5" ybr="5" rotation="9" '
    'group_id="1"/><polygon points="1,1;9,1;9,7" group_id="1"/><ellipse cx="5" cy="5" rx="2" ry="1"/>'
    '<mask rle="1,4,1" left="2" top="1" width="3" height="2"/></image></annotations>',
    "b.xml": VOC,
    "a.txt": "0 0.5 0.5 0.2 0.2\n1 0 0 0.5 0 0.5 0.5 0.9",
    "data.yaml": "names: {0: a, 1: b}\nnc: 2",
    "a.csv": 'name,colour,ignored\n"a",#112233,1',
}
ODD = st.sampled_from([0, -1, 2**63, 1e308, -1e308, 1e-320, 10**6, "", "nan", "1e999", "²", "\0", '"', "[", "*a"])
VALUES = st.recursive(
    st.none() | st.booleans() | ODD | st.integers(-5, 300) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=8,
)


def read_everything(files):
    """Return the number of shapes that were read from each file, by file name."""
    shape_counts = Counter()
    with tempfile.TemporaryDirectory() as folder, suppress(FormatError):
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        with open_labels(Path(folder, "a.zip" if "a.zip" in files else "")) as opened:
            labels = read_labels(opened)
        for photo in labels.photos:
            for instance in repair_instances(photo, photo.size or (20, 10), labels):
                assert instance.geometry.is_valid and instance.geometry.area > 0
                shape_counts[photo.source] += 1
    return shape_counts


def iterate_paths(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from iterate_paths(value[key])


def mutate_document(document, replacements):
    document = copy.deepcopy(document)
    for at, value in replacements:
        spots = list(iterate_paths(document))
        parent, key = spots[at % len(spots)]
        parent[key] = copy.deepcopy(value)
    return document


def assert_mixed_outcomes(shape_counts):
    """Fail if all examples were rejected, or none: the fuzzer would then test one code path only."""
    assert min(shape_counts) == 0 < max(shape_counts)


def test_json_with_any_value_anywhere():
    def count_shapes(document):
        return read_everything({"a.json": json.dumps(document).encode()}).total()

    @fuzzing
    @given(st.sampled_from(DOCUMENTS), st.lists(st.tuples(st.integers(0, 999), ODD | VALUES), min_size=1, max_size=3))
    def read_mutated(document, replacements):
        shape_counts.append(count_shapes(mutate_document(document, replacements)))

    assert list(map(count_shapes, DOCUMENTS)) == [2, 2, 1, 1, 1, 1, 1]
    shape_counts = []
    read_mutated()
    assert_mixed_outcomes(shape_counts)


def test_text_with_anything_spliced_in():
    files, expected = {name: text.encode() for name, text in TEXTS.items()}, {"a.xml": 3, "b.xml": 3, "a.txt": 2}

    @fuzzing
    @given(st.sampled_from(list(TEXTS)), st.data())
    def read_mutated(name, data):
        text = TEXTS[name]
        for _ in range(data.draw(st.integers(1, 2))):
            digit_indexes = [index for index, character in enumerate(text) if character.isdigit()]
            index = data.draw(st.sampled_from(digit_indexes) | st.integers(0, 40))
            text = text[:index] + str(data.draw(ODD | st.text(max_size=4))) + text[index + 1 :]
        actual = read_everything(files | {name: text.encode()})
        if name in expected:
            shape_counts.append(actual[name])
            assert all(actual[other] == expected[other] for other in expected if other != name)
        with suppress(FormatError):
            assert all(row.name for row in read_class_list(text.encode(), name).rows)

    assert read_everything(files) == expected
    assert [row.name for row in read_class_list(files["a.csv"], "a.csv").rows] == ["a"]
    shape_counts = []
    read_mutated()
    assert_mixed_outcomes(shape_counts)


def test_a_zip_with_any_bytes_changed():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in {"a.txt": TEXTS["a.txt"], "a.png": "x"}.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)

    @fuzzing
    @given(st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 255)), min_size=1, max_size=4))
    def read_mutated(changes):
        data = bytearray(buffer.getvalue())
        for index, byte in changes:
            data[index % len(data)] = byte
        shape_counts.append(read_everything({"a.zip": data}).total())

    assert read_everything({"a.zip": buffer.getvalue()}) == {"a.txt": 2}
    shape_counts = []
    read_mutated()
    assert_mixed_outcomes(shape_counts)
