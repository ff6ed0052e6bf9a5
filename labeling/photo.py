"""The only photo reader, so that the viewer, the models and the exports agree on every pixel."""

import errno
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyvips
from numpy.typing import NDArray
from PIL import BmpImagePlugin

from labeling import jpeg
from labeling.errors import DamagedPhotoError, PhotoError
from labeling.tiff import TiffPhoto
from labeling.tone_mapping import scale_tones

Pixels = NDArray[np.uint8]  # (height, width, 3), sRGB, upright

MAX_MEGAPIXELS = 600
MAX_SIDE = 65_500  # what a JPEG can hold
PHOTO_SUFFIXES = frozenset({".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".bmp", ".webp"})
# Photos that a command must refuse by name when it finds them in a directory.
UNSUPPORTED_SUFFIXES = frozenset(
    {".heic", ".heif", ".avif", ".jxl", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2", ".pef"}
)
_SIGNATURES = {
    ".jpg": rb"\xff\xd8",
    ".png": rb"\x89PNG",
    ".tif": rb"II[*+]\x00|MM\x00[*+]",
    ".bmp": rb"BM",
    ".webp": rb"RIFF....WEBP",
}
_UNSUPPORTED_SIGNATURES = {
    "a HEIC or AVIF file": rb"....ftyp(hei[cx]|mif1|avif)",
    "a camera RAW file": rb"....ftypcrx|FUJIFILMCCD-RAW|IIR[OS]|IIU\x00",
}
_LOADERS = {".jpg": "jpegload_source", ".png": "pngload_source", ".webp": "webpload_source"}
_PROFILE_SPACES = {"srgb": b"RGB ", "rgb16": b"RGB ", "b-w": b"GRAY", "grey16": b"GRAY", "cmyk": b"CMYK"}

# The cache is keyed by file name, so it would serve stale pixels for a replaced file, and it holds on to memory.
pyvips.cache_set_max(0)


@dataclass(frozen=True)
class PhotoInfo:
    width: int  # of the upright photo
    height: int
    suffix: str  # by the content, whatever the file is called
    is_plain: bool  # 8-bit sRGB JPEG or PNG with no rotation: every reader sees the same pixels


@dataclass(frozen=True)
class _PhotoFile:
    suffix: str
    size: tuple[int, int]  # as stored, before `orientation` is applied
    orientation: int  # as in EXIF
    decode: Callable[..., pyvips.Image]  # takes libvips' `access`, and for a JPEG `shrink`
    is_rgb: bool = False


def read_photo(path: Path | str) -> Pixels:
    """Return the photo at `path` as upright (height, width, 3) 8-bit sRGB pixels."""
    with open_photo(Path(path)) as image:
        return image.numpy()


def read_photo_info(path: Path, name: str | None = None) -> PhotoInfo:
    """Return the size and type of the photo at `path` from its header. Error messages call it `name`."""
    with _translate_errors(name or path.name):
        file = _read_header(path)
    width, height = file.size[::-1] if file.orientation > 4 else file.size
    is_plain = file.suffix in (".jpg", ".png") and file.orientation == 1 and file.is_rgb
    return PhotoInfo(width, height, file.suffix, is_plain)


def verify_photo(path: Path, name: str | None = None) -> PhotoInfo:
    """Decode the whole file, which is the only way to detect truncation, and return its size and type."""
    info = read_photo_info(path, name)
    with _translate_errors(name or path.name):
        shrink = {"shrink": 8} if info.suffix == ".jpg" and min(info.width, info.height) >= 8 else {}
        _read_header(path).decode(access="sequential", **shrink).avg()
    return info


def describe_unread_parts(path: Path) -> str:
    """Return a sentence about the pages and bands that are not part of the photo, or "" if there are none."""
    with _translate_errors(path.name):
        if _detect_suffix(path) != ".tif":
            return ""
        tiff = TiffPhoto(path)
        read_parts = {"first page": tiff.has_more_pages, "colour bands": tiff.has_unread_bands()}
    parts = " and ".join(part for part, has_others in read_parts.items() if has_others)
    return parts and f"only its {parts} {'is' if parts == 'first page' else 'are'} used; the file holds more."


@contextmanager
def open_photo(path: Path) -> Iterator[pyvips.Image]:
    """Yield the upright 8-bit sRGB image, which can be read once, from top to bottom, within the block."""
    with _translate_errors(path.name):
        file = _read_header(path)
        if file.orientation == 1:
            image = file.decode(access="sequential")
        else:
            image = file.decode(access="random").copy()
            image.set_type(pyvips.GValue.gint_type, "orientation", file.orientation)
            image = image.autorot()
        yield _to_srgb(image)


def _detect_suffix(path: Path) -> str:
    """Return the suffix for the file's signature. libvips would choose its Ultra HDR loader for a JPEG with a
    gain map.
    """
    with path.open("rb") as file:
        start = file.read(16)
    if not start:
        raise PhotoError("the file is empty")
    for suffix, signature in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            return suffix
    for kind, signature in _UNSUPPORTED_SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            raise PhotoError(f"it is {kind}, not a JPEG, PNG, TIFF, BMP or WebP image; convert it first")
    raise PhotoError("not a JPEG, PNG, TIFF, BMP or WebP image")


def _read_header(path: Path) -> _PhotoFile:
    suffix = _detect_suffix(path)
    if suffix == ".tif":
        tiff = TiffPhoto(path)
        file = _PhotoFile(suffix, tiff.size, tiff.orientation if 1 <= tiff.orientation <= 8 else 1, tiff.decode)
    elif suffix == ".bmp":
        with BmpImagePlugin.BmpImageFile(path) as bitmap:
            file = _PhotoFile(suffix, bitmap.size, 1, lambda access: _decode_bmp(path))
    else:
        image = _load_image(path, suffix)
        orientation = int(image.get("orientation")) if image.get_typeof("orientation") else 1
        is_rgb = (image.interpretation, image.bands, image.format) == ("srgb", 3, "uchar") and not _has_profile(image)
        file = _PhotoFile(
            suffix, (image.width, image.height), orientation, partial(_decode_image, path, suffix), is_rgb
        )
    _check_size(*file.size)
    return file


def _load_image(path: Path, suffix: str, fail_on: str = "error", **options: str | int) -> pyvips.Image:
    # A source, because libvips reads "[...]" at the end of a file name as options.
    source = pyvips.Source.new_from_file(str(path))
    return getattr(pyvips.Image, _LOADERS[suffix])(source, fail_on=fail_on, **options)


def _decode_image(path: Path, suffix: str, **options: str | int) -> pyvips.Image:
    image = _load_image(path, suffix, jpeg.choose_failure_level(path) if suffix == ".jpg" else "error", **options)
    if image.format == "uchar":
        return image
    colour_count = image.bands - image.hasalpha()
    colour = scale_tones(image[:colour_count], _load_image(path, suffix, access="sequential")[:colour_count])
    return (colour.bandjoin(image[-1]) if image.hasalpha() else colour).copy(interpretation=image.interpretation)


def _decode_bmp(path: Path) -> pyvips.Image:
    """Decode with Pillow, as libvips' wheels lack BMP. Using the plugin directly replaces Pillow's size limit with
    ours.
    """
    with BmpImagePlugin.BmpImageFile(path) as bitmap:
        try:
            pixels = np.asarray(bitmap.convert("RGB"))
        except ValueError as error:  # a bad palette or run length
            raise DamagedPhotoError from error
    return pyvips.Image.new_from_array(pixels, interpretation="srgb")


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1e6 or max(width, height) > MAX_SIDE:
        raise PhotoError(
            f"{width}×{height} pixels is past the limit of {MAX_MEGAPIXELS} megapixels and {MAX_SIDE:,} pixels a side"
        )


def _has_profile(image: pyvips.Image) -> bool:
    """Return whether `image` has a usable ICC profile other than standard sRGB, which needs no conversion."""
    profile = image.get("icc-profile-data") if image.get_typeof("icc-profile-data") else b""
    is_linear = b"linear" in profile.replace(b"\0", b"").lower()  # as in "GIMP built-in Linear sRGB", maybe in UTF-16
    return profile[16:20] == _PROFILE_SPACES.get(image.interpretation) and (is_linear or b"sRGB" not in profile)


def _to_srgb(image: pyvips.Image) -> pyvips.Image:
    if _has_profile(image):
        image = image.icc_transform("srgb", embedded=True, depth=8)
    image = image.colourspace("srgb")
    if image.hasalpha():
        image = image.flatten(background=255)
    return image[:3].cast("uchar")


@contextmanager
def _translate_errors(name: str) -> Iterator[None]:
    try:
        yield
    except PhotoError as error:
        raise PhotoError(f"{name}: {error}.") from error
    except (pyvips.Error, SyntaxError) as error:
        if (cause := os.strerror(errno.ENOSPC)) in str(error):  # from a temporary file, or the caller's output
            raise OSError(errno.ENOSPC, cause) from error
        raise PhotoError(f"{name}: {DamagedPhotoError()}.") from error
    except MemoryError as error:
        raise PhotoError(f"{name}: there is not enough memory to read the image.") from error
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        if error.errno is None:  # Pillow's way to report bad data
            raise PhotoError(f"{name}: {DamagedPhotoError()}.") from error
        raise PhotoError(f"{name}: {error.strerror}.") from error
