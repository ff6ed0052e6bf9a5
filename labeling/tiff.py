"""TIFF as cameras and scientific software write it. libvips streams the common kinds, and tifffile decodes the rest."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyvips
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG

from labeling.errors import DamagedPhotoError, PhotoError
from labeling.tone_mapping import FULL_SCALE, WHITE_LEVELS, iter_strips, scale_tones

MAX_DECODED_BYTES = 4 * 2**30  # for the kinds that are decoded in memory
MAX_THUMBNAIL_SIDE = 320  # pixels; EXIF and TIFF/EP thumbnails have 160 to 256
_MAX_INSPECTED_PAGES = 32
_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
_DIRECT = (*_GREY, PHOTOMETRIC.RGB, PHOTOMETRIC.SEPARATED)  # each sample is the intensity of one colour
_RAW = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
_CANON_RAW_TAG = 50_752  # CR2Slice
_LIBVIPS_COMPRESSIONS = {
    COMPRESSION[name]
    for name in ("NONE", "CCITTRLE", "CCITTFAX3", "CCITTFAX4", "LZW", "JPEG", "ADOBE_DEFLATE", "DEFLATE", "PACKBITS")
}
_OPAQUE_BY_FORMAT = {"uchar": 255, "ushort": FULL_SCALE, "float": 1, "double": 1}
_INTERPRETATIONS = {1: ("b-w", "grey16"), 3: ("srgb", "rgb16"), 4: ("cmyk", "cmyk")}  # for 8 and for 16 bits

# It logs each private tag that it cannot parse, and raises whatever matters.
logging.getLogger("tifffile").disabled = True


class TiffPhoto:
    """The first page of a TIFF. The constructor reads only the headers, and refuses what `decode` cannot read."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with _open_tiff(path) as tiff:
            page, *others = _list_pages(tiff)
            _validate_pages(page, others)
            self._page, self._profile = page, page.iccprofile
            self.size = int(page.imagewidth), int(page.imagelength)
            self.orientation = int(page.tags.valueof("Orientation", 1))
            self.has_more_pages = page.imagedepth > 1 or not all(each.is_reduced or each.is_mask for each in others)
            self._min_white_level = _get_declared_white_level(page)
            self._is_streamed = _is_streamable(page)
            self._colour_count = _count_colour_bands(page)
            if not self._is_streamed:
                _validate_decodable(page)

    def decode(self, access: str) -> pyvips.Image:
        """Return the colour bands, with 8 or 16 bits, and after them the alpha band if there is one."""
        bands = self._load_bands(access)
        if self._page.photometric not in _DIRECT:
            return bands
        count = self._colour_count
        no_data = self._page.nodata if "GDAL_NODATA" in self._page.tags else math.nan
        image = scale_tones(bands[:count], self._load_bands("sequential")[:count], self._min_white_level, no_data)
        white = _OPAQUE_BY_FORMAT[image.format]
        if self._page.photometric == PHOTOMETRIC.MINISWHITE and not self._is_streamed:
            image = image.invert()
        if self.alpha_index is not None:
            opacity = bands[self.alpha_index] / _OPAQUE_BY_FORMAT[bands.format]
            is_premultiplied = EXTRASAMPLE.ASSOCALPHA in self._page.extrasamples and not self._is_streamed
            colour = image / opacity if is_premultiplied else image
            image = colour.bandjoin(opacity * white + 0.5).cast(image.format)
        return image.copy(interpretation=_INTERPRETATIONS[count][white == FULL_SCALE])

    @cached_property
    def alpha_index(self) -> int | None:
        """The band that holds transparency.

        Writers declare any fourth band as alpha by default, so the values must agree: an infrared band is mostly
        between transparent and opaque, which a mask is not.
        """
        kinds = self._page.extrasamples
        first = self._page.samplesperpixel - len(kinds)
        declared = [index for index, kind in enumerate(kinds, first) if kind and index >= self._colour_count]
        if not declared or (alpha := self._load_bands("sequential")[declared[0]]).format not in _OPAQUE_BY_FORMAT:
            return None
        opaque_count = visible_count = 0
        for strip in iter_strips(alpha):
            opaque_count += int(np.count_nonzero(strip == _OPAQUE_BY_FORMAT[alpha.format]))
            visible_count += int(np.count_nonzero(strip))
        return declared[0] if EXTRASAMPLE.ASSOCALPHA in kinds or 2 * opaque_count > visible_count else None

    def has_unread_bands(self) -> bool:
        """Return whether the page has bands other than colour and alpha.

        Decodes the file if it declares an alpha band.
        """
        extra_count = self._page.samplesperpixel - self._colour_count
        return bool(extra_count > 1 or (extra_count == 1 and self.alpha_index is None))

    def _load_bands(self, access: str) -> pyvips.Image:
        if not self._is_streamed:
            return self._decoded_image
        # Without `unlimited`, libtiff refuses a strip of more than a few megabytes, and cameras write one per photo.
        source = pyvips.Source.new_from_file(str(self._path))
        return pyvips.Image.tiffload_source(source, access=access, fail_on="error", unlimited=True)

    @cached_property
    def _decoded_image(self) -> pyvips.Image:
        with _open_tiff(self._path) as tiff:
            planes = _decode_planes(tiff.pages.first)
        first, *others = (pyvips.Image.new_from_array(plane) for plane in planes)
        image = (first.bandjoin(others) if others else first).copy(interpretation="srgb")
        if self._profile:
            image.set_type(pyvips.GValue.blob_type, "icc-profile-data", self._profile)
        return image


