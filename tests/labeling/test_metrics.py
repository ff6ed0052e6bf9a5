import contextlib
import io
import json
from dataclasses import astuple

import numpy as np
import pytest
import shapely
from click.testing import CliRunner
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from shapely import affinity

from backend.cli import main
from labeling.errors import FormatError
from labeling.formats.coco import read_coco
from labeling.formats.coco_writer import write_coco
from labeling.formats.labels import LabelledPhoto
from labeling.geometry import as_multipolygon, repair_geometry
from labeling.instances import Instance
from labeling.metrics import evaluate_files, pair_up, summarize

SIZE = 900, 700


def make_square(left, top=0, side=10, label="wheat", score=None, ignored=False):
    return Instance(as_multipolygon(shapely.box(left, top, left + side, top + side)), label, score, ignored)


def compute_report(truth, predicted):
    return summarize([pair_up(truth, predicted, SIZE)])


def write_photos(path, photos, **options):
    write_coco(
        path, [LabelledPhoto(name, SIZE, objects) for name, objects in photos.items()], ["wheat", "weed"], **options
    )
    # The writer may redraw a small outline along its pixels. Written again, its box and area are of that outline.
    write_coco(path, read_coco(path).photos, ["wheat", "weed"], **options)
    return path


def generate_photo(rng, count):
    """Ovals that may overlap, and predictions that are shifted, misnamed, doubled or missing, with tied scores."""
    truth, predicted = [], []
    for _ in range(count):
        oval = affinity.scale(shapely.Point(rng.uniform(50, 650, 2)).buffer(1, quad_segs=4), *rng.uniform(12, 40, 2))
        label = str(rng.choice(["wheat", "weed"], p=[0.8, 0.2]))
        truth.append(Instance(repair_geometry(oval, SIZE), label))
        for _ in range(rng.choice(3, p=[0.1, 0.75, 0.15])):
            moved = affinity.translate(oval, *rng.normal(0, rng.choice([0.1, 1, 6]), 2))
            predicted.append(
                Instance(repair_geometry(moved, SIZE), label if rng.random() < 0.9 else "weed", round(rng.random(), 1))
            )
    return truth, predicted


def compute_pycocotools_ap(truth_path, predicted_path, kind, by_class):
    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(COCO(truth_path), COCO(predicted_path), kind)
        params = evaluation.params
        params.maxDets, params.areaRng, params.useCats = [10_000], params.areaRng[:1], int(by_class)
        params.iouThrs = np.append(params.iouThrs, 0.98)
        evaluation.evaluate()
        evaluation.accumulate()
    precision = evaluation.eval["precision"].mean(axis=(1, 2, 3, 4))
    return precision[0], precision[:10].mean(), precision[10]


@pytest.mark.parametrize("seed", range(2))
def test_average_precision_is_pycocotools_own_with_no_cap_of_100(tmp_path, seed):
    rng = np.random.default_rng(seed)
    photos = {name: generate_photo(rng, count) for name, count in [("a.jpg", 150), ("b.jpg", 20), ("c.jpg", 0)]}
    truth = write_photos(tmp_path / "truth.json", {name: both[0] for name, both in photos.items()}, rle=False)
    predicted = write_photos(tmp_path / "predicted.json", {name: both[1] for name, both in photos.items()})
    report = evaluate_files(truth, predicted)
    for ours, kind in [(report.mean_mask_ap, "segm"), (report.mean_box_ap, "bbox")]:
        assert (ours.at_50, ours.at_50_95, ours.at_98) == pytest.approx(
            compute_pycocotools_ap(truth, predicted, kind, True), abs=1e-9
        )
    # Without classes, pycocotools breaks ties between scores by class.
    assert report.overall.mask_ap.at_50_95 == pytest.approx(
        compute_pycocotools_ap(truth, predicted, "segm", False)[1], abs=0.02
    )
    assert 0 < report.mean_mask_ap.at_98 < report.mean_mask_ap.at_50 < 1


