"""COCO's run-length masks. Runs are column-major over the whole photo, but no full-size mask is allocated."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask
from shapely import MultiPolygon

from labeling.errors import FormatError
from labeling.formats.labels import Size
from labeling.geometry import MAX_VERTICES
from labeling.masks import compute_run_boundaries, trace_exact

MAX_BOX_MEGAPIXELS = 70
_DAMAGED = "The run-length mask is damaged."
_MAX_DIGITS = 7


class EmptyMaskError(FormatError):
    """A well-formed mask has no pixel set."""


def encode_rle(geometry: MultiPolygon, size: Size) -> tuple[dict[str, Any], int]:
    """Return the compressed mask of `geometry` in an image of `size`, and its area in pixels."""
    width, height = size
    edges = compute_run_boundaries(geometry, (0, 0, width, height))
    counts = np.diff(edges[edges < width * height], prepend=0, append=width * height)
    rle = coco_mask.frPyObjects({"counts": counts.tolist(), "size": [height, width]}, height, width)
    return {"size": [height, width], "counts": rle["counts"].decode("ascii")}, int(counts[1::2].sum())


def decode_rle(counts: str | list[int], size: Size) -> MultiPolygon:
    """Return the outline of the mask with compressed or plain `counts`, in an image of `size`."""
    if isinstance(counts, str) and len(counts) > MAX_VERTICES * _MAX_DIGITS:
        raise FormatError(_DAMAGED)
    runs = decompress_counts(counts) if isinstance(counts, str) else counts
    check_runs(runs, size)
    return trace_exact(*decode_cropped_mask(runs, size[1]))


def trace_row_runs(runs: list[int], width: int) -> MultiPolygon:
    """Trace runs that go along rows of `width`, as CVAT's and Label Studio's do."""
    transposed, (top, left) = decode_cropped_mask(runs, width)
    return trace_exact(transposed.T, (left, top))


def check_runs(runs: list[int], size: Size) -> None:
    if not runs or min(runs) < 0 or sum(runs) != size[0] * size[1]:
        raise FormatError(f"The run-length mask does not add up to {size[0]}×{size[1]} pixels.")


def decode_cropped_mask(runs: list[int], height: int) -> tuple[NDArray[np.bool_], tuple[int, int]]:
    """Return the mask cropped to its box, and the box's origin.

    `runs` go down columns of `height`, starting with 0s.
    """
    if len(runs) > MAX_VERTICES:
        raise FormatError(f"The mask has more than {MAX_VERTICES:,} runs.")
    spans = np.cumsum(runs)[: len(runs) // 2 * 2].reshape(-1, 2)
    spans = spans[spans[:, 0] < spans[:, 1]]
    if not len(spans):
        raise EmptyMaskError("The mask is empty.")
    columns, rows = np.divmod(spans - (0, 1), height)
    wraps = (columns[:, 0] != columns[:, 1]).any()
    left, top = int(columns.min()), 0 if wraps else int(rows.min())
    box_width, box_height = int(columns.max()) + 1 - left, height if wraps else int(rows.max()) + 1 - top
    if box_width * box_height > MAX_BOX_MEGAPIXELS * 1e6:
        raise FormatError(f"The mask spans more than {MAX_BOX_MEGAPIXELS} megapixels.")
    edges = ((columns - left) * box_height + rows - top + (0, 1)).ravel()
    lengths = np.diff(edges, prepend=0, append=box_width * box_height)
    mask = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(box_width, box_height)
    return np.ascontiguousarray(mask.T), (left, top)


def decompress_counts(text: str) -> list[int]:
    """Return the run lengths in `text`: five-bit digits, lowest first, and from the fourth on deltas to two runs
    before.
    """
    if not text or not text.isascii():
        raise FormatError(_DAMAGED)
    digits = np.frombuffer(text.encode(), np.uint8).astype(np.int64) - ord("0")
    ends = np.flatnonzero(digits < 32)
    lengths = np.diff(ends, prepend=-1)
    if digits.min() < 0 or digits.max() > 63 or digits[-1] >= 32 or lengths.max() > _MAX_DIGITS:
        raise FormatError(_DAMAGED)
    starts = ends - lengths + 1
    digit_index = np.arange(len(digits)) - np.repeat(starts, lengths)
    runs = np.add.reduceat((digits & 31) << 5 * digit_index, starts) - ((digits[ends] >> 4) << 5 * lengths)
    runs[1::2], runs[2::2] = np.cumsum(runs[1::2]), np.cumsum(runs[2::2])
    return runs.tolist()
