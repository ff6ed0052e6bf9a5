"""Our way of running SAM 2.1, and the choice of device. A GPU's lack of memory is simulated."""

import numpy as np
import pytest
import torch
from transformers import Sam2Model

from labeling.demo import draw_belt
from labeling.errors import ModelError
from labeling.models import device, hub, sam2, tensors
from labeling.models.names import get_sam2_name
from labeling.models.sam2 import Prompt, load_sam2


def limit_batch_size(count, run, batch_at=0):
    def run_limited(*arguments):
        if len(arguments[batch_at]) > count:
            raise torch.OutOfMemoryError
        return run(*arguments)

    return run_limited


def test_a_batch_that_does_not_fit_is_halved_and_nothing_is_lost():
    double = limit_batch_size(3, lambda batch: [2 * number for number in batch])
    assert list(device.map_batches(range(21), double, 16)) == list(range(0, 42, 2))


def test_no_memory_for_one_item_says_what_to_do():
    with pytest.raises(ModelError, match=r"out of memory.*GRAINMARK_DEVICE=cpu"):
        list(device.map_batches(range(4), limit_batch_size(0, list), 4))


@pytest.mark.parametrize(("name", "value"), [("DEVICE", "tpu"), ("DEVICE", "cuda:99"), ("PRECISION", "int3")])
def test_a_wrong_device_or_precision_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"GRAINMARK_{name}", value)
    with pytest.raises(ModelError, match=f"GRAINMARK_{name} is '{value}'"):
        device.get_precision()


@pytest.mark.models
def test_masks_are_the_same_after_running_out_of_memory(monkeypatch):
    sam = load_sam2()
    pixels, drawn = draw_belt((800, 800))
    embedding = sam.encode(pixels[::4, ::4])
    prompts = [Prompt([np.divide(one.geometry.centroid.coords[0], 4)], [1]) for one in drawn]
    expected = sam.decode(embedding, prompts)
    monkeypatch.setattr(sam2, "_decode_all_masks", limit_batch_size(2, sam2._decode_all_masks, batch_at=1))
    assert len(prompts) > 4
    for before, after in zip(expected, sam.decode(embedding, prompts), strict=True):
        assert np.mean((before.logits > 0) == (after.logits > 0)) > 0.99


@pytest.mark.models
def test_our_encoder_and_decoder_agree_with_the_library(monkeypatch):
    monkeypatch.setenv("GRAINMARK_PRECISION", "fp32")
    pixels, drawn = draw_belt((1024, 1024))
    point = drawn[0].geometry.centroid.coords[0]
    sam, model = load_sam2(), hub.load_model(Sam2Model, get_sam2_name())
    ours = sam.decode(sam.encode(pixels), [Prompt([point], [1])])[0]
    with torch.inference_mode():
        theirs = model(tensors.to_batch(pixels), input_points=torch.tensor([[[point]]], device=model.device) - 0.5)
    assert np.allclose(ours.scores[1:], theirs.iou_scores[0, 0].cpu(), atol=0.01)
    assert np.allclose(ours.logits[1:], theirs.pred_masks[0, 0].cpu(), atol=0.05)
