"""Distinguishes a damaged JPEG from a harmlessly malformed one. libjpeg only warns, and only about the first defect."""

import mmap
import re
from pathlib import Path

import pyvips

from labeling.errors import DamagedPhotoError, PhotoError

END_MARKER = b"\xff\xd9"
# Phones and industrial cameras write these, and no pixel data is lost.
HARMLESS_WARNING_PATTERN = re.compile(
    "extraneous bytes before marker|Invalid SOS parameters|unknown JFIF revision|Unknown Adobe color"
)
_SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)  # a marker, and the length of its segment
_START_OF_SCAN = b"\xda"
_START_OF_FRAME = b"\xc0\xc1\xc2\xc3\xc9\xca\xcb"


def choose_failure_level(path: Path) -> str:
    """Return the strictest libvips `choose_failure_level` level that the file at `path` can pass if it is complete."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        pixels_start = _find_scan_start(content)
        # A copy that is under way may have its full size already, filled with zeros, which decode without a warning.
        if content.find(END_MARKER, pixels_start) < 0:
            raise DamagedPhotoError
        headers = content[:pixels_start]
    try:
        pyvips.Image.jpegload_buffer(headers + END_MARKER, fail_on="warning", shrink=8, access="sequential")(0, 0)
    except pyvips.Error as error:
        if HARMLESS_WARNING_PATTERN.search(error.detail):
            return "truncated"
    return "warning"


def _find_scan_start(content: mmap.mmap) -> int:
    """Return the offset of the first image's compressed pixels. An EXIF thumbnail is skipped with its segment."""
    offset = 0
    while segment := _SEGMENT.search(content, offset):
        marker, length = segment.groups()
        offset = segment.start(2) + int.from_bytes(length)
        if marker == _START_OF_SCAN:
            return offset
        if marker in _START_OF_FRAME and (bit_depth := int.from_bytes(content[segment.end() : segment.end() + 1])) > 8:
            raise PhotoError(f"it is a {bit_depth}-bit JPEG, and only 8-bit JPEGs are read; save it as a TIFF or PNG")
    raise DamagedPhotoError
