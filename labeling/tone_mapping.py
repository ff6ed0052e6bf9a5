"""Maps samples of more than 8 bits to the full 16-bit range. Few files say which value stands for white."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyvips
from numpy.typing import NDArray
from pyvips.vimage import FORMAT_TO_TYPESTR

FULL_SCALE = 65_535
# White in the bit depths that cameras store, unshifted, in 16-bit samples: 8, 10, 12, 14 and 16.
WHITE_LEVELS = (255, 1023, 4095, 16_383, FULL_SCALE)
# These three are heuristic, and apply to floating-point, signed and 32-bit samples.
MIN_PEAK_FRACTION = 1 / 8  # of a conventional white level; a photo that peaks lower has a scale of its own
OUTLIER_FRACTION = 1e-4  # of the samples: a flat-field correction gives dead pixels extreme values
MAX_NOISE_FRACTION = 0.05  # of the peak: subtracting a dark frame leaves values this far below 0
_QUANTILE_SAMPLE_COUNT = 4_000_000
_STRIP_ROWS = 64


def scale_tones(
    image: pyvips.Image, probe: pyvips.Image, min_white_level: int = 0, no_data: float = np.nan
) -> pyvips.Image:
    """Return the colour bands `image` as 8-bit samples if they are, else as 16-bit samples that use the full range.

    `probe` is a second load of the same bands, since a sequential image can be read only once. Samples equal to
    `no_data` do not count towards the range.
    """
    if image.format == "uchar":
        return image
    if image.format == "ushort":
        black, white = 0.0, float(_find_white_level(probe, min_white_level))
        # With a colour profile, a peak within 14 bits is more likely a dark scan than a camera's unscaled output.
        is_dark_scan = white == WHITE_LEVELS[-2] and image.get_typeof("icc-profile-data") and not min_white_level
        if white == FULL_SCALE or is_dark_scan:
            return image
    else:
        black, white = _find_value_range(probe, no_data)
        image = (image >= black).ifthenelse(image, black)  # also replaces NaN
    return ((image - black) * (FULL_SCALE / (white - black)) + 0.5).cast("ushort")


def iter_strips(image: pyvips.Image) -> Iterator[NDArray[Any]]:
    """Yield the samples of `image` from top to bottom, as flat arrays."""
    region = pyvips.Region.new(image)
    for top in range(0, image.height, _STRIP_ROWS):
        data = region.fetch(0, top, image.width, min(_STRIP_ROWS, image.height - top))
        yield np.frombuffer(data, FORMAT_TO_TYPESTR[image.format])


def _find_white_level(image: pyvips.Image, min_white_level: int) -> int:
    """Return the lowest of `WHITE_LEVELS` that holds every sample."""
    peak, is_widened = min_white_level, not min_white_level
    for strip in iter_strips(image):
        peak = max(peak, int(strip.max()))
        if peak > WHITE_LEVELS[-2]:
            return FULL_SCALE
        is_widened = is_widened and not (strip % 257).any()  # 8-bit values times 257 are a dark 16-bit photo
    return FULL_SCALE if is_widened else next(level for level in WHITE_LEVELS if peak <= level)


def _find_value_range(image: pyvips.Image, no_data: float) -> tuple[float, float]:
    """Return the values for black and for white."""
    step = image.width * image.height * image.bands // _QUANTILE_SAMPLE_COUNT + 1
    values = np.concatenate([strip[::step].astype(np.float64) for strip in iter_strips(image)])
    values = values[np.isfinite(values) & (values != no_data)]
    if not values.any():
        return 0, 1
    low = float(np.quantile(values, OUTLIER_FRACTION, method="higher"))
    peak = float(np.quantile(values, 1 - OUTLIER_FRACTION, method="lower"))
    if peak <= low or peak < MIN_PEAK_FRACTION * values.max() <= MIN_PEAK_FRACTION:
        peak = float(values.max())  # a few small objects on a dark background are not outliers
    if low < -MAX_NOISE_FRACTION * peak:
        return low, peak if peak > low else low + 1
    return 0, next((level for level in (1, *WHITE_LEVELS) if MIN_PEAK_FRACTION * level < peak <= level), peak or 1)
