"""Runs the manual's Python code, exactly as it is printed there."""

import numpy as np
import PIL.Image
import pytest
import zarr

import polyglaze as pg
import reference
from manual import run_page


@pytest.fixture(autouse=True)
def _files(photo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PIL.Image.fromarray(photo).save("photo.png")
    zarr.create_array("slide.zarr", data=photo, chunks=(32, 32, 3))


def test_the_readme(photo):
    reference.assert_within_a_level(run_page("README.md")["sharp"], reference.main_job(photo))


def test_the_page_on_prepared_pipelines():
    names = run_page("docs/pipelines.md")
    frame, blurred = names["frame"], pg.Image(names["frame"]).blur(sigma=2).render()
    mean = (reference.decode(blurred) + reference.decode(frame[::-1])) / 2

    np.testing.assert_array_equal(names["out"], pg.Image(frame).blur(sigma=4))
    reference.assert_within_a_level(names["mixed"], reference.encode(mean))


def test_the_page_on_tuning(photo, monkeypatch):
    tune = pg.Image.tune  # No winner may reach the cache, which other tests share.
    monkeypatch.setattr(pg.Image, "tune", lambda image, _, **options: tune(image, 1e-9, **options))
    names = run_page("docs/tuning.md")

    assert 0 < names["report"].best_seconds == names["report"].default_seconds
    reference.assert_within_a_level(names["sharp"], reference.main_job(photo))
    with pytest.raises(pg.ArgumentError, match="positive number of seconds"):
        tune(pg.Image(photo), 0)


def test_the_page_on_python(photo):
    names = run_page("docs/python.md")

    reference.assert_within_a_level(names["sharp"], reference.main_job(photo))
    np.testing.assert_array_equal(zarr.open_array("sharp.zarr"), names["pipeline"](photo))
    np.testing.assert_array_equal(names["signal"], 1000)
    assert PIL.Image.open("p3.png").info["icc_profile"] == names["wide"].profile
    np.testing.assert_array_equal(names["tripled"], 3 * np.arange(256))
