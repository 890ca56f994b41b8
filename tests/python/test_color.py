"""Color spaces, by keywords and in Pillow's images. Pillow's LittleCMS is the reference."""

import io
import struct

import numpy as np
import PIL.Image
import pytest
from PIL import ImageCms, ImageOps
from PIL.ExifTags import IFD, Base
from PIL.PngImagePlugin import PngInfo

import polyglaze as pg
from reference import CASES, assert_within_a_level, decode, encode

SRGB = ImageCms.createProfile("sRGB")


@pytest.fixture
def prophoto():
    return PIL.Image.open(CASES / "prophoto.tif")


@pytest.fixture
def patches():
    """The colors of `prophoto`, in sRGB."""
    return np.asarray(PIL.Image.open(CASES / "patches.png").convert("RGB"))


def reopened(picture, format="PNG", **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return PIL.Image.open(file)


def by_littlecms(picture, profile):
    source = io.BytesIO(profile) if isinstance(profile, bytes) else profile
    intent, flags = 1, 0x100  # Relative colorimetric, and not optimized.
    return np.asarray(ImageCms.profileToProfile(picture, source, SRGB, intent, "RGB", False, flags))


def black_ink_profile():
    """A CMYK profile whose lightness falls evenly with the black ink, and ignores the others."""
    identity = struct.pack(">9i", *(65536 * np.eye(3, dtype=int).ravel()))
    ramp, table = bytes(range(256)), bytes([255, 128, 128, 0, 128, 128] * 8)
    lut = b"mft1\0\0\0\0\4\3\2\0" + identity + 4 * ramp + table + 3 * ramp
    header = struct.pack(">I4xI12s12x4s88x", 144 + len(lut), 0x2100000, b"scnrCMYKLab ", b"acsp")
    return header + struct.pack(">I4sII", 1, b"A2B0", 144, len(lut)) + lut


def test_a_result_stays_in_the_profile_that_the_caller_gave(prophoto, patches):
    profile = prophoto.info["icc_profile"]
    image = pg.Image(np.asarray(prophoto), profile=profile)

    assert image.profile == profile
    np.testing.assert_array_equal(image.render(), prophoto)
    assert_within_a_level(image.render(profile="srgb"), by_littlecms(prophoto, profile))
    assert_within_a_level(encode(image.render(dtype="float32")), by_littlecms(prophoto, profile))
    assert_within_a_level(pg.Image(patches).render(profile=profile), np.asarray(prophoto))


def test_p3_by_name_by_primaries_and_by_its_profile():
    red = np.uint8([[[255, 0, 0]]])
    converted = pg.Image(red).convert(to="p3")

    for options in ({"profile": "p3"}, {"primaries": "display_p3"}, {"profile": converted.profile}):
        assert_within_a_level(pg.Image(red).render(**options), np.array([[[234, 51, 35]]]))
    assert_within_a_level(converted.render(), np.array([[[234, 51, 35]]]))


@pytest.mark.parametrize(
    ("curve", "stored", "light"), [("pq", 0.5807, 1), ("hlg", 0.75, 1), ("bt709", 0.409, 0.18)]
)
def test_the_curves_of_video(curve, stored, light):
    image = pg.Image(np.full((1, 1, 3), stored, np.float32), curve=curve, primaries="bt2020")

    np.testing.assert_allclose(image.render(curve="linear", primaries="srgb"), light, rtol=0.005)


def test_plain_data_and_hdr_have_no_profile(photo):
    assert pg.Image(photo, curve="data").profile is None
    assert pg.Image(photo, curve="pq").profile is None


@pytest.mark.parametrize(
    ("encoding", "kind", "words"),
    [
        ({"profile": b"nonsense"}, pg.ArgumentError, "profile"),
        ({"profile": "absent.icc"}, pg.FileError, "absent.icc"),
        ({"profile": 3}, pg.ArgumentError, "not 3"),
        ({"profile": "p3", "curve": "linear"}, pg.ArgumentError, "of its own"),
    ],
)
def test_a_wrong_profile_is_refused(photo, encoding, kind, words):
    with pytest.raises(kind, match=words):
        pg.Image(photo, **encoding)


def test_a_pictures_profile_is_applied_and_the_result_is_srgb(prophoto, patches):
    profile = prophoto.info["icc_profile"]
    expected = by_littlecms(prophoto, profile)

    assert_within_a_level(pg.Image(prophoto).render(), expected)
    assert_within_a_level(pg.Image(patches).composite(prophoto).render(), expected)
    assert pg.Image(prophoto).profile == pg.Image(patches).profile
    np.testing.assert_array_equal(pg.Image(prophoto).render(profile=profile), prophoto)
    np.testing.assert_array_equal(pg.Image(prophoto, curve="data").render(), prophoto)


@pytest.mark.parametrize("profile", [b"damaged", black_ink_profile()], ids=["damaged", "cmyk"])
def test_a_profile_that_cannot_be_the_pictures_is_ignored(photo, profile):
    picture = PIL.Image.fromarray(photo)
    picture.info["icc_profile"] = profile

    np.testing.assert_array_equal(pg.Image(picture).render(), photo)


def test_pngs_gamma_and_chromaticities():
    chunks = PngInfo()
    chunks.add(b"cHRM", struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000))
    p3 = reopened(PIL.Image.new("RGB", (1, 1), (200, 100, 50)), pnginfo=chunks)

    assert_within_a_level(pg.Image(p3).render(), np.array([[[215, 93, 31]]]))
    assert pg.Image(PIL.Image.open(CASES / "linear-gama.png")).render().flat[0] == 128


