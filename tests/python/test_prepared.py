"""Prepared pipelines. The reference is an ordinary render of the same pixels and values."""

import gc
import pickle
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_array_equal

import polyglaze as pg
from reference import noise


def exposed(pixels, stops, **options):
    return pg.Pipeline().exposure(stops=stops)(pixels, **options)


@pytest.fixture
def exposure():
    return pg.Pipeline().exposure(stops=pg.Variable("stops", -1))


def test_new_pixels_and_values_within_a_range_need_no_build(device, photo):
    sigma = pg.Variable("sigma", 1, range=(0, 6))
    report = pg.RenderReport()
    sharpen = pg.Pipeline().unsharp(sigma=sigma).prepare(photo, devices=device, report=report)

    for seed, value in enumerate([0.5, 6, 2]):
        frame = noise(45, 67, 3, seed=seed)
        result = sharpen(frame, sigma=value)

        assert (report.programs_compiled, report.devices) == (0, [device])
        assert_array_equal(result, pg.Image(frame).unsharp(sigma=value).render(devices=device))


def test_a_keyword_holds_for_one_call(exposure, photo):
    prepared = exposure.prepare(photo)

    assert_array_equal(prepared(photo, stops=1), exposed(photo, 1))
    assert_array_equal(prepared(photo), exposed(photo, -1))
    assert_array_equal(prepared(photo, stops=np.float32(2)), exposed(photo, 2))
    assert_array_equal(prepared(photo, stops=None), exposed(photo, -1))


def test_outside_a_prepared_pipeline_a_variable_is_its_initial_value(exposure, photo):
    image = pg.Image(photo).exposure(stops=pg.Variable("stops", -1))

    assert_array_equal(exposure(photo), exposed(photo, -1))
    assert_array_equal(pickle.loads(pickle.dumps(image)), exposed(photo, -1))


@pytest.mark.parametrize(
    ("keywords", "given", "gives"),
    [
        ({}, np.uint8, np.uint8),
        ({"dtype": np.float32}, np.float32, np.float32),
        ({"input_dtype": np.uint8, "dtype": np.float32}, np.uint8, np.float32),
    ],
)
def test_a_shape_in_place_of_an_example(exposure, photo, keywords, given, gives):
    prepared = exposure.prepare(photo.shape, **keywords)
    pixels = photo.astype(given)

    assert (prepared.shape, prepared.dtype) == (photo.shape, gives)
    assert_array_equal(prepared(pixels), exposed(pixels, -1, dtype=gives))


def test_the_encoding_describes_the_input_and_the_result(photo):
    pipeline = pg.Pipeline().hue(angle=90)
    keywords = {"order": "bgr", "curve": "linear"}
    prepared = pipeline.prepare(photo, **keywords)

    for pixels in (photo, photo[:, ::-1]):
        assert_array_equal(prepared(pixels), pipeline(pixels, **keywords))


def test_it_takes_whatever_an_image_is_made_from(exposure, photo):
    prepared = exposure.prepare(photo)
    broadcast = np.broadcast_to(photo[0], photo.shape)
    deep = photo.astype(np.uint16) * 257

    for pixels in (photo[:9], photo[::-1, ::2], broadcast, deep, PIL.Image.fromarray(photo)):
        assert_array_equal(prepared(pixels), exposed(pixels, -1, dtype=np.uint8))
    assert_array_equal(prepared(pg.Image(photo)), exposed(photo, -1))


def test_grey_keeps_the_axes_of_the_example(exposure, photo):
    for grey in (photo[..., 0].copy(), photo[..., :1].copy()):
        assert_array_equal(exposure.prepare(grey)(grey), exposed(grey, -1), strict=True)


def test_out_may_have_any_strides_or_be_the_input(exposure, photo):
    prepared, expected = exposure.prepare(photo), exposed(photo, -1)

    for out in (np.zeros_like(photo), np.zeros((90, 67, 3), np.uint8)[::-2], photo):
        assert prepared(photo, out=out) is out
        assert_array_equal(out, expected)


def test_choices_vectors_and_matrices(photo):
    def chain(direction, offset, matrix):
        return pg.Pipeline().flip(direction=direction).color_matrix(matrix=matrix, offset=offset)

    initial = {"direction": "vertical", "offset": (0, 0, 0), "matrix": np.eye(3)}
    values = {"direction": "diagonal", "offset": [0.1, 0, 0], "matrix": np.tri(3) / 3}
    prepared = chain(*(pg.Variable(*one) for one in initial.items())).prepare(photo)

    assert_array_equal(prepared(photo, **values), chain(**values)(photo))
    assert_array_equal(prepared(photo), chain(**initial)(photo))


def test_weights_in_two_dimensions_keep_their_width(photo):
    prepared = pg.Pipeline().convolve(weights=pg.Variable("taps", np.eye(1, 3))).prepare(photo)
    taps = [[0.5, 0.25, 0.25]]

    assert_array_equal(prepared(photo, taps=taps), pg.Image(photo).convolve(weights=taps))
    with pytest.raises(pg.ArgumentError, match="as many columns"):
        prepared(photo, taps=np.transpose(taps))


