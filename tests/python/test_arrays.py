"""NumPy's arrays and DLPack's tensors, in and out."""

import tracemalloc

import numpy as np
import pytest

import polyglaze as pg
from reference import assert_within_a_level, decode, encode, noise


def unaligned(array):
    records = np.zeros(array.shape, [("gap", np.uint8), ("sample", array.dtype)])
    records["sample"] = array
    return records["sample"]


LAYOUTS = {
    "packed": lambda array: array.copy(),
    "fortran": np.asfortranarray,
    "planar": lambda array: array.transpose(2, 0, 1).copy().transpose(1, 2, 0),
    "reversed": lambda array: array[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
    "gaps": lambda array: array.repeat(2, 0).repeat(3, 1)[::2, ::3],
    "unaligned": unaligned,
}


class Tensor:
    """Another library's tensor, which offers nothing but DLPack."""

    def __init__(self, array, device=(1, 0)):
        self.array, self.device = array, device

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device


class LegacyTensor(Tensor):
    """A tensor from before DLPack 1.0. It has no read-only flag, so NumPy assumes read-only."""

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_any_strides_are_read_and_written_where_they_are(layout, photo):
    source = layout(np.zeros(photo.shape, np.uint16))
    out = layout(np.zeros(photo.shape, np.float32))
    darker = pg.Image(source).exposure(stops=-1)
    source[...] = photo * np.uint16(257)  # A copy would miss this.

    assert darker.render(out) is out
    np.testing.assert_allclose(out, decode(photo) / 2, atol=1e-5)


def test_a_render_allocates_no_array_but_its_result():
    source = noise(600, 800, 4)[::-1, :, :3]
    image = pg.Image(source).exposure(stops=-1)
    tracemalloc.start()
    image.render()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert source.nbytes <= peak < 1.1 * source.nbytes


def test_an_image_keeps_its_array_alive(photo):
    image = pg.Image(np.tile(photo, (40, 40, 1))).crop(width=67, height=45)
    np.ones((45 * 40, 67 * 40, 3), np.uint8)

    np.testing.assert_array_equal(image.render(), photo)


def test_renders_in_place(photo):
    expected = photo[:, ::-1].copy()
    pg.Image(photo).flip(direction="horizontal").render(photo)

    np.testing.assert_array_equal(photo, expected)


@pytest.mark.parametrize(
    "array",
    [
        np.broadcast_to(np.float32([0.1, 0.2, 0.3]), (4, 5, 3)),
        np.linspace(0, 1, 60, dtype=">f4").reshape(4, 5, 3),
        np.lib.stride_tricks.sliding_window_view(np.linspace(0, 1, 9, dtype="f4"), 5),
        np.eye(4, dtype=bool),
    ],
    ids=["broadcast", "big-endian", "sliding", "bool"],
)
def test_what_cannot_be_read_in_place_is_copied(array):
    result = pg.Image(array).render()

    assert result.dtype == np.float32
    np.testing.assert_allclose(result, array, atol=1e-7)


def test_the_result_has_the_form_of_the_source_unless_told(photo):
    grey = photo[..., 0]
    tinted = pg.Image(grey).apply("#pragma adds(color)\nvec4 mainColor(vec4 c) { return c; }")
    bgr = pg.Image(photo, order="bgr")

    assert pg.Image(grey).render().shape == (45, 67)
    assert pg.Image(grey[..., None]).render().shape == (45, 67, 1)
    assert (tinted.shape, tinted.dtype) == ((45, 67, 3), np.uint8)
    np.testing.assert_array_equal(bgr.render(), photo)
    np.testing.assert_array_equal(bgr.render(order="rgb"), photo[..., ::-1])
    assert (bgr.render(channels=4)[..., 3] == 255).all()


def test_floats_are_linear_unless_told(photo):
    floats = np.float32(photo / 255)

    assert_within_a_level(pg.Image(floats).render(dtype="uint8"), encode(floats))
    np.testing.assert_array_equal(pg.Image(floats, curve="srgb").render(dtype="uint8"), photo)


def test_a_curve_carries_over_to_the_same_kind_of_sample_and_data_to_any():
    half = np.float32([[0.5]])

    assert pg.Image(half, curve="linear").render(dtype="uint8") == 188
    assert pg.Image(half, curve="srgb").render(dtype="float16", curve=None) == 0.5
    assert pg.Image(half, curve="data").render(dtype="uint8") == 128


def test_a_pipelines_encoding_is_that_of_its_input_too(photo):
    red_only = pg.Pipeline().color_matrix(matrix=np.diag([1, 0, 0]))

    np.testing.assert_array_equal(red_only(photo, order="bgr"), photo * [0, 0, 1])
    np.testing.assert_allclose(
        red_only(photo / 255, curve="srgb"), photo * [1 / 255, 0, 0], atol=1e-4
    )


def test_dlpack_goes_in_without_a_copy_and_comes_out(photo):
    source, out = np.zeros_like(photo), np.zeros_like(photo)
    image = pg.Image(Tensor(source[::2]))
    source[...] = photo
    image.render(Tensor(out[::2]))

    np.testing.assert_array_equal(out[::2], photo[::2])
    np.testing.assert_array_equal(np.from_dlpack(image), photo[::2])
    np.testing.assert_array_equal(np.asarray(image), photo[::2])


def test_a_tensor_of_the_first_dlpack_protocol_is_filled(photo):
    out = np.zeros(photo.shape, np.float16)[::-1]

    pg.Image(photo, curve="data").render(LegacyTensor(out))

    np.testing.assert_allclose(out, photo / 255, atol=1e-3)


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="it exports none")
def test_a_read_only_tensor_is_not_filled(photo):
    out = np.zeros_like(photo)
    out.flags.writeable = False

    with pytest.raises(pg.ArgumentError, match="read-only"):
        pg.Image(photo).render(Tensor(out))