def test_a_cameras_mark_for_adobe_rgb():
    exif = PIL.Image.Exif()
    exif[IFD.Exif] = {Base.ColorSpace: 0xFFFF, IFD.Interop: {1: "R03"}}
    picture = reopened(PIL.Image.new("RGB", (1, 1), (200, 100, 50)), exif=exif)

    assert_within_a_level(pg.Image(picture).render(), np.array([[[227, 100, 42]]]))


def test_the_callers_keywords_describe_a_pictures_inks():
    inks = PIL.Image.new("CMYK", (2, 2), (255, 0, 0, 128))
    assert pg.Image(inks, curve="data").render()[0, 0].tolist() == [255, 0, 0, 128]
    assert pg.Image(inks, profile=black_ink_profile()).shape == (2, 2, 4)


def test_a_pictures_alpha_stays_alpha_beside_plain_data():
    hidden = PIL.Image.new("RGBA", (2, 2), (255, 0, 0, 0))
    result = pg.Image(np.full((2, 2), 30000, np.uint16)).composite(hidden).render()
    assert (result == 30000).all()


def test_hdr_floats_become_srgb_in_bytes():
    image = pg.Image(np.full((2, 2, 3), [0.6, 0.3, 0.3], "f4"), curve="pq", primaries="bt2020")
    np.testing.assert_array_equal(
        image.render(dtype="u1"), image.render(dtype="u1", profile="srgb")
    )


def test_cmyk_with_a_profile_gives_three_channels():
    inks = PIL.Image.new("CMYK", (2, 2), (255, 0, 0, 128))
    inks.info["icc_profile"] = black_ink_profile()

    assert pg.Image(inks).shape == (2, 2, 3)
    assert_within_a_level(pg.Image(inks).render(), by_littlecms(inks, black_ink_profile()))