@pytest.mark.parametrize("kind", ["segm", "bbox"])
def test_ap_by_size_and_recall_at_10_are_pycocotools_own(tmp_path, kind):
    rng = np.random.default_rng(5)
    photos = {name: generate_photo(rng, count) for name, count in [("a.jpg", 60), ("b.jpg", 8)]}
    photos["c.jpg"] = [make_square(0, side=120), make_square(300, side=90)], [make_square(0, side=90, score=0.55)]
    truth = write_photos(tmp_path / "truth.json", {name: both[0] for name, both in photos.items()}, rle=False)
    predicted = write_photos(tmp_path / "predicted.json", {name: both[1] for name, both in photos.items()})
    with contextlib.redirect_stdout(io.StringIO()):
        stock = COCOeval(COCO(truth), COCO(predicted), kind)
        stock.evaluate()
        stock.accumulate()
        stock.summarize()
    report = evaluate_files(truth, predicted)
    ours = report.mean_mask_ap if kind == "segm" else report.mean_box_ap
    assert (ours.small, ours.medium, ours.large, ours.recall_at_10) == pytest.approx(stock.stats[[3, 4, 5, 7]])


def test_pixel_measures_worked_by_hand_count_overlapping_objects_once():
    pixels = compute_report(
        [make_square(0), make_square(100)], [make_square(0), make_square(2), make_square(300)]
    ).pixels
    # 100 pixels are right, 100 missed, and 120 false.
    assert (pixels.dice, pixels.iou) == pytest.approx((200 / 420, 100 / 320))
    assert (pixels.false_positive_rate, pixels.ece) == pytest.approx((120 / (900 * 700 - 200), 220 / (900 * 700)))


@pytest.mark.parametrize(
    ("truth", "predicted", "structure", "weighted_f"),
    [
        (
            [make_square(200, 230, 80), make_square(600, 0, 50)],
            [make_square(206, 227, 80), make_square(0, 0, 30)],
            0.825504,
            0.670234,
        ),
        ([make_square(0, 0, 600)], [make_square(0, 0, 700)], 0.668795, 0.740851),
    ],
)
def test_structure_and_weighted_f_are_what_pysodmetrics_gave(truth, predicted, structure, weighted_f):
    pixels = compute_report(truth, predicted).pixels
    assert (pixels.structure, pixels.weighted_f) == pytest.approx((structure, weighted_f), abs=1e-4)


def test_an_empty_photo_left_empty_is_perfect_and_a_missed_one_scores_zero():
    assert astuple(compute_report([], []).pixels) == (1, 1, 0, 0, 1, 1)
    assert (
        compute_report([make_square(0)], []).pixels.weighted_f == compute_report([], [make_square(0)]).pixels.dice == 0
    )


def test_calibration_error_compares_scores_with_the_share_that_match():
    predicted = [
        make_square(0, score=0.95),
        make_square(100, score=0.95),
        make_square(200, score=0.25),
        make_square(300, score=0.25),
    ]
    ece = compute_report([make_square(0), make_square(200)], predicted).overall.ece
    assert ece == pytest.approx((abs(0.95 - 0.5) + abs(0.25 - 0.5)) / 2)


def test_count_r2_is_that_of_the_fitted_line_and_is_plotted(tmp_path):
    def row(counts):
        return {f"{n}.jpg": [make_square(20 * i) for i in range(count)] for n, count in enumerate(counts)}

    files = [
        str(write_photos(tmp_path / name, row(counts)))
        for name, counts in [("a.json", [1, 2, 3]), ("b.json", [1, 3, 2])]
    ]
    result = CliRunner().invoke(main, ["evaluate", *files, "--json", "--plot", str(tmp_path / "counts.svg")])
    assert json.loads(result.stdout)["overall"]["count_fit"] == pytest.approx(
        {"r2": 0.25, "slope": 0.5, "intercept": 1}
    )
    assert "R² = 0.250" in (tmp_path / "counts.svg").read_text()
    assert "Weighted F" in CliRunner().invoke(main, ["evaluate", *files]).stdout
    assert "ends in .png" in CliRunner().invoke(main, ["evaluate", *files, "--plot", files[0]]).stderr
    assert compute_report([make_square(0)], [make_square(0)]).overall.count_fit is None


