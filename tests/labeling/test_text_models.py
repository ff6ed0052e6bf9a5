"""The real detectors and segmenters. Grounding DINO runs with random weights, in files that the tests write."""

import os
import re

import cv2
import numpy as np
import pytest
import shapely

from labeling.errors import ModelError
from labeling.formats.coco import read_coco
from labeling.geometry import compute_iou
from labeling.masks import trace_exact
from labeling.metrics import pair_up, summarize
from labeling.models import hub
from labeling.models.protocols import Hint
from labeling.models.registry import detectors, segmenters
from labeling.photo import read_photo
from labeling.recipes import prelabel
from tests.support.plugins import colour_plugins  # noqa: F401
from tests.support.reference import ABSENT, SHARED

pytestmark = pytest.mark.models

# From transformers' names for SAM's weights to the authors'.
RENAMES = [
    (r"^vision_encoder\.layers", "image_encoder.blocks"),
    (r"^vision_encoder", "image_encoder"),
    (r"patch_embed\.projection", "patch_embed.proj"),
    (r"neck\.conv(\d)", lambda match: f"neck.{2 * int(match[1]) - 2}"),
    (r"neck\.layer_norm(\d)", lambda match: f"neck.{2 * int(match[1]) - 1}"),
    (r"mask_embed\.conv(\d)", lambda match: f"mask_downscaling.{3 * int(match[1]) - 3}"),
    (r"mask_embed\.layer_norm(\d)", lambda match: f"mask_downscaling.{3 * int(match[1]) - 2}"),
    (r"upscale_conv(\d)", lambda match: f"output_upscaling.{3 * int(match[1]) - 3}"),
    (r"upscale_layer_norm", "output_upscaling.1"),
    (r"layer_norm", "norm"),
    (r"shared_embedding\.positional_embedding", "pe_layer.positional_encoding_gaussian_matrix"),
    (r"\.point_embed\.", ".point_embeddings."),
    (r"(mlps\.\d|head)\.layers\.0", r"\1.layers.1"),
    (r"proj_in", "layers.0"),
    (r"proj_out", "layers.2"),
]


class RunsCode:
    def __init__(self, folder):
        self.folder = str(folder)

    def __reduce__(self):
        return os.mkdir, (self.folder,)


@pytest.fixture(scope="module")
def ovals():
    """Two touching ovals, and one that runs off a picture which is not square."""
    pixels = np.random.default_rng(0).normal((20, 40, 120), 3, (900, 1400, 3)).astype(np.uint8)
    shapes = []
    for centre, colour in [((300, 300), (215, 175, 100)), ((300, 398), (170, 110, 60)), ((1350, 860), (215, 175, 100))]:
        mask = cv2.ellipse(np.zeros(pixels.shape[:2], np.uint8), centre, (90, 48), 0, 0, 360, 1, -1) > 0
        pixels[mask] = colour
        shapes.append(trace_exact(mask))
    return pixels, shapes


def assert_outlines(segmenter, ovals):
    pixels, shapes = ovals
    hints = [*(Hint(box=shape.bounds) for shape in shapes), Hint(points=[(300, 300)], labels=[1])]
    for shape, found in zip([*shapes, shapes[0]], segmenter.segment(pixels, hints), strict=True):
        assert compute_iou(found.geometry, shape) > 0.93


def assert_detects(detector, pixels):
    first, second = detector.detect(pixels, ["Wheat", "St. John's wort"])
    assert first.boxes_xyxy.shape == (len(first.scores), 4) and len(first.scores) > 0
    assert np.isfinite(first.boxes_xyxy).all() and ((first.scores >= 0) & (first.scores <= 1)).all()
    centres = (first.boxes_xyxy[:, :2] + first.boxes_xyxy[:, 2:]) / 2
    assert (centres <= np.add(pixels.shape[1::-1], 0.01)).all() and centres[:, 0].max() > pixels.shape[0]
    assert not np.array_equal(first.scores, second.scores)


@pytest.mark.parametrize("name", ["sam2", "sam"])
def test_a_segmenter_from_the_hub_outlines_boxes_and_points(name, ovals):
    assert_outlines(segmenters.load(name), ovals)


def test_sam_outlines_from_a_checkpoint_in_its_authors_format(tmp_path, ovals):
    import torch
    from transformers import SamModel

    weights = hub.load_model(SamModel, segmenters.get_default_model("sam")).state_dict()
    for pattern, replacement in RENAMES:
        weights = {re.sub(pattern, replacement, name): value for name, value in weights.items()}
    torch.save(weights, tmp_path / "sam_vit_b.pth")
    assert_outlines(segmenters.load("sam", str(tmp_path / "sam_vit_b.pth")), ovals)
    (tmp_path / "sam_vit_b.pth").unlink()


