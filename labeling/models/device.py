"""Selects the models' device and precision. GRAINMARK_DEVICE and GRAINMARK_PRECISION override the choice."""

import ctypes
import os
import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch

from labeling.errors import ModelError

PRECISIONS = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # glibc's malloc.h


def get_device() -> torch.device:
    name = os.environ.get("GRAINMARK_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, index = name.partition(":")
    if name == "cpu" or (kind == "cuda" and index in ["", *map(str, range(torch.cuda.device_count()))]):
        if kind == "cuda" and not torch.cuda.is_available():
            raise ModelError("GRAINMARK_DEVICE asks for CUDA, but PyTorch finds no GPU. Unset it to use the CPU.")
        return torch.device(name)
    raise ModelError(f"GRAINMARK_DEVICE is {name!r}; it must be cpu, cuda, or cuda:N for a GPU that exists.")


def get_precision() -> str:
    """Return the name of a half precision if the hardware supports it natively, else "fp32", which is then faster."""
    if name := os.environ.get("GRAINMARK_PRECISION"):
        if name not in PRECISIONS:
            raise ModelError(f"GRAINMARK_PRECISION is {name!r}; it must be one of {', '.join(PRECISIONS)}.")
        return name
    if get_device().type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return "bf16" if torch.cpu.get_capabilities().get("avx512_bf16") else "fp32"


def get_dtype() -> torch.dtype:
    return PRECISIONS[get_precision()]


def limit_heap_growth() -> None:
    """Make glibc return large blocks at once. Tensors of varying shapes otherwise fragment its heap by 400 MB."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 8 * 2**20)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 64 * 2**20)


@contextmanager
def enter_inference_mode() -> Iterator[None]:
    """Disable gradients in the block, and autocast an fp32 model to the selected precision."""
    with torch.inference_mode(), torch.autocast(get_device().type, get_dtype(), enabled=get_precision() != "fp32"):
        yield


def map_batches[Item, Result](
    items: Sequence[Item], run: Callable[[Sequence[Item]], Sequence[Result]], size: int
) -> Iterator[Result]:
    """Yield the results of `run` on `size` of `items` at a time, in order.

    `size` halves when the GPU runs out of memory.
    """
    done = 0
    while done < len(items):
        batch = items[done : done + size]
        try:
            results = run(batch)
        except torch.OutOfMemoryError as error:
            if len(batch) == 1:
                advice = "Close other programs that use it, or set GRAINMARK_DEVICE=cpu."
                raise ModelError(f"The GPU is out of memory. {advice}") from error
            size = len(batch) // 2
            torch.cuda.empty_cache()
        else:
            done += len(batch)
            yield from results