def test_a_masked_array_is_taken_only_if_it_hides_nothing(photo):
    image = pg.Image(np.ma.masked_array(photo, False))

    np.testing.assert_array_equal(image.render(), photo)
    with pytest.raises(pg.ArgumentError, match="masked"):
        image.arithmetic(np.ma.masked_less(photo, 100))
    with pytest.raises(pg.ArgumentError, match="masked"):
        image.convolve(weights=np.ma.masked_equal(np.eye(3), 0))


@pytest.mark.parametrize(
    ("pixels", "words"),
    [
        (np.zeros((4, 5), np.int64), "not int64; use astype"),
        (np.ma.masked_equal(np.eye(4), 1), "masked"),
        (np.zeros(4, np.uint8), r"not \(4,\)"),
        (np.zeros((3, 40, 50), np.uint8), "transpose"),
        (np.zeros((0, 5), np.uint8), "5x0"),
        ("photo.jpg", "not from str"),
        (pg.Image(np.zeros((4, 5))), "already"),
        (Tensor(np.zeros((4, 5), np.uint8), device=(2, 0)), "host"),
    ],
)
def test_what_is_no_image_is_refused(pixels, words):
    with pytest.raises(pg.ArgumentError, match=words):
        pg.Image(pixels)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"out": np.zeros((4, 6), np.uint8)}, "6x4"),
        ({"out": np.zeros((4, 5), np.int64)}, "int64"),
        ({"out": np.ma.masked_all((4, 5), np.uint8)}, "masked"),
        ({"out": np.zeros((4, 5), ">u2")}, "byte order"),
        ({"out": np.broadcast_to(np.uint8(0), (4, 5))}, "read-only"),
        ({"out": [[0] * 5] * 4}, "not list"),
        ({"dtype": np.complex64}, "complex64"),
        ({"channels": 5}, "not 5"),
        ({"curve": "gamma"}, "srgb, linear, data"),
        ({"devices": ["gpu"]}, "devices"),
        ({"devices": 0}, "devices"),
        ({"memory_limit": -1}, "memory_limit"),
    ],
)
def test_a_wrong_destination_is_refused(options, words):
    with pytest.raises(pg.ArgumentError, match=words):
        pg.Image(np.zeros((4, 5), np.uint8)).render(**options)
