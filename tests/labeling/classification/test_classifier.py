"""Learning from labelled photos, as `grainmark prelabel --examples` does."""

import numpy as np
import pytest
import shapely
from PIL import Image

from labeling.classification.classifier import build_classifier
from labeling.classification.crops import extract_upright_crop
from labeling.errors import LabelingError
from labeling.formats.coco import read_coco
from labeling.geometry import as_multipolygon
from labeling.instances import Instance
from labeling.photo import read_photo
from tests.backend.suggestions.belts import paint_belt, paint_seeds, plain_embedder  # noqa: F401
from tests.support.reference import compose_belt

TEACHER, BELT = paint_belt(1, wheat=6, weed=2, chaff=2), paint_belt(2, wheat=3, weed=1, chaff=1, stranger=1)


@pytest.fixture
def names_from(tmp_path, plain_embedder):  # noqa: F811
    Image.fromarray(TEACHER.pixels).save(tmp_path / "example.png", compress_level=1)

    def name(examples, **options):
        found = [Instance(shape) for shape in TEACHER.shapes]
        namer = build_classifier([(tmp_path / "example.png", examples)], find=lambda _: found, **options)
        return [
            (each.label, each.ignored)
            for each in namer.classify_instances(BELT.pixels, list(map(Instance, BELT.shapes)))
        ]

    return name


@pytest.mark.parametrize("drawn_as", [lambda shape: shape, shapely.envelope], ids=["outlines", "boxes"])
@pytest.mark.parametrize(("complete", "chaff"), [(False, (None, False)), (True, ("debris", True))])
def test_what_complete_examples_leave_out_is_debris_but_a_stranger_is_not(names_from, drawn_as, complete, chaff):
    labelled = zip(TEACHER.shapes[:8], TEACHER.kinds, strict=False)
    examples = [Instance(as_multipolygon(drawn_as(shape)), kind) for shape, kind in labelled]
    expected = [*[("wheat", False)] * 3, ("weed", False), chaff, (None, False)]
    assert names_from(examples, complete=complete) == expected


def test_examples_without_a_name_are_refused(names_from):
    with pytest.raises(LabelingError, match="no named object"):
        names_from([Instance(TEACHER.shapes[0])])


def test_a_crop_is_the_same_however_the_seed_fell():
    drop = shapely.Point(300, 300).buffer(20).union(shapely.Point(360, 300).buffer(2)).convex_hull
    turned = [as_multipolygon(shapely.affinity.rotate(drop, angle)) for angle in (0, 70, 200)]
    first, *others = (extract_upright_crop(paint_seeds([shape], ["wheat"]).pixels, shape)[1] for shape in turned)
    assert all((mask & first).sum() / (mask | first).sum() > 0.95 for mask in others)


@pytest.mark.models
def test_the_real_embedder_names_other_cut_outs_and_leaves_an_untaught_species_unnamed(shared):
    belts = [
        compose_belt("dense", "navy", 1, "--half", half, "--others", "60", "--size", "2000", "1500") for half in "ab"
    ]
    taught, scored = (read_coco(truth).photos[0].instances for _, truth in belts)
    namer = build_classifier([(belts[0][0], [each for each in taught if each.label != "red_seed"])], find=list)
    named = namer.classify_instances(read_photo(belts[1][0]), scored)
    expected = [None if each.label == "red_seed" else each.label for each in scored]
    assert np.mean([each.label == label for each, label in zip(named, expected, strict=True)]) >= 0.97
    assert all(each.label is None for each, label in zip(named, expected, strict=True) if label is None)
