"""Trains one short epoch from scratch, offline, and prints what Ultralytics made of the dataset."""

import json
import sys

import offline_yolo  # noqa: F401
from ultralytics import YOLO

found = {}
for architecture, data in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
    model = YOLO(architecture)
    options = {"pretrained": False, "amp": False, "plots": False, "device": "cpu", "workers": 0}
    model.train(data=data, epochs=1, imgsz=64, batch=8, **options)
    loaders = {"train": model.trainer.train_loader, "val": model.trainer.test_loader}
    found[architecture] = {
        "names": list(model.trainer.data["names"].values()),
        "loss": sum(map(float, model.trainer.label_loss_items(model.trainer.tloss).values())),
        **{split: [len(each["cls"]) for each in loader.dataset.labels] for split, loader in loaders.items()},
    }
print(json.dumps(found))
