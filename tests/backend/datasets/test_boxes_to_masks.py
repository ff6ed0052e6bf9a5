import numpy as np
import pytest
import shapely
from shapely import affinity

from backend.annotations.selectors.objects import get_active_objects
from backend.annotations.services.changes import repair_and_pack_geometry
from backend.jobs.models import Queue
from labeling.boxes_to_masks import outline_boxes
from labeling.formats.labels import is_box
from labeling.geometry import compute_iou, repair_geometry
from labeling.packing import unpack
from tests.backend.datasets.steps import build_coco, change_object, import_labels, undo_import
from tests.labeling.formats.shapes import to_full_mask
from tests.support.factories import create_client, make_photo, run_jobs
from tests.support.plugins import BlobSegmenter


def draw_seeds(size, ovals):
    """The pixels, and the outlines, of seeds at (x, y, length)."""
    shapes = [affinity.rotate(affinity.scale(shapely.Point(x, y).buffer(1), n / 2, n / 5), x + y) for x, y, n in ovals]
    shapes = [repair_geometry(shape, size) for shape in shapes]
    return np.where(to_full_mask(shapely.union_all(shapes), size)[..., None], (200, 160, 90), (14, 32, 105)).astype(
        np.uint8
    ), shapes


def test_every_box_lies_whole_on_the_sheet_that_the_segmenter_sees():
    random = np.random.default_rng(0)
    ovals = [(x, y, random.uniform(25, 95)) for x in range(0, 1500, 100) for y in range(0, 900, 100)]
    pixels, shapes = draw_seeds((1400, 810), ovals)
    outlines = outline_boxes(pixels, [shape.bounds for shape in shapes], BlobSegmenter())
    assert min(map(compute_iou, shapes, outlines, strict=True)) > 0.8
    assert outline_boxes(pixels, [(45, 45, 55, 55)], BlobSegmenter()) == [None]


@pytest.mark.models
def test_sam_turns_imported_boxes_into_masks_and_one_undo_takes_all_back(project, owner):
    pixels, shapes = draw_seeds((600, 400), [(100, 100, 110), (300, 120, 90), (450, 280, 120)])
    photo = make_photo(project, pixels=pixels)
    upload = import_labels(owner, project, build_coco(photo, *(("oat", shape.envelope) for shape in shapes)))
    change_object(
        owner,
        get_active_objects(photo).latest("left"),
        geometry=repair_and_pack_geometry(shapely.box(400, 200, 500, 340), photo),
    )
    assert create_client(owner).post(f"/api/imports/{upload['id']}/masks/").status_code == 202
    run_jobs(Queue.MODELS)

    *outlined, redrawn = get_active_objects(photo).order_by("left")
    assert min(compute_iou(unpack(row.geometry), shape) for row, shape in zip(outlined, shapes, strict=False)) > 0.93
    assert {(row.label_class.name, row.origin) for row in outlined} == {("oat", "import")}
    assert is_box(unpack(redrawn.geometry))
    undo_import(owner, project, upload)
    assert list(get_active_objects(photo)) == [redrawn]
