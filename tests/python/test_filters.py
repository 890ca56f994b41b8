"""Chains of filters, their arguments and their errors."""

import inspect
import io

import numpy as np
import PIL.Image
import pytest

import polyglaze as pg
import reference
from reference import assert_within_a_level, decode, encode, noise

TINT = """
#pragma data(mask)
uniform vec3 color = vec3(1);
vec4 mainColor(vec4 c, vec4 mask) { return mix(c, c * vec4(color, 1), mask.r); }
"""


def test_the_main_job(device, photo):
    report = pg.RenderReport()
    image = pg.Image(photo).unsharp(sigma=2, amount=0.8).exposure(stops=0.3).saturation(amount=1.2)

    assert_within_a_level(image.render(devices=device, report=report), reference.main_job(photo))
    assert report.devices == [device]


def test_glsl_is_taken_as_a_string_a_filter_or_a_file(photo, tmp_path):
    file = tmp_path / "my tint (2).GLSL"
    file.write_text(TINT, encoding="utf-8-sig", newline="\r\n")
    mask = noise(45, 67, seed=2)
    expected = encode(decode(photo) * (1 + mask[..., None] / 255 * (np.array([1, 0.5, 0]) - 1)))

    for tint in (TINT, pg.Filter(TINT), file, str(file), pg.Filter.from_file(file)):
        result = pg.Image(photo).apply(tint, color=(1, 0.5, 0), mask=mask).render()
        assert_within_a_level(result, expected)


def test_a_check_finds_a_read_beyond_the_reach(photo):
    far = pg.Filter(
        "#pragma input(src, 0)\nvec4 mainPixel(ivec2 p) { return src(p + int(src(p).r < 2.0)); }"
    )
    image = pg.Image(photo).apply(far)

    assert_within_a_level(image.render(), photo)
    with pytest.raises(pg.ArgumentError, match=r"'src' at the offset \(1, 1\)"):
        image.render(check_reach=True)


def test_a_matrix_goes_as_numpy_prints_it_or_flat_by_columns(photo):
    matrix = np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]])

    for given in (matrix, matrix.T.ravel()):
        result = pg.Image(photo).color_matrix(matrix=given).render()
        np.testing.assert_array_equal(result, photo @ matrix.T)


def test_convolve_takes_the_shape_of_its_weights(photo):
    from_below = np.zeros((9, 1))
    from_below[-1] = 1

    np.testing.assert_array_equal(
        pg.Image(photo).convolve(weights=from_below).render()[:-4], photo[4:]
    )


def test_every_built_in_is_a_method_with_its_own_defaults():
    for name in pg.Filter.builtin_names():
        builtin, method = pg.Filter.builtin(name), getattr(pg.Image, name)
        taken = inspect.signature(method).parameters
        assert method is getattr(pg.Pipeline, name)
        assert builtin.description.split()[0] in method.__doc__
        for parameter in builtin.parameters:
            default = taken["from_" if parameter.name == "from" else parameter.name].default
            if isinstance(default, str):
                default = parameter.choices.index(default)
            assert default is None or [default] == pytest.approx(parameter.defaults)


def test_a_parameter_that_python_reserves_takes_an_underscore(photo):
    result = pg.Image(photo).convert(from_="linear", to="srgb").render()

    assert_within_a_level(result, encode(photo / 255))


def test_a_result_stays_on_its_device_and_gives_statistics(photo):
    kept = pg.Image(photo).invert().to_device()
    kept.wait()
    red = kept.statistics(bins=2)[0]

    np.testing.assert_array_equal(kept.invert().render(), photo)
    assert red.mean == pytest.approx(1 - photo[..., 0].mean() / 255)
    assert red.histogram == [(photo[..., 0] >= 128).sum(), (photo[..., 0] < 128).sum()]


def test_a_cube_file_is_a_table(photo, tmp_path):
    file = tmp_path / "negative.cube"
    file.write_text("LUT_1D_SIZE 2\n1 1 1\n0 0 0\n")

    assert_within_a_level(pg.Image(photo).lut(pg.Image.from_cube_file(file)).render(), 255 - photo)


def test_a_notebook_is_shown_a_picture_of_a_modest_size(photo):
    small = pg.Image(np.float32(decode(photo))[..., ::-1], order="bgr")
    large = pg.Image(np.full((40, 4096, 1), 7, np.uint8))

    np.testing.assert_array_equal(PIL.Image.open(io.BytesIO(small._repr_png_())), photo)
    np.testing.assert_array_equal(
        PIL.Image.open(io.BytesIO(large._repr_png_())), np.full((10, 1024), 7)
    )


@pytest.mark.parametrize(
    ("call", "kind", "code", "words"),
    [
        (lambda image: image.apply("blurr"), ValueError, "invalid_argument", "'blur'"),
        (
            lambda image: image.apply("blur", sigm=None),
            ValueError,
            "invalid_argument",
            "takes sigma",
        ),
        (
            lambda image: image.affine(matrix=np.ones((3, 2))),
            ValueError,
            "invalid_argument",
            "2, 3",
        ),
        (lambda image: image.blur(sigma=-1), ValueError, "invalid_argument", "sigma"),
        (lambda image: image.blur(sigma={}), ValueError, "invalid_argument", "takes numbers"),
        (lambda image: image.resize(method="best"), ValueError, "invalid_argument", "cubic"),
        (
            lambda image: image.apply("vec4 mainColor(vec4 c) { d; }"),
            ValueError,
            "invalid_filter",
            ":1",
        ),
        (lambda image: image.apply("no such.glsl"), OSError, "io", "no such.glsl"),
        (lambda image: image.render(devices="an abacus"), pg.Error, "no_device", "abacus"),
    ],
)
def test_errors_have_a_class_a_code_and_a_message(photo, call, kind, code, words):
    with pytest.raises(kind, match=words) as raised:
        call(pg.Image(photo))

    assert isinstance(raised.value, pg.Error)
    assert raised.value.code == code


def test_an_unknown_option_is_refused(photo):
    with pytest.raises(TypeError, match=r"'device'.*devices"):
        pg.Image(photo).render(device="gpu")