def test_further_inputs_and_shared_variables_also_after_pickling(photo):
    def chain(other, stops):
        return pg.Pipeline().exposure(stops=stops).arithmetic(other).exposure(stops=stops)

    initial, other = noise(45, 67, 3, seed=2), noise(45, 67, 3, seed=3)
    pipeline = chain(pg.Variable("other", initial), pg.Variable("stops", 0, range=(-2, 2)))

    for one in (pipeline, pickle.loads(pickle.dumps(pipeline))):
        prepared = one.prepare(photo)
        assert_array_equal(prepared(photo, other=other, stops=-1), chain(other, -1)(photo))
        assert_array_equal(prepared(photo), chain(initial, 0)(photo))


def test_images_on_a_device_go_in_and_out(device, exposure, photo):
    kept = pg.Image(photo).to_device(devices=device)
    prepared = exposure.prepare(kept, devices=device)

    once = prepared.to_device(kept)
    twice = prepared.to_device(once, stops=-2)

    expected = kept.exposure(stops=-1).render()
    assert_array_equal(once, expected)
    assert_array_equal(twice, exposed(expected, -2, devices=device))


def test_it_keeps_fixed_inputs_alive_but_not_those_of_a_call(photo):
    prepared = pg.Pipeline().arithmetic(noise(45, 67, 3, seed=2)).prepare(photo.copy())
    pixels, out = photo.copy(), np.empty_like(photo)
    given = [weakref.ref(pixels), weakref.ref(out)]
    prepared(pixels, out=out)
    del pixels, out
    gc.collect()

    assert [one() for one in given] == [None, None]
    assert_array_equal(prepared(photo), pg.Image(photo).arithmetic(noise(45, 67, 3, seed=2)))


def test_the_usual_call_runs_no_python_but_its_own_method(exposure, photo):
    prepared, out = exposure.prepare(photo), np.empty_like(photo)
    called = []

    sys.setprofile(lambda frame, event, _: event == "call" and called.append(frame.f_code.co_name))
    try:
        prepared(photo, out=out, stops=1)
        prepared(photo, stops=(0.5,))
    finally:
        sys.setprofile(None)

    assert called == ["__call__", "__call__"]


def test_in_the_background(exposure, photo):
    exposure.prepare(photo, background=True)  # Dropped at once, which stops it.
    prepared = exposure.prepare(photo, background=True)

    assert_array_equal(prepared(photo), exposed(photo, -1))
    prepared.wait()
    assert prepared.is_ready


def test_threads_take_turns(exposure, photo):
    prepared = exposure.prepare(photo)
    stops = np.linspace(-2, 2, 16)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda one: prepared(photo, stops=one), stops))

    assert_array_equal(results, [exposed(photo, one) for one in stops])


def test_float64_data_warns_once(exposure):
    data = np.full((4, 5), 0.1)
    with pytest.warns(pg.PrecisionWarning) as caught:
        result = exposure.prepare(data)(data)

    assert [one.filename for one in caught] == [__file__]
    np.testing.assert_allclose(result, 0.05)


def test_wrong_calls_are_refused_and_leave_it_usable(exposure, photo):
    prepared = exposure.prepare(photo)
    read_only = photo.copy()
    read_only.flags.writeable = False

    for words, arguments in {
        "'stops' takes numbers": {"stops": {}},
        "stops": {"stops": 1000},
        "prepared for 3 channels of uint8": {"out": photo.astype(np.int8)},
        "read-only": {"out": read_only},
        "67x9": {"out": photo[:9].copy()},
    }.items():
        with pytest.raises(pg.ArgumentError, match=words):
            prepared(photo, **arguments)
    with pytest.raises(pg.ArgumentError, match="masked"):
        prepared(np.ma.masked_less(photo, 9))
    with pytest.raises(pg.ArgumentError, match="filter"):
        prepared(pg.Image(photo).invert())
    with pytest.raises(TypeError, match="'stop'; there are: out, stops"):
        prepared(photo, stop=1)
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(prepared)

    assert_array_equal(prepared(photo), exposed(photo, -1))


def test_wrong_preparations_are_refused(exposure, photo):
    for words, wrong in {
        "identifier": lambda: pg.Variable("out", 1),
        "initial value": lambda: pg.Variable("stops", None),
        "range": lambda: pg.Variable("stops", 3, range=(0, 1)),
        "two variables": lambda: exposure.gamma(gamma=pg.Variable("stops", 1)).prepare(photo),
        "input_dtype": lambda: exposure.prepare(photo, input_dtype=np.uint8),
        "progress": lambda: exposure.prepare(photo, progress=print),
        "shape": lambda: exposure.prepare((4, 5, 6)),
    }.items():
        with pytest.raises(pg.ArgumentError, match=words):
            wrong()