def test_lab(photo):
    lab = ImageCms.createProfile("LAB")
    muted = PIL.Image.fromarray(photo // 2 + 64)
    picture = ImageCms.profileToProfile(muted, SRGB, lab, outputMode="LAB")

    assert_within_a_level(pg.Image(picture).render(), by_littlecms(picture, lab))


@pytest.mark.parametrize(
    ("mode", "plain"),
    [("1", "L"), ("P", "RGB"), ("PA", "RGBA"), ("RGBX", "RGB"), ("CMYK", "RGB"), ("YCbCr", "RGB")],
)
def test_other_modes_give_their_colors(mode, plain, photo):
    picture = PIL.Image.fromarray(photo).convert("P" if mode == "PA" else mode).convert(mode)

    np.testing.assert_array_equal(pg.Image(picture).render(), picture.convert(plain))


@pytest.mark.parametrize(("mode", "color"), [("RGBa", (100, 50, 0, 128)), ("La", (100, 128))])
def test_premultiplied_modes_give_straight_alpha(mode, color):
    picture = PIL.Image.new(mode, (2, 2), color)

    assert_within_a_level(pg.Image(picture).render(), np.asarray(picture.convert(mode.upper())))


@pytest.mark.parametrize(
    ("mode", "value", "dtype"),
    [("I;16", 258, "uint16"), ("I;16B", 258, "uint16"), ("I", -70_000, "int32"), ("F", -2.5, "f4")],
)
def test_deep_modes_are_plain_data(mode, value, dtype):
    stored = np.full((2, 2), value, ">u2" if mode == "I;16B" else dtype)
    image = pg.Image(PIL.Image.frombytes(mode, (2, 2), stored.tobytes()))

    assert (image.dtype, image.profile) == (dtype, None)
    np.testing.assert_array_equal(image.render(), value)


def test_files_of_odd_depths_fill_sixteen_bits():
    ten_bits = pg.Image(PIL.Image.open(CASES / "ten-bit.pgm")).render()

    assert (ten_bits.dtype, ten_bits.tolist()) == (np.uint16, [[0, 32800, 65535]])
    np.testing.assert_array_equal(pg.Image(PIL.Image.open(CASES / "twelve-bit.tif")), 65535)


def test_a_color_key_becomes_alpha():
    picture = PIL.Image.open(CASES / "color-key.png")
    result = pg.Image(picture).render()

    assert set(result[..., 3].flat) == {0, 255}
    np.testing.assert_array_equal(result, picture.convert("RGBA"))


@pytest.mark.parametrize("mode", ["L", "P", "I;16"])
def test_grey_and_palettes_have_transparency_too(mode):
    picture = PIL.Image.new(mode, (2, 1))
    picture.putpixel((1, 0), 1)
    if mode == "P":
        picture.putpalette([9, 9, 9, 200, 200, 200])
    picture.info["transparency"] = 1

    result = pg.Image(picture).render()

    assert result[0, :, -1].tolist() == [np.iinfo(result.dtype).max, 0]


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_picture_is_turned_upright_once(photo, orientation, format):
    exif = PIL.Image.Exif()
    exif[Base.Orientation] = orientation
    upright = ImageOps.exif_transpose(reopened(PIL.Image.fromarray(photo), exif=exif))
    picture = reopened(PIL.Image.fromarray(photo), format, exif=exif)

    np.testing.assert_array_equal(pg.Image(picture).render(), upright)
    np.testing.assert_array_equal(pg.Image(upright).render(), upright)


def test_of_several_frames_the_current_one_is_read():
    picture = PIL.Image.open(CASES / "three-frames.gif")
    first = pg.Image(picture)
    picture.seek(2)

    np.testing.assert_array_equal(pg.Image(picture).render()[..., :3], picture.convert("RGB"))
    assert (first.render()[..., :3] != np.asarray(picture.convert("RGB"))).any()


def test_a_notebook_is_shown_srgb_without_extra_bands(photo):
    bands = pg.Image(
        np.dstack([np.float32(decode(photo)), np.zeros(photo.shape[:2], "f4")]), alpha="none"
    )

    np.testing.assert_array_equal(PIL.Image.open(io.BytesIO(bands._repr_png_())), photo)