@pytest.mark.skipif(not SHARED.is_dir(), reason=ABSENT)
def test_owl_vit_and_sam2_find_real_sorghum_seeds_with_no_size_given():
    truth = read_coco(SHARED / "data/sorghum/truth.coco.json").photos[0]
    region = shapely.box(2000, 1450, 3600, 2350)
    outside = [(0, 0, 1600, 60), (0, 840, 1600, 900), (0, 0, 60, 900), (1540, 0, 1600, 900)]
    pixels = read_photo(SHARED / "data/sorghum" / truth.name)[1450:2350, 2000:3600]
    found = prelabel(pixels, "text", prompts=["sorghum=a seed"], detector="owl-vit", ignore=outside, smallest_object=45)
    seeds = [
        type(seed)(shapely.transform(seed.geometry, lambda xy: xy - (2000, 1450)), "sorghum")
        for seed in truth.instances
        if region.buffer(-62).contains(seed.geometry.centroid)
    ]
    measures = summarize([pair_up(seeds, found, (1600, 900), masks=False)]).classes["sorghum"]
    assert measures.true > 15 and measures.recall > 0.9 and measures.precision > 0.5


def test_grounding_dino_runs_from_a_folder(tmp_path, ovals, colour_plugins):  # noqa: F811
    import torch
    from transformers import BertConfig, BertTokenizer, GroundingDinoConfig, GroundingDinoForObjectDetection, SwinConfig

    torch.manual_seed(0)
    swin = SwinConfig(embed_dim=8, depths=[1] * 4, num_heads=[1] * 4, out_indices=[2, 3, 4])
    bert = BertConfig(hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=32)
    sizes = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 2, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
    config = GroundingDinoConfig(backbone_config=swin, text_config=bert, num_queries=40, **sizes)
    model = GroundingDinoForObjectDetection(config)
    torch.nn.init.constant_(model.model.decoder.layer_norm.weight, 0.05)  # random logits would all round to 0 or 1
    model.save_pretrained(tmp_path)
    BertTokenizer.from_pretrained("google-bert/bert-base-uncased").save_pretrained(tmp_path)
    assert_detects(detectors.load("grounding-dino", str(tmp_path)), ovals[0])
    # SAM would doubt every outline in a random box.
    settings = {"detector_model": str(tmp_path), "segmenter": "blob", "tiling": "whole", "threshold": 0.01}
    assert {found.label for found in prelabel(ovals[0], "text", prompts=["wheat"], **settings)} == {"wheat"}


def test_grounding_dino_runs_from_a_checkpoint_in_its_authors_format(tmp_path, ovals):
    pytest.importorskip("groundingdino", reason="needs `pip install --no-deps groundingdino-py==0.4.0`")
    import torch

    from labeling.models.grounding_dino_checkpoint import build_network

    torch.manual_seed(0)
    model = build_network("GroundingDINO_SwinT_OGC")
    torch.nn.init.constant_(model.transformer.decoder.norm.weight, 0.01)
    weights = {f"module.{name}": value for name, value in model.state_dict().items()}
    torch.save({"model": weights}, path := tmp_path / "groundingdino_swint_ogc.pth")
    assert_detects(detectors.load("grounding-dino", str(path)), ovals[0][250:400])
    path.unlink()


def test_a_caption_is_one_lower_case_phrase():
    from labeling.models.grounding_dino import format_caption

    assert format_caption(" St. John's Wort? ") == "st john's wort."


@pytest.mark.parametrize(("registry", "name"), [(segmenters, "sam"), (detectors, "grounding-dino")])
def test_a_checkpoint_that_is_absent_foreign_or_would_run_code_is_refused(tmp_path, registry, name):
    import torch

    torch.save({"model": RunsCode(tmp_path / "ran")}, tmp_path / "code.pth")
    torch.save({"fc.weight": torch.zeros(3)}, tmp_path / "foreign.pth")
    for file, cause in [("absent.pth", "does not exist"), ("code.pth", "weights alone"), ("foreign.pth", "is not a")]:
        with pytest.raises(ModelError, match=f"{cause}.*You can also choose"):
            registry.load(name, str(tmp_path / file))
    assert not (tmp_path / "ran").exists()


def test_a_checkpoint_that_lacks_a_layer_is_refused(tmp_path):
    import torch

    torch.save({"image_encoder.patch_embed.proj.weight": torch.zeros(768, 3, 16, 16)}, tmp_path / "part.pth")
    with pytest.raises(ModelError, match="does not fit this model"):
        segmenters.load("sam", str(tmp_path / "part.pth"))
