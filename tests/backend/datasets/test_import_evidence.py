"""Our own exports come back onto the photos that they were made from, and onto no namesake."""

import io

import numpy as np
import pytest
import shapely
from PIL import Image

from backend.accounts.models import SYSTEM
from backend.photos.services.storage import get_original_path
from backend.projects.services.projects import create_project
from tests.backend.datasets.steps import create_zip, describe_photo_objects, export_dataset, import_labels
from tests.labeling.formats.shapes import SIZE
from tests.support.factories import make_objects, make_photo, make_user

SEEDS = [shapely.Point(x, y).buffer(18) for x, y in [(30, 30), (100, 90), (150, 90), (210, 150)]]


@pytest.fixture
def admin(db):
    return make_user("admin", admin=True)


@pytest.fixture
def source_photo(project, wheat):
    pixels = np.random.default_rng(0).integers(0, 255, (18, 24, 3), np.uint8).repeat(10, 0).repeat(10, 1)
    photo = make_photo(project, "IMG_0001.jpg", SIZE, pixels=pixels, lot="A")
    make_objects(photo, SEEDS, wheat)
    return photo


@pytest.mark.parametrize(
    "options",
    [
        {"format": "coco"},
        {"format": "coco", "photos": False},
        {"format": "yolo-seg", "photos": False},
        {"format": "yolo-seg", "tile": 128},
    ],
    ids=str,
)
def test_export_of_another_lots_namesake_is_refused(admin, project, source_photo, options):
    other_project = create_project(user=SYSTEM, name="Other")
    namesake = make_photo(other_project, "IMG_0001.jpg", SIZE, lot="B")
    files = export_dataset(admin, project, all=True, **{"tile": "off", **options})
    skipped = import_labels(admin, other_project, create_zip(files), "export.zip")["report"]["skipped"]
    assert describe_photo_objects(namesake) == []
    assert skipped and all("SHA-256 differs" in each["reason"] for each in skipped)


@pytest.mark.parametrize("format", ["coco", "yolo-seg"])
def test_tiled_export_comes_back_with_each_object_once_and_whole(admin, project, source_photo, format):
    other_project = create_project(user=SYSTEM, name="Other")
    twin = make_photo(other_project, "renamed.jpg", content=get_original_path(source_photo).read_bytes())
    files = export_dataset(admin, project, all=True, format=format, tile=100, overlap=12)
    assert import_labels(admin, other_project, create_zip(files), "export.zip")["report"]["skipped"] == []
    assert [(name, box) for name, _, *box in describe_photo_objects(twin)] == [
        ("wheat", pytest.approx(seed.bounds, abs=1)) for seed in SEEDS
    ]


def test_yolo_export_fits_a_larger_copy_of_its_photo(admin, project, source_photo):
    other_project, file = create_project(user=SYSTEM, name="Other"), io.BytesIO()
    Image.open(get_original_path(source_photo)).resize((480, 360)).save(file, "JPEG")
    larger = make_photo(other_project, "IMG_0001.jpg", content=file.getvalue())
    files = export_dataset(admin, project, all=True, format="yolo-box", tile="off")
    import_labels(admin, other_project, create_zip(files), "export.zip")
    assert describe_photo_objects(larger)[0][2:] == pytest.approx([24, 24, 96, 96], abs=1)
