import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import pyvips
from PIL import Image, ImageCms, ImageOps

from labeling.errors import PhotoError
from labeling.photo import read_photo, read_photo_info, verify_photo
from labeling.pyramid import Pyramid, write_pyramid

# Six flat patches, so that any turn or mirror shows and JPEG changes little.
PATCHES = [[(200, 40, 40), (40, 160, 60), (60, 70, 170)], [(220, 200, 60), (128, 128, 128), (30, 30, 30)]]
PIXELS = np.array(PATCHES, np.uint8).repeat(48, axis=0).repeat(32, axis=1)[:80]
PICTURE = Image.fromarray(PIXELS)


def assert_shows(path, expected, tolerance=2):
    pixels, info = read_photo(path), verify_photo(path)
    assert pixels.shape == np.shape(expected) == (info.height, info.width, 3)
    assert np.abs(pixels.astype(int) - np.asarray(expected)).mean() <= tolerance


@pytest.mark.parametrize(
    ("image_format", "options", "suffix"),
    [
        ("JPEG", {"quality": 95}, ".jpg"),
        ("JPEG", {"quality": 95, "progressive": True}, ".jpg"),
        ("PNG", {}, ".png"),
        ("TIFF", {"compression": "tiff_lzw"}, ".tif"),
        ("BMP", {}, ".bmp"),
        ("WEBP", {"lossless": True}, ".webp"),
    ],
)
def test_format_is_known_by_its_content_whatever_the_name(tmp_path, image_format, options, suffix):
    path = tmp_path / "小麦 [1].GIF[shrink=2]"
    PICTURE.save(path, image_format, **options)
    assert_shows(path, PIXELS)
    assert read_photo_info(path).suffix == suffix


@pytest.mark.parametrize("options", [{"tile": True}, {"bigtiff": True}, {"compression": "deflate"}])
def test_sixteen_bit_tiff_keeps_its_tones(tmp_path, options):
    image = pyvips.Image.new_from_array(PIXELS.astype(np.uint16) * 257, interpretation="rgb16")
    image.tiffsave(str(tmp_path / "a.tif"), **options)
    assert_shows(tmp_path / "a.tif", PIXELS, 0)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_sixteen_bit_grey_is_not_clipped_to_white(tmp_path, name):
    Image.fromarray(PIXELS[..., 0].astype(np.uint16) * 257).save(tmp_path / name)
    assert_shows(tmp_path / name, PIXELS[..., [0, 0, 0]], 0)


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGBA", "1"])
def test_other_modes_become_rgb(tmp_path, mode):
    PICTURE.convert(mode).save(tmp_path / "a.png")
    assert_shows(tmp_path / "a.png", Image.open(tmp_path / "a.png").convert("RGB"), 0)


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_cmyk_keeps_its_colours(tmp_path, name):
    pyvips.Image.new_from_array(PIXELS, interpretation="srgb").colourspace("cmyk").write_to_file(str(tmp_path / name))
    assert_shows(tmp_path / name, PIXELS, 14)


def test_colour_profile_is_applied(tmp_path):
    wide = pyvips.Image.new_from_array(PIXELS, interpretation="srgb").icc_transform("p3", input_profile="srgb")
    wide.pngsave(str(tmp_path / "a.png"))
    assert np.abs(wide.numpy().astype(int) - PIXELS).mean() > 4
    assert_shows(tmp_path / "a.png", PIXELS, 1)
    assert not read_photo_info(tmp_path / "a.png").is_plain


def test_unusable_colour_profile_is_passed_over(tmp_path):
    for profile in (b"not a profile", ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes()):
        PICTURE.save(tmp_path / "a.jpg", quality=95, subsampling=0, icc_profile=profile)
        assert_shows(tmp_path / "a.jpg", PIXELS)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.tif", "a.png", "a.webp"])
def test_reader_and_pyramid_agree_on_every_exif_rotation(tmp_path, name, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = PICTURE.crop((0, 0, 96, 64))
    stored.save(tmp_path / name, exif=exif, **({} if name == "a.tif" else {"quality": 98}))
    stored.getexif()[0x0112] = orientation
    upright = np.asarray(ImageOps.exif_transpose(stored))
    assert_shows(tmp_path / name, upright, 3)
    assert read_photo_info(tmp_path / name).is_plain == (orientation == 1 and name in ("a.jpg", "a.png"))

    write_pyramid(tmp_path / name, tmp_path / "pyramid.zip")
    size = upright.shape[1], upright.shape[0]
    assert np.abs(Pyramid(tmp_path / "pyramid.zip", size).read((0, 0, *size)).astype(int) - upright).mean() < 3


def test_pyramid_crops_across_tiles(tmp_path):
    ys, xs = np.mgrid[:700, :1100]
    pixels = np.dstack([xs // 5, ys // 3, (xs + ys) // 8]).astype(np.uint8)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    write_pyramid(tmp_path / "a.png", tmp_path / "a.zip")
    pyramid = Pyramid(tmp_path / "a.zip", (1100, 700))
    assert np.abs(pyramid.read((500, 490, 1100, 600)).astype(int) - pixels[490:600, 500:]).mean() < 1
    assert np.abs(pyramid.read((400, 0, 1100, 700), 4).astype(int) - pixels[2::4, 402::4]).mean() < 1.5


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "TIFF", "BMP", "WEBP"])
@pytest.mark.parametrize("share", [0.02, 0.6, 0.97])
def test_file_that_is_cut_short_is_refused_by_name(tmp_path, image_format, share):
    file = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (300, 300, 3), np.uint8)).save(file, image_format)
    (tmp_path / "cut").write_bytes(file.getvalue()[: int(file.tell() * share)])
    for read in (verify_photo, read_photo):
        with pytest.raises(PhotoError, match=r"^cut: .*(cut short|not a JPEG)"):
            read(tmp_path / "cut")


