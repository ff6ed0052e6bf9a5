"""The Grounding DINO authors' .pth files, through their package `groundingdino-py`."""

import contextlib
import io
import warnings
from collections.abc import Callable
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor

from labeling.errors import ModelError
from labeling.models import hub
from labeling.models.tensors import load_weights, read_checkpoint
from labeling.progress import Progress, ignore_progress

# Maps an image and a caption to (queries, tokens) logits and (queries, 4) relative centres and sizes.
Network = Callable[[Tensor, str], tuple[Tensor, Tensor]]

TEXT_ENCODER = "google-bert/bert-base-uncased"
_CONFIG_BY_WIDTH = {96: "GroundingDINO_SwinT_OGC", 128: "GroundingDINO_SwinB_cfg"}
_INSTALL = "pip install addict matplotlib timm yapf && pip install --no-deps groundingdino-py==0.4.0"
_loaded: dict[str, Any] = {}


class _TextEncoder(torch.nn.Module):
    """Stands in for the package's BertModelWarper, which calls methods that transformers 5 no longer has."""

    def __init__(self, bert_model: Any) -> None:
        super().__init__()
        self.config = bert_model.config
        self.embeddings, self.encoder, self.pooler = bert_model.embeddings, bert_model.encoder, bert_model.pooler

    def forward(self, attention_mask: Tensor, **tokens: Tensor) -> dict[str, Tensor]:
        words = self.embeddings(**tokens)
        # The (batch, token, token) mask keeps each phrase to itself.
        bias = (~attention_mask[:, None]).to(words.dtype) * torch.finfo(words.dtype).min
        return {"last_hidden_state": self.encoder(words, attention_mask=bias)[0]}


def load_network(path: str, progress: Progress) -> Network:
    if path not in _loaded:
        weights = read_checkpoint(path)
        width = len(weights.get("backbone.0.patch_embed.proj.weight", ()))
        if width not in _CONFIG_BY_WIDTH:
            raise ModelError(f"{path} is not a Grounding DINO checkpoint with a Swin-T or Swin-B backbone.")
        _loaded[path] = load_weights(build_network(_CONFIG_BY_WIDTH[width], progress), weights, path)

    def run_network(image: Tensor, text: str) -> tuple[Tensor, Tensor]:
        with warnings.catch_warnings(action="ignore"):
            output = _loaded[path](image, captions=[text])
        return output["pred_logits"][0], output["pred_boxes"][0]

    return run_network


def build_network(config_name: str, progress: Progress = ignore_progress) -> Any:
    """Return the authors' network for `config_name`, without trained weights."""
    # The package prints as it builds, and warns of its own use of old functions.
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        try:
            upstream_module: Any = import_module("groundingdino.models.GroundingDINO.groundingdino")
        except ImportError as error:
            raise ModelError(f"Its .pth files need the package {error.name}; run `{_INSTALL}`.") from error
        upstream_module.BertModelWarper = _TextEncoder
        config = SimpleNamespace(**vars(import_module(f"groundingdino.config.{config_name}")))
        config.text_encoder_type = str(hub.fetch_model(TEXT_ENCODER, progress))
        config.use_checkpoint = config.use_transformer_ckpt = False  # these save memory in training only
        return upstream_module.build_groundingdino(config)
