"""Pipelines, images, filters and errors through pickle."""

import pickle
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import polyglaze as pg
import reference
from reference import CASES, assert_within_a_level, decode, encode, noise

PICKLES = Path(__file__).parent / "pickles"

# By name: a pickle of version 1, the arguments for a pipeline, and the result that it gave then.
VERSION_1_RESULTS = pickle.loads((Path(__file__).parent / "version-1-results.pickle").read_bytes())


def copied(value):
    return pickle.loads(pickle.dumps(value))


def test_a_pipeline(main_job, photo):
    assert_within_a_level(copied(main_job)(photo), reference.main_job(photo))
    assert repr(copied(main_job)) == "<polyglaze.Pipeline [unsharp, exposure, saturation]>"


def test_a_pipeline_takes_its_files_and_further_inputs_along(photo, tmp_path):
    (tmp_path / "dim.glsl").write_text("vec4 mainColor(vec4 c) { return c * vec2(0.5, 1).xxxy; }")
    (tmp_path / "top.glsl").write_text("#pragma use(dimmed = dim(src))")
    other = noise(45, 67, 3, seed=2)
    stored = pickle.dumps(
        pg.Pipeline().apply(tmp_path / "top.glsl").arithmetic(other, operation="multiply")
    )
    for file in tmp_path.iterdir():
        file.unlink()

    assert_within_a_level(pickle.loads(stored)(photo), encode(decode(photo) / 2 * decode(other)))


def test_an_image_keeps_its_encoding_and_shares_its_branches(photo):
    image = pg.Image(photo, order="bgr", curve="linear")
    for _ in range(40):
        image = image.arithmetic(image, operation="add", scale=0.5)

    assert len(pickle.dumps(image)) < 3 * photo.nbytes
    assert_within_a_level(
        copied(image).render(order="rgb", curve="srgb"), encode(photo[..., ::-1] / 255)
    )


def test_a_chain_deeper_than_the_stack(photo):
    image = pg.Image(photo)
    for _ in range(3000):
        image = image.invert()

    assert copied(image).shape == photo.shape


def test_statistics(photo):
    channels = pg.Image(photo).invert().statistics()

    assert copied(channels) == channels


def test_an_error():
    with pytest.raises(pg.Error) as raised:
        pg.Filter("nonsense")
    error = copied(raised.value)

    assert (type(error), error.code, str(error)) == (
        pg.ArgumentError,
        "invalid_filter",
        str(raised.value),
    )


def test_an_image_on_a_device_is_refused(photo):
    with pytest.raises(pg.ArgumentError, match="to_device"):
        pickle.dumps(pg.Image(photo).to_device().invert())


@pytest.mark.parametrize("file", sorted(PICKLES.iterdir()), ids=lambda file: file.name)
def test_pickles_of_every_release_open(file):
    """Each pickle halves the light twice: with a filter that it uses, and with a second input."""
    pipeline, image = pickle.loads(file.read_bytes())
    wedge = np.uint8([[0, 100, 200]])

    assert_within_a_level(pipeline(wedge), encode(decode(wedge) / 4))
    assert_within_a_level(image.render(), encode(decode(wedge) / 4))


@pytest.mark.parametrize("name", VERSION_1_RESULTS)
def test_pickles_of_version_1_keep_the_defaults_that_they_had(name):
    stored, arguments, expected = VERSION_1_RESULTS[name]
    opened = pickle.loads(stored)

    for one in (opened, copied(opened)):
        result = np.asarray(one(*arguments) if arguments else one.to_dask())
        assert result.dtype == expected.dtype
        np.testing.assert_allclose(result, expected, atol=1e-3 if result.dtype.kind == "f" else 1)


def test_an_image_holds_its_profile(tmp_path):
    picture = PIL.Image.open(CASES / "prophoto.tif")
    file = tmp_path / "prophoto.icc"
    file.write_bytes(picture.info["icc_profile"])
    stored = pickle.dumps([pg.Image(picture), pg.Image(np.asarray(picture), profile=file)])
    file.unlink()
    tagged, told = pickle.loads(stored)

    np.testing.assert_array_equal(tagged.render(), told.render(profile="srgb"))
    assert told.profile == picture.info["icc_profile"]


def test_a_pickle_of_a_later_release_is_refused():
    with pytest.raises(pg.ArgumentError, match="later"):
        pg.Pipeline().__setstate__((1000, None))