def test_jpeg_with_stray_bytes_before_its_end_is_whole(tmp_path):
    file = io.BytesIO()
    PICTURE.save(file, "JPEG", quality=95)
    (tmp_path / "a.jpg").write_bytes(file.getvalue()[:-2] + bytes(40) + file.getvalue()[-2:])
    assert_shows(tmp_path / "a.jpg", PIXELS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"hello", "not a JPEG"), (b'<svg xmlns="http://www.w3.org/2000/svg"/>', "not a JPEG")],
)
def test_file_that_is_no_photo_is_refused(tmp_path, content, cause):
    (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(PhotoError, match=cause):
        verify_photo(tmp_path / "a.jpg")


def test_pixel_bomb_is_refused_from_its_header(tmp_path):
    file = io.BytesIO()
    PICTURE.save(file, "PNG")
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + file.getvalue()[24:29]
    (tmp_path / "a.png").write_bytes(
        file.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header)) + file.getvalue()[33:]
    )
    with pytest.raises(PhotoError, match="60000×60000 pixels is past the limit"):
        verify_photo(tmp_path / "a.png")


def create_noisy_jpeg(**options):
    file = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (400, 600, 3), np.uint8)).save(file, "JPEG", **options)
    return file.getvalue()


def replace_byte(content, index, value):
    return content[:index] + bytes([value]) + content[index + 1 :]


QUIRKS = {
    "bytes between the headers": lambda jpeg: jpeg.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1),
    "wrong scan parameters": lambda jpeg: replace_byte(jpeg, jpeg.index(b"\xff\xda") + 12, 0),
    "unknown JFIF version": lambda jpeg: replace_byte(jpeg, 11, 2),
    "padding before the end": lambda jpeg: jpeg[:-2] + bytes(400) + jpeg[-2:],
    "padding after the end": lambda jpeg: jpeg + bytes(4096),
}


@pytest.mark.parametrize("quirk", QUIRKS)
def test_jpeg_with_a_cameras_quirk_reads_like_a_clean_one(tmp_path, quirk):
    (tmp_path / "clean.jpg").write_bytes(create_noisy_jpeg())
    (tmp_path / "odd.jpg").write_bytes(QUIRKS[quirk](create_noisy_jpeg()))
    assert verify_photo(tmp_path / "odd.jpg").width == 600
    assert np.array_equal(read_photo(tmp_path / "odd.jpg"), read_photo(tmp_path / "clean.jpg"))


@pytest.mark.parametrize("read", [verify_photo, read_photo])
@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("rest", [bytes(200_000), b"\xff\xd9"], ids=["zeros", "end marker"])
def test_half_written_jpeg_is_refused_whatever_follows(tmp_path, read, progressive, rest):
    (tmp_path / "half.jpg").write_bytes(create_noisy_jpeg(progressive=progressive)[:60_000] + rest)
    with pytest.raises(PhotoError, match=r"half\.jpg: the image is damaged or cut short"):
        read(tmp_path / "half.jpg")


def test_phone_jpeg_with_a_gain_map_is_read(shared):
    path = shared / "data" / "odd" / "gain-map.jpg"
    stored = pyvips.Image.jpegload(str(path))
    assert_shows(path, stored.autorot().icc_transform("srgb", embedded=True).numpy(), 0)


@pytest.mark.parametrize("kind", ["gain map", "MPO", "motion photo"])
def test_jpeg_followed_by_other_content_reads_as_its_first_image(tmp_path, kind):
    path = tmp_path / "a.jpg"
    if kind == "gain map":
        pyvips.Image.new_from_array(PIXELS, interpretation="srgb").colourspace("scrgb").uhdrsave(str(path), Q=95)
    elif kind == "MPO":
        PICTURE.save(path, "MPO", save_all=True, append_images=[PICTURE.rotate(180)])
    else:
        path.write_bytes(create_noisy_jpeg() + b"\0\0\0\x18ftypmp42" + np.random.default_rng(0).bytes(5000))
    expected = Image.open(path).convert("RGB")
    if profile := expected.info.get("icc_profile"):
        expected = ImageCms.profileToProfile(expected, io.BytesIO(profile), ImageCms.createProfile("sRGB"))
    assert_shows(path, expected, 3)
    assert read_photo_info(path).suffix == ".jpg"


def test_jpeg_past_the_pixel_limit_of_pillow_is_read(tmp_path):
    pyvips.Image.black(14_000, 13_000).jpegsave(str(tmp_path / "a.jpg"))
    assert verify_photo(tmp_path / "a.jpg").width == 14_000


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\0\0\0\x18ftypheic\0\0\0\0", "a HEIC or AVIF file"),
        (b"FUJIFILMCCD-RAW 0201", "a camera RAW file"),
        (imagecodecs.jpeg8_encode(PIXELS.astype(np.uint16) * 16, bitspersample=12), "a 12-bit JPEG"),
    ],
    ids=["HEIC", "RAF", "12-bit JPEG"],
)
def test_unsupported_format_is_named(tmp_path, content, cause):
    (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(PhotoError, match=cause):
        verify_photo(tmp_path / "a.jpg")