def test_the_measures_of_a_case_worked_by_hand():
    truth = [make_square(0), make_square(100), make_square(200), make_square(300)]
    overall = compute_report(truth, [make_square(0), make_square(102), make_square(500)]).overall
    assert (overall.precision, overall.recall, overall.count_error) == (2 / 3, 1 / 2, 1)
    assert overall.iou == pytest.approx((1 + 8 / 12) / 2)
    assert overall.dice == pytest.approx((1 + 0.8) / 2)
    assert overall.fixes_per_100 == 100  # two missed, one spurious and one rough, for four objects


def test_unnamed_predictions_count_overall_and_as_found_but_not_for_the_class():
    report = compute_report(
        [make_square(0), make_square(100, label="weed")], [make_square(0, label=None), make_square(100, label=None)]
    )
    assert report.overall.f1 == 1
    assert (report.classes["weed"].found, report.classes["weed"].recall) == (1, 0)


def test_debris_counts_neither_for_nor_against():
    truth = [
        make_square(0),
        make_square(100, label="straw", ignored=True),
        make_square(200, label="straw", ignored=True),
    ]
    overall = compute_report(truth, [make_square(100), make_square(0), make_square(300, ignored=True)]).overall
    assert (overall.true, overall.predicted, overall.f1) == (1, 1, 1)


def test_a_hole_is_not_part_of_the_mask():
    ring = Instance(as_multipolygon(shapely.box(0, 0, 10, 10).difference(shapely.box(2, 2, 7, 7))))
    assert compute_report([ring], [make_square(0)]).overall.iou == 0.75


def test_nothing_predicted_and_nothing_to_find_divide_by_no_zero():
    assert compute_report([make_square(0)], []).overall.mask_ap.at_50 == 0
    assert compute_report([], [make_square(0)]).overall.recall is None


def test_truth_without_masks_is_matched_by_boxes(tmp_path):
    document = json.loads(write_photos(tmp_path / "truth.json", {"a.jpg": [make_square(0, side=40)]}).read_text())
    del document["annotations"][0]["segmentation"]
    (tmp_path / "truth.json").write_text(json.dumps(document))
    disc = Instance(repair_geometry(shapely.Point(20, 20).buffer(20), SIZE), "wheat")
    report = evaluate_files(tmp_path / "truth.json", write_photos(tmp_path / "predicted.json", {"a.jpg": [disc]}))
    assert (report.matched_by, report.overall.iou, report.overall.mask_ap) == ("box", 1, None)


def test_photos_pair_by_name_and_the_unpaired_are_reported(tmp_path):
    truth = write_photos(
        tmp_path / "truth.json", {"train/a.JPG": [make_square(0)], "b.jpg": [make_square(0)]}, rle=True
    )
    predicted = write_photos(tmp_path / "predicted.json", {"c.jpg": [make_square(0)], "a.jpg": [make_square(0)]})
    warnings = []
    overall = evaluate_files(truth, predicted, warn=warnings.append).overall
    assert (overall.precision, overall.recall) == (1, 0.5)
    assert "c.jpg" in warnings[0] and "b.jpg" in warnings[1]


def test_files_about_other_photos_are_refused(tmp_path):
    truth = write_photos(tmp_path / "truth.json", {"a.jpg": [make_square(0)]})
    with pytest.raises(FormatError, match="none of its photos"):
        evaluate_files(truth, write_photos(tmp_path / "other.json", {"b.jpg": [make_square(0)]}))
    write_coco(tmp_path / "small.json", [LabelledPhoto("a.jpg", (450, 350), [make_square(0)])])
    with pytest.raises(FormatError, match="450×350"):
        evaluate_files(truth, tmp_path / "small.json")


def test_a_results_list_takes_its_names_from_the_truth(tmp_path):
    truth = write_photos(tmp_path / "truth.json", {"a.jpg": [make_square(0)]})
    results = [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 10, 10], "score": 0.5}]
    (tmp_path / "results.json").write_text(json.dumps(results))
    assert evaluate_files(truth, tmp_path / "results.json").classes["wheat"].box_ap.at_98 == pytest.approx(1)
