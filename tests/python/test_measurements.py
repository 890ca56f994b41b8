"""Plain data: no curve and no alpha, and wide types that keep their values."""

import warnings

import numpy as np
import pytest

import polyglaze as pg
import reference

WIDE = {
    "int8": [-128, -1, 0, 127],
    "int16": [-32768, -1000, 40, 32767],
    "int32": [-(2**31), -(2**24) - 1, 7, 2**31 - 1],
    "uint32": [0, 2**24 + 1, 2**31 + 1, 2**32 - 1],
    "float64": [0.1, -1e300, 2**53 - 1, np.nan],
}


def counts(value):
    return np.full((16, 16), value, np.uint16)


@pytest.mark.parametrize("encoding", [{}, {"curve": "data"}], ids=["guessed", "said"])
def test_a_dark_frame_subtracts(encoding):
    signal = pg.Image(counts(5000), **encoding).arithmetic(other=counts(4000), operation="subtract")

    np.testing.assert_array_equal(signal.render(), counts(1000))


def test_a_further_input_to_data_is_data_whatever_its_type(photo):
    bands = pg.Image(photo, curve="data")

    np.testing.assert_array_equal(bands.arithmetic(photo, operation="subtract").render(), 0)


@pytest.mark.parametrize("values", [(3, -2), (500, 500, 500, 500), (5, 6, 7, 0)])
def test_the_last_band_of_data_is_no_alpha(values):
    bands = np.tile(np.float32(values), (16, 16, 1))

    half = pg.Image(bands, curve="data").resize(scale=0.5).render()

    np.testing.assert_allclose(half, bands[::2, ::2], rtol=1e-5)


def test_color_may_have_a_band_that_is_not_alpha():
    infrared = np.tile(np.uint8([200, 100, 50, 0]), (16, 16, 1))

    np.testing.assert_array_equal(pg.Image(infrared, alpha="none").blur(sigma=1).render(), infrared)


def test_data_has_alpha_if_the_caller_says_so():
    row = np.float32([[[8, 1], [100, 0]]])

    mean = pg.Image(row, curve="data", alpha="straight").resize(width=1, method="area").render()

    np.testing.assert_allclose(mean, [[[8, 0.5]]], rtol=1e-6)


def test_one_channel_of_floats_is_compared_as_it_is():
    heights = np.arange(-1000, 2000, dtype=np.float32).reshape(50, 60)

    np.testing.assert_array_equal(pg.Image(heights).threshold(level=300).render(), heights >= 300)


@pytest.mark.parametrize("dtype", ["uint16", "int16", "int32"])
def test_counts_are_blurred_without_a_curve(dtype):
    bead = np.zeros((16, 16), dtype)
    bead[8, 8] = 30_000

    result = pg.Image(bead).blur(sigma=1).render()

    assert result.dtype == dtype
    reference.assert_within_a_level(result, reference.blur(bead.astype(float), 1))


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("dtype", WIDE)
def test_wide_types_are_exact_while_pixels_only_move(dtype, order):
    row = np.array([WIDE[dtype]], np.dtype(dtype).newbyteorder(order))

    with warnings.catch_warnings(action="error"):
        same, flipped = pg.Image(row).render(), pg.Image(row).flip(direction="horizontal").render()

    assert same.dtype == flipped.dtype == dtype
    np.testing.assert_array_equal(same, row)
    np.testing.assert_array_equal(flipped, row[:, ::-1])


def test_a_wider_integer_type_keeps_the_counts(photo):
    np.testing.assert_array_equal(pg.Image(photo).render(dtype=np.int32), photo)
    np.testing.assert_array_equal(pg.Image(photo).invert().render(dtype=np.int16), 255 - photo)
    np.testing.assert_array_equal(pg.Image(counts(5000)).render(dtype=np.uint32), 5000)


def test_large_integers_are_computed_with_only_for_floats():
    blurred = pg.Image(np.full((16, 16), 2**24 + 1, np.int32)).blur(sigma=1)

    with pytest.raises(pg.Error):
        blurred.render()
    np.testing.assert_allclose(blurred.render(dtype=np.float32), 2**24, rtol=1e-6)


@pytest.mark.parametrize("use", ["render", "statistics", "to_device"])
def test_rounding_of_doubles_is_warned_of(use):
    blurred = pg.Image(np.full((16, 16), 1e9 + 1)).blur(sigma=1)

    with pytest.warns(pg.PrecisionWarning) as caught:
        getattr(blurred, use)()

    assert blurred.dtype == np.float32
    assert caught[0].filename == __file__


def test_doubles_in_a_further_input_are_warned_of():
    with pytest.warns(pg.PrecisionWarning):
        pg.Image(counts(5000)).arithmetic(np.full((16, 16), 0.01), operation="subtract").render()


@pytest.mark.parametrize("doubles", [np.full((16, 16), 0.5), np.full((16, 16, 3), 0.1)])
def test_doubles_that_floats_hold_and_colors_need_no_warning(doubles):
    with warnings.catch_warnings(action="error"):
        result = pg.Image(doubles).blur(sigma=1).render()

    assert result.dtype == np.float32
    np.testing.assert_allclose(result, doubles, rtol=1e-5)
