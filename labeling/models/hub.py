"""Loads models by Hugging Face name or from a local directory. A cached model needs no network."""

import io
import threading
from pathlib import Path
from typing import Any

from huggingface_hub import constants, hf_hub_download, snapshot_download, try_to_load_from_cache
from huggingface_hub.errors import HTTPError
from tqdm.auto import tqdm

from labeling.errors import ModelError
from labeling.progress import Progress, ignore_progress

WEIGHTS = "model.safetensors"
_FILES = ["*.json", "*.txt", WEIGHTS]
_MAX_TIMEOUT_SECONDS = 24 * 3600
_loading = threading.Lock()  # transformers changes global state while it loads
_loaded: dict[tuple[Any, ...], Any] = {}


def find_local_directory(name: str) -> Path | None:
    """Return the directory of the model `name` on this machine, or None."""
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    try:
        weights = try_to_load_from_cache(name, WEIGHTS)
    except ValueError:  # not the form of a hub name
        return None
    return Path(weights).parent if isinstance(weights, str) else None


def fetch_model(name: str, progress: Progress = ignore_progress) -> Path:
    """Return the directory of the model `name`, after downloading it if necessary."""
    if directory := find_local_directory(name):
        return directory
    if name.startswith(("/", ".", "~")):
        raise ModelError(f"The model folder {name} does not exist.")
    try:
        _download_model(name, progress)
    except (OSError, ValueError, HTTPError) as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise ModelError(
            f"Cannot download the model {name} from huggingface.co ({cause}). Check the name, the network and the "
            "free disk space. Without internet, run `grainmark models` on another machine and copy its Hugging Face "
            "cache (HF_HOME) here, or name a local folder that holds the model."
        ) from error
    if directory := find_local_directory(name):
        return directory
    raise ModelError(f"The model {name} has no {WEIGHTS}. Download it yourself and name its folder instead.")


def load_model(model_class: Any, name: str, progress: Progress = ignore_progress, *, half: bool = False) -> Any:
    """Return the transformers model `name` on the selected device, loaded once per process.

    Its weights are fp32, to be run under `device.enter_inference_mode()`. With `half` they have `device.get_dtype()`.
    """
    from labeling.models import device  # fetching alone should not pay for importing torch

    key = model_class, name, device.get_device(), device.get_dtype() if half else device.PRECISIONS["fp32"]
    if key not in _loaded:
        model, report = _load_pretrained(model_class, name, progress, dtype=key[3], output_loading_info=True)
        if report["missing_keys"]:
            raise ModelError(f"{name} does not hold the weights of a {model_class.__name__}.")
        _loaded[key] = model.to(key[2]).eval().requires_grad_(False)
    return _loaded[key]


def load_processor(processor_class: Any, name: str, progress: Progress = ignore_progress) -> Any:
    """Return the transformers processor or tokenizer `name`, loaded once per process."""
    if (processor_class, name) not in _loaded:
        _loaded[processor_class, name] = _load_pretrained(processor_class, name, progress)
    return _loaded[processor_class, name]


def _load_pretrained(loader: Any, name: str, progress: Progress, **options: Any) -> Any:
    from transformers.utils import logging

    directory = fetch_model(name, progress)
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with _loading:
            return loader.from_pretrained(directory, local_files_only=True, **options)
    except Exception as error:  # each file format has errors of its own
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"Cannot load the model {name} ({cause}). Check that {directory} holds this kind of model in the "
            "transformers format. If a download is damaged, delete it and run `grainmark models`."
        ) from error


def _download_model(name: str, progress: Progress) -> None:
    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.update(file=io.StringIO(), disable=False, mininterval=0.25)
            super().__init__(*arguments, **options)

        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            if self.total and self.total > 1e7 and not self.disable:
                progress(self.n / self.total, f"Downloading {name}: {self.n / 1e6:.0f} of {self.total / 1e6:.0f} MB")

    # Some mirrors advise a wait of decades, which overflows the HTTP client's timer.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _MAX_TIMEOUT_SECONDS)
    progress(0, f"Downloading {name}")
    files = snapshot_download(name, allow_patterns=_FILES, dry_run=True, tqdm_class=Bar)
    # The weights are downloaded last, so that their presence implies a complete download.
    for file in sorted(files, key=lambda file: file.filename == WEIGHTS):
        hf_hub_download(name, file.filename, tqdm_class=Bar)
