"""Runs Ultralytics' validator on datasets, and has it write predictions.json into the directory `run` of each.

The network's output is replaced by the dataset's own labels, so that the right score is known.
"""

import sys
from pathlib import Path

import offline_yolo  # noqa: F401
import torch
from ultralytics import YOLO

for architecture, data in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
    model = YOLO(architecture)

    class PerfectValidator(model.task_map[model.task]["validator"]):
        def update_metrics(self, predictions, batch):
            truths = [self._prepare_batch(index, batch) for index in range(len(predictions))]
            for prediction, truth in zip(predictions, truths, strict=True):
                prediction.update({key: truth[key] for key in prediction.keys() & truth.keys()})
                prediction["conf"] = torch.full((len(truth["cls"]),), 0.9)
            super().update_metrics(predictions, batch)

    options = {"imgsz": 256, "mask_ratio": 1, "plots": False, "device": "cpu", "workers": 0, "save_json": True}
    model.val(PerfectValidator, data=data, split="train", project=Path(data).parent, name="run", **options)
