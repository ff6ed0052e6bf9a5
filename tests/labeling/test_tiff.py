import io

import numpy as np
import pytest
import pyvips
import tifffile
from PIL import Image

from labeling.errors import PhotoError
from labeling.photo import describe_unread_parts, read_photo, read_photo_info, verify_photo
from tests.labeling.test_photo import PIXELS, assert_shows

GREY = PIXELS[..., 0]
GREY_AS_RGB = np.dstack([GREY] * 3)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def scale_to_bits(pixels, bit_depth):
    return np.round(pixels * ((2**bit_depth - 1) / 255)).astype(np.uint16)


@pytest.mark.parametrize("bit_depth", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("pixels", [PIXELS, GREY], ids=["rgb", "grey"])
@pytest.mark.parametrize("name", ["a.tif", "a.png"])
def test_bit_depth_within_sixteen_bits_is_detected(tmp_path, name, pixels, bit_depth):
    interpretation = "rgb16" if pixels.ndim == 3 else "grey16"
    image = pyvips.Image.new_from_array(scale_to_bits(pixels, bit_depth), interpretation=interpretation)
    image.write_to_file(str(tmp_path / name))
    assert_shows(tmp_path / name, PIXELS if pixels.ndim == 3 else GREY_AS_RGB, 0.3)


@pytest.mark.parametrize(
    ("bit_depth", "options"),
    [(12, {"bitspersample": 12}), (12, {"extratags": [(281, "H", 1, 4095)]}), (16, {})],
    ids=["packed", "MaxSampleValue", "widened from 8 bits"],
)
def test_dark_photo_of_known_bit_depth_stays_dark(path, bit_depth, options):
    tifffile.imwrite(path, scale_to_bits(GREY // 5, bit_depth), **options)
    assert_shows(path, GREY_AS_RGB // 5, 0.3)


@pytest.mark.parametrize(
    ("dtype", "white"),
    [
        *[("float32", white) for white in (1, 255, 4095, 65_535)],
        *[(dtype, 1) for dtype in ("float16", "float64")],
        *[(dtype, 4095) for dtype in ("int16", "int32", "uint32", "int64")],
    ],
)
@pytest.mark.parametrize("pixels", [PIXELS, GREY], ids=["rgb", "grey"])
def test_other_sample_types_keep_their_tones(path, pixels, dtype, white):
    photometric = "rgb" if pixels.ndim == 3 else "minisblack"
    tifffile.imwrite(path, (pixels / 255 * white).astype(dtype), photometric=photometric, byteorder=">")
    assert_shows(path, PIXELS if pixels.ndim == 3 else GREY_AS_RGB, 0.6)


@pytest.mark.parametrize(("black", "white"), [(0, 0.02), (0, 7.5), (0, 3e6), (-1, 1), (-900, -100)])
def test_float_with_a_scale_of_its_own_is_stretched(path, black, white):
    ramp = np.tile(np.arange(256), (8, 1))
    tifffile.imwrite(path, (black + ramp / 255 * (white - black)).astype(np.float32))
    assert_shows(path, np.dstack([ramp] * 3), 0.1)


def test_dead_pixels_and_no_data_do_not_set_the_range(path):
    values = np.tile(GREY / 255, (2, 2)).astype(np.float32)
    values[0, :3], values[1] = (np.nan, np.inf, 5000), -9999
    tifffile.imwrite(path, values, extratags=[(42113, "s", 0, "-9999")])
    pixels = read_photo(path)[..., 0]
    assert pixels[0, :3].tolist() == [0, 255, 255]
    assert not pixels[1].any()
    assert np.array_equal(pixels[2:], np.tile(GREY, (2, 2))[2:])


@pytest.mark.parametrize("compression", ["zstd", "lzma", "lzw", "deflate", "packbits", "jpeg2000"])
@pytest.mark.parametrize(
    "options", [{}, {"tile": (32, 32)}, {"planarconfig": "separate"}, {"planarconfig": "separate", "tile": (32, 32)}]
)
@pytest.mark.parametrize("samples", [PIXELS, scale_to_bits(PIXELS, 12)], ids=["8 bits", "12 bits"])
def test_compression_and_layout_do_not_change_the_pixels(path, compression, options, samples):
    data = np.moveaxis(samples, 2, 0) if "planarconfig" in options else samples
    tifffile.imwrite(path, data, photometric="rgb", compression=compression, **options)
    assert_shows(path, PIXELS, 0.3)


@pytest.mark.parametrize("mode", ["1", "P", "LA", "RGBA", "CMYK"])
def test_zstd_reads_like_lzw_in_every_mode(tmp_path, mode):
    for compression in ("zstd", "tiff_lzw"):
        Image.fromarray(PIXELS).convert(mode).save(tmp_path / compression, "TIFF", compression=compression)
    assert_shows(tmp_path / "zstd", read_photo(tmp_path / "tiff_lzw"), 0)


def test_orientation_and_profile_apply_to_zstd(path):
    wide = pyvips.Image.new_from_array(PIXELS, interpretation="srgb").icc_transform("p3", input_profile="srgb")
    profile, orientation = wide.get("icc-profile-data"), (274, "H", 1, 6)
    tifffile.imwrite(path, wide.numpy(), compression="zstd", iccprofile=profile, extratags=[orientation])
    assert_shows(path, np.rot90(PIXELS, -1), 1)


def test_white_is_zero_with_twelve_bits(path):
    tifffile.imwrite(path, scale_to_bits(255 - GREY, 12), photometric="miniswhite")
    assert_shows(path, GREY_AS_RGB, 0.3)


def test_photo_in_one_large_strip_is_read(path):
    tifffile.imwrite(path, np.full((4400, 4400, 3), 90, np.uint8), rowsperstrip=4400, compression="deflate")
    assert verify_photo(path).width == 4400


@pytest.mark.parametrize("compression", [None, "zstd"])
@pytest.mark.parametrize("bit_depth", [8, 12])
@pytest.mark.parametrize(
    ("photometric", "extrasamples"),
    [("rgb", ["unspecified"]), ("rgb", ["unassalpha"]), ("rgb", ["unspecified"] * 2), ("minisblack", [0] * 3)],
)
def test_infrared_band_is_not_transparency(path, photometric, extrasamples, bit_depth, compression):
    extra_count = 2 if len(extrasamples) == 2 else 1
    bands = np.dstack([PIXELS, *[GREY // 2] * extra_count])
    samples = bands if bit_depth == 8 else scale_to_bits(bands, bit_depth)
    tifffile.imwrite(path, samples, photometric=photometric, extrasamples=extrasamples, compression=compression)
    assert_shows(path, PIXELS, 0.3)
    assert describe_unread_parts(path) == "only its colour bands are used; the file holds more."


@pytest.mark.parametrize("compression", [None, "zstd"])
@pytest.mark.parametrize("kind", ["unassalpha", "assocalpha"])
@pytest.mark.parametrize(("dtype", "white"), [("uint8", 255), ("uint16", 65_535), ("float32", 1)])
def test_transparency_becomes_white(path, dtype, white, kind, compression):
    opacity = np.ones((*GREY.shape, 1))
    opacity[:20], opacity[20:30] = 0, 0.6
    colour = PIXELS / 255 * (opacity if kind == "assocalpha" else 1)
    samples = (np.dstack([colour, opacity]) * white + (0.5 if white > 1 else 0)).astype(dtype)
    tifffile.imwrite(path, samples, photometric="rgb", extrasamples=[kind], compression=compression)
    assert_shows(path, PIXELS * opacity + 255 * (1 - opacity), 0.5)
    assert describe_unread_parts(path) == ""


@pytest.mark.parametrize(
    ("subfiletype", "expected"), [(0, "only its first page is used; the file holds more."), (1, "")]
)
def test_further_pages_are_reported_unless_they_are_previews(path, subfiletype, expected):
    tifffile.imwrite(path, PIXELS)
    tifffile.imwrite(path, PIXELS[::2, ::2], subfiletype=subfiletype, append=True)
    assert_shows(path, PIXELS, 0)
    assert describe_unread_parts(path) == expected


@pytest.mark.parametrize(
    ("tags", "photometric", "cause"),
    [
        ([(50706, "B", 4, (1, 4, 0, 0))], "cfa", "it is a DNG"),
        ([], "cfa", "it is a camera RAW file"),
        ([], "minisblack", "its first page is a 24×20 thumbnail; save the 96×80 page"),
    ],
)
def test_thumbnail_is_never_taken_for_the_photo(path, tags, photometric, cause):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(PIXELS[::4, ::4], subfiletype=1, subifds=1, extratags=tags, metadata=None)
        tiff.write(scale_to_bits(GREY, 12), photometric=photometric, metadata=None)
    with pytest.raises(PhotoError, match=f"^a.tif: {cause}"):
        read_photo_info(path)


@pytest.mark.parametrize(
    ("data", "tags", "cause"),
    [
        (np.zeros((8, 8, 9), np.uint16), {}, "it has 9 bands"),
        (np.zeros((8, 8), np.complex64), {}, "neither integers nor real numbers"),
        (GREY, {"Compression": 32809}, r"compression \(THUNDERSCAN\) is not supported"),
        (np.zeros((8, 8, 3)), {"ImageWidth": 20_000, "ImageLength": 20_000}, "decodes to more than 4 GB"),
    ],
)
def test_unsupported_tiff_is_refused_with_its_cause(path, data, tags, cause):
    tifffile.imwrite(path, data, photometric="minisblack", planarconfig="contig" if data.ndim == 3 else None)
    with tifffile.TiffFile(path, mode="r+") as tiff:
        for name, value in tags.items():
            tiff.pages.first.tags[name].overwrite(value)
    with pytest.raises(PhotoError, match=cause):
        verify_photo(path)


@pytest.mark.parametrize("compression", ["zstd", "lzma", None])
@pytest.mark.parametrize("fraction", [0.001, 0.5, 0.99])
def test_truncated_tiff_is_refused(path, compression, fraction):
    file = io.BytesIO()
    tifffile.imwrite(file, np.random.default_rng(0).random((90, 90), np.float32), compression=compression)
    path.write_bytes(file.getvalue()[: int(len(file.getvalue()) * fraction)])
    with pytest.raises(PhotoError, match="damaged or cut short"):
        verify_photo(path)
