"""Dask arrays, chunk by chunk, against the result of one render."""

import os
import signal

import dask
import dask.array as da
import numpy as np
import pytest
import zarr
from distributed import Client, LocalCluster, wait

import polyglaze as pg
import reference
from reference import assert_within_a_level, noise

VIGNETTE = """
#pragma input(src, 0)
vec4 mainPixel(ivec2 p) { return src(p) * vec4(vec2(p) / vec2(src_size), 1, 1); }
"""

PIPELINES = {
    "positions": pg.Pipeline().apply(VIGNETTE),
    "reach beyond a chunk": pg.Pipeline().blur(sigma=9),
    "smaller": pg.Pipeline().resize(scale=0.37, method="linear"),
    "turned": pg.Pipeline().rotate(angle=30, expand=True, method="linear"),
    "moved": pg.Pipeline().flip(direction="vertical").crop(x=20, y=3).pad(margin=40),
    "an array as a further input": pg.Pipeline().mask(noise(45, 67, seed=2)),
}


@pytest.fixture(autouse=True)
def _in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.mark.parametrize("pipeline", PIPELINES.values(), ids=PIPELINES)
def test_chunks_leave_no_seams(pipeline, photo):
    result = pipeline(da.from_array(photo, chunks=((7, 30, 0, 1, 7), 24, 2)))

    assert result.npartitions > 1
    np.testing.assert_array_equal(result, pipeline(photo))


def test_several_sources_with_their_own_chunks_and_a_format(photo):
    def blend(first, second):
        image = pg.Image(first, order="bgr")
        return image.arithmetic(pg.Image(second).box(radius=2), operation="multiply")

    grey = noise(45, 67, seed=2)
    result = blend(da.from_array(photo, 30), da.from_array(grey, 11)).to_dask(
        chunks=(25, 25, 1), dtype="float32", channels=1
    )

    assert (result.chunksize, result.dtype) == ((25, 25, 1), np.float32)
    np.testing.assert_array_equal(result, blend(photo, grey).render(dtype="float32", channels=1))


def test_a_chunk_of_a_vast_array_reads_only_its_neighbors():
    read = []

    def make(block_id=None):
        read.append(block_id)
        return np.full((10_000, 100), 10 * block_id[1], np.uint8)

    vast = da.map_blocks(make, chunks=((10_000,) * 3, (100,) * 20), meta=np.uint8([[]]))
    last_columns = pg.Pipeline().dilate(radius=2)(vast).blocks[0, 7].compute()[:, -3:]

    assert sorted(read) == [(row, column) for row in (0, 1) for column in (6, 7, 8)]
    assert (last_columns == [70, 80, 80]).all()


def test_a_further_input_from_dask_makes_the_result_a_dask_array(photo):
    assert isinstance(pg.Pipeline().mask(da.from_array(photo, 30))(photo), da.Array)


def test_other_work_has_another_name_and_the_same_work_the_same(photo):
    source = da.from_array(photo, 30)
    sigmas = (1, 1, 2)
    first, again, other = (pg.Pipeline().blur(sigma=sigma)(source).name for sigma in sigmas)

    assert first == again != other
    assert pg.Pipeline().mask(photo)(source).name != pg.Pipeline().mask(photo[::-1])(source).name


def test_a_reduced_image_gets_smaller_chunks():
    source = da.zeros((8000, 8000), chunks=1000, dtype=np.uint8)

    assert max(pg.Pipeline().resize(scale=0.1)(source).chunksize) <= 200
    assert pg.Pipeline().crop(width=3000, height=3000)(source).chunksize == (1000, 1000)


def test_a_filter_that_reads_anywhere_is_warned_of(photo):
    pipeline = pg.Pipeline().apply(
        "#pragma input(src)\nvec4 mainPixel(ivec2 p) { return src(p.yx); }"
    )
    with pytest.warns(da.PerformanceWarning, match="whole"):
        result = pipeline(da.from_array(photo, 16))

    np.testing.assert_array_equal(result, pipeline(photo))


def test_what_cannot_be_done_is_refused_at_once(photo):
    image = pg.Image(da.from_array(photo, 16))

    assert image._repr_png_() is None
    with pytest.raises(pg.ArgumentError, match="to_dask"):
        image.render()
    with pytest.raises(pg.ArgumentError, match="own devices"):
        image.to_dask(devices=pg.Device.find("auto"))
    with pytest.raises(pg.ArgumentError, match="policy"):
        image.to_dask(policy="random")
    with pytest.raises(pg.ArgumentError, match="curve"):
        image.to_dask(curve="gamma")


def test_chunks_keep_wide_integers_and_further_inputs_are_data_too():
    labels = (np.arange(20, dtype=">u4") + 2**31).reshape(4, 5)
    flipped = pg.Pipeline().flip(direction="vertical")(da.from_array(labels, 3))
    frame, dark = (da.full((16, 16), count, dtype=np.uint16, chunks=9) for count in (5000, 4000))

    assert flipped.dtype == np.uint32
    np.testing.assert_array_equal(flipped, labels[::-1])
    np.testing.assert_array_equal(pg.Pipeline().arithmetic(dark, operation="subtract")(frame), 1000)


def test_rounded_doubles_are_warned_of_before_any_chunk_is_computed():
    with pytest.warns(pg.PrecisionWarning):
        assert pg.Pipeline().blur(sigma=1)(da.zeros((8, 8))).dtype == np.float32


def test_workers_are_sent_a_profile_and_not_its_path(photo, tmp_path):
    file = tmp_path / "p3.icc"
    file.write_bytes(pg.Image(photo, profile="p3").profile)
    expected = pg.Image(photo).render(profile=file)
    result = pg.Image(da.from_array(photo, 30)).to_dask(profile=file)
    file.unlink()

    np.testing.assert_array_equal(result, expected)


def test_a_masked_array_is_refused(photo):
    masked = da.ma.masked_less(da.from_array(photo, 30), 100)
    undeclared = masked.map_blocks(lambda block: block, meta=photo)

    with pytest.raises(pg.ArgumentError, match="masked"):
        pg.Image(masked)
    with pytest.raises(pg.ArgumentError, match="masked"):
        pg.Image(undeclared).to_dask().compute()


def die_once(block, mark, block_id=None):
    """Kills the worker that first computes one of the later blocks."""
    if block_id[:2] == (2, 2) and not mark.exists():
        mark.write_text(str(os.getpid()))
        os.kill(os.getpid(), signal.SIGKILL)
    return block


def test_zarr_to_zarr_on_a_cluster_that_loses_a_worker(main_job, tmp_path):
    photo = noise(400, 500, 3)
    zarr.create_array(tmp_path / "in.zarr", data=photo, chunks=(100, 100, 3))
    mark = tmp_path / "killed"

    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
    ):
        workers = set(client.run(os.getpid).values())
        result = main_job(da.from_zarr(tmp_path / "in.zarr"))
        result = result.map_blocks(die_once, mark, meta=result)
        wait(client.compute(result.to_zarr(tmp_path / "out.zarr", compute=False)))

    stored = zarr.open_array(tmp_path / "out.zarr")[:]
    assert len(workers) == 2
    assert int(mark.read_text()) in workers
    np.testing.assert_array_equal(stored, main_job(photo))
    assert_within_a_level(stored, reference.main_job(photo))