@contextmanager
def _open_tiff(path: Path) -> Iterator[tifffile.TiffFile]:
    with path.open("rb") as file:
        try:
            with tifffile.TiffFile(file) as tiff:
                yield tiff
        except PhotoError, MemoryError:
            raise
        except Exception as error:  # each codec has its own exception, and a bad header can cause any built-in one
            raise DamagedPhotoError from error


def _list_pages(tiff: tifffile.TiffFile) -> list[tifffile.TiffPage]:
    pages = [page.aspage() for page in islice(tiff.pages, _MAX_INSPECTED_PAGES)]
    return pages + [page.aspage() for page in islice(pages[0].pages or (), _MAX_INSPECTED_PAGES)]


def _validate_pages(first: tifffile.TiffPage, others: list[tifffile.TiffPage]) -> None:
    """Refuse a file whose first page is a preview, or is not made of pixels."""
    if first.is_dng or any(page.photometric in _RAW or _CANON_RAW_TAG in page.tags for page in (first, *others)):
        kind = "a DNG, which is a camera RAW file" if first.is_dng else "a camera RAW file"
        raise PhotoError(f"it is {kind}; develop it to a TIFF or JPEG first")
    width, height = first.imagewidth, first.imagelength
    if not width or not height:
        raise DamagedPhotoError
    if first.is_reduced or max(width, height) <= MAX_THUMBNAIL_SIDE:
        for page in others:
            if page.imagewidth >= 2 * width and page.imagelength >= 2 * height:
                raise PhotoError(
                    f"its first page is a {width}×{height} thumbnail; "
                    f"save the {page.imagewidth}×{page.imagelength} page as a file of its own"
                )


def _is_streamable(page: tifffile.TiffPage) -> bool:
    """Return whether the libvips build of pyvips-binary decodes `page` correctly."""
    if page.compression not in _LIBVIPS_COMPRESSIONS:
        return False
    if page.photometric not in _DIRECT:
        return True
    if page.is_tiled and page.planarconfig == PLANARCONFIG.SEPARATE and page.samplesperpixel > 1:
        return False
    # libvips inverts a white-is-zero page about 65,535, whatever its bit depth.
    bit_depths = (1, 2, 4, 8) if page.photometric == PHOTOMETRIC.MINISWHITE else (1, 2, 4, 8, 16)
    return page.sampleformat == tifffile.SAMPLEFORMAT.UINT and page.bitspersample in bit_depths


def _count_colour_bands(page: tifffile.TiffPage) -> int:
    band_count = page.samplesperpixel
    if page.photometric not in _GREY:
        colour_count = 4 if page.photometric == PHOTOMETRIC.SEPARATED else 3
        if band_count < colour_count and page.photometric in _DIRECT:
            raise PhotoError(f"its colour space needs {colour_count} bands, and it has {band_count}; save it as RGB")
        return min(band_count, colour_count)
    if band_count > 4:
        raise PhotoError(f"it has {band_count} bands and does not say which are red, green and blue; save it as RGB")
    return 3 if band_count >= 3 else 1  # GDAL declares RGB of more than 8 bits as grey with extra bands


def _get_declared_white_level(page: tifffile.TiffPage) -> int:
    """Return 0 if there is none. A MaxSampleValue of 65,535 is only the tag's default."""
    if isinstance(page.bitspersample, int) and 8 < page.bitspersample < 16:
        return int(2**page.bitspersample - 1)
    level = int(np.max(page.tags.valueof("MaxSampleValue", 0)))
    return level if level in WHITE_LEVELS[:-1] else 0


def _validate_decodable(page: tifffile.TiffPage) -> None:
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        name = getattr(page.compression, "name", page.compression)
        raise PhotoError(f"its TIFF compression ({name}) is not supported; save it with LZW or Deflate")
    if page.photometric not in (*_DIRECT, PHOTOMETRIC.PALETTE):
        name = getattr(page.photometric, "name", page.photometric)
        raise PhotoError(f"its colour space ({name}) is not supported with this compression; save it as RGB")
    if page.dtype is None or page.dtype.kind not in "buif":
        raise PhotoError("its samples are neither integers nor real numbers; save it with 8 or 16 bits")
    if max(page.nbytes, math.prod(page.chunks) * page.dtype.itemsize) > MAX_DECODED_BYTES:
        raise PhotoError(
            f"it decodes to more than {MAX_DECODED_BYTES >> 30} GB, the limit for this kind of TIFF; "
            "save it with 8 or 16 bits and LZW or Deflate"
        )


def _decode_planes(page: tifffile.TiffPage) -> NDArray[Any]:
    """Return samples of a type that libvips has, shaped (plane, height, width, band)."""
    if np.add(page.dataoffsets, page.databytecounts).max() > page.parent.filehandle.size:
        raise DamagedPhotoError
    planes = page.asarray(squeeze=False)[:, 0]
    if page.photometric == PHOTOMETRIC.PALETTE:
        return (np.asarray(page.colormap).T >> 8).astype(np.uint8)[planes[:1, ..., 0].astype(np.uint16)]
    if isinstance(page.bitspersample, int) and page.bitspersample < 8:
        return planes.astype(np.uint8) * np.uint8(255 // (2**page.bitspersample - 1))
    return planes.astype(np.float32) if planes.dtype.name in ("float16", "int64", "uint64") else planes
