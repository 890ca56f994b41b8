"""CUDA tensors through DLPack, on the mock of CUDA's driver.

The mock runs queued work only when something waits for it, so any missing order gives old pixels.
"""

import contextlib
import ctypes
import gc
import pickle
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import polyglaze as pg
import reference
import small_tensors
from reference import noise
from small_tensors import Consumed, ExchangeTensor, InterfaceTensor, Tensor, new_stream, on
from traces import counting_spans

SHAPE = (6, 10, 3)
WITH_STREAMS = (ExchangeTensor, InterfaceTensor)
ADD = """#version 450
layout(local_size_x = 4) in;
layout(std430) readonly buffer Terms { float terms[]; };
layout(std430) buffer Sums { float sums[]; };
void main() { sums[gl_GlobalInvocationID.x] += terms[gl_GlobalInvocationID.x]; }
"""

small_tensors.driver.mock_cuda_count.restype = ctypes.c_int64


def count_of(name):
    return small_tensors.driver.mock_cuda_count(name.encode())


@contextlib.contextmanager
def device_held():
    """Meanwhile the device runs nothing, and the host must not wait for it."""
    small_tensors.driver.mock_cuda_hold(1)
    waits = count_of("waits")
    try:
        yield
        assert count_of("waits") == waits
    finally:
        small_tensors.driver.mock_cuda_hold(0)


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.002)
    return condition()


def blank(kind, shape=SHAPE, dtype=np.uint8):
    return kind(np.zeros(shape, dtype))


@pytest.fixture
def pixels():
    return noise(*SHAPE)


@pytest.fixture(autouse=True)
def _on_a_stream_of_its_own():
    with on(new_stream()):
        yield


@pytest.mark.parametrize("kind", [*WITH_STREAMS, Tensor])
def test_a_tensor_is_filtered_into_another_with_no_transfer(kind, pixels, main_job, tmp_path):
    source, out = kind(pixels), blank(kind)

    with counting_spans(tmp_path) as spans:
        assert main_job(pg.Image(source)).render(out=out) is out

    reference.assert_within_a_level(out.read(), reference.main_job(pixels))
    assert spans["kernels"] > 0
    assert spans["uploads"] == spans["downloads"] == 0
    with counting_spans(tmp_path) as spans:
        assert_array_equal(pg.Image(source).render(), pixels)
    assert spans["downloads"] > 0


@pytest.mark.parametrize("kind", WITH_STREAMS)
def test_each_render_joins_the_stream_that_is_current_then(kind, pixels):
    source = kind(pixels)
    negative = pg.Image(source).invert()
    negative.render(out=blank(kind))
    source.read()
    for seed, stream in enumerate((new_stream(), 0, new_stream())):
        with on(stream):
            values, out = noise(*SHAPE, seed=seed), blank(kind)
            with device_held():
                source.write(values)
                negative.render(out=out, max_tile_edge=4)
                source.write(0)
            assert_array_equal(out.read(), 255 - values)
            source.read()


def test_two_libraries_with_two_streams_are_both_followed(pixels, monkeypatch):
    theirs = SimpleNamespace(ptr=new_stream())
    cupy = SimpleNamespace(cuda=SimpleNamespace(get_current_stream=lambda _: theirs))
    monkeypatch.setitem(sys.modules, "cupy", cupy)

    def export(self, stream, max_version):
        with on(theirs.ptr):
            return self.capsule_for(stream, small_tensors.Versioned)

    array_type = type("ndarray", (Tensor,), {"__module__": "cupy", "__dlpack__": export})
    source = ExchangeTensor(pixels)
    with on(theirs.ptr):
        out = blank(array_type)

    pg.Image(source).invert().render(out=out)
    source.write(0)
    source.read()

    with on(theirs.ptr):
        assert_array_equal(out.read(), 255 - pixels)


def test_a_library_without_streams_is_followed_at_each_render_and_waited_for_as_out(pixels):
    source = blank(Tensor)
    negative = pg.Image(source).invert()
    followed, out = blank(ExchangeTensor), blank(Tensor)
    negative.render(out=blank(ExchangeTensor))
    negative.render()

    with device_held():
        source.write(pixels)
        negative.render(out=followed)
    negative.render(out=out)

    with on(new_stream()):
        assert_array_equal(out.read(), 255 - pixels)
    assert_array_equal(followed.read(), 255 - pixels)


def test_threads_render_one_image_on_their_own_streams(pixels):
    source = ExchangeTensor(pixels)
    source.read()
    negative = pg.Image(source).invert()

    def render(_):
        with on(new_stream()):
            return negative.render(out=blank(ExchangeTensor)).read()

    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(render, range(24)):
            assert_array_equal(result, 255 - pixels)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize(
    "choose",
    [
        lambda whole: whole[:3].transpose(1, 2, 0),
        lambda whole: whole[:, ::2, :3],
        lambda whole: whole[::-1, ::-1, ::-1],
        lambda whole: whole[1:, :, 1],
    ],
    ids=["planes", "gaps", "flipped", "grey"],
)
def test_views_are_read_and_written_in_place(choose, dtype):
    values = noise(5, 7, 4).astype(dtype)
    source, out = InterfaceTensor(values), blank(InterfaceTensor, values.shape, dtype)

    pg.Image(source.view(choose), curve="data").render(out=out.view(choose))

    expected = np.zeros_like(values)
    choose(expected)[...] = choose(values)
    assert_array_equal(out.read(), expected)


def test_a_broadcast_tensor_is_a_further_input(pixels):
    row = ExchangeTensor(pixels[:1]).view(lambda one: np.broadcast_to(one, SHAPE))
    image = pg.Image(pixels, curve="data").arithmetic(row, operation="subtract")

    result = image.render(out=blank(ExchangeTensor)).read()

    assert_array_equal(result, (pixels.astype(int) - pixels[:1]).clip(0))


def test_out_may_overlap_a_source_through_another_pointer():
    values = noise(12, 10, 3)
    whole = ExchangeTensor(values)
    above, below = whole.view(lambda one: one[:-2]), whole.view(lambda one: one[2:])

    pg.Image(above).invert().render(out=below, max_tile_edge=2)

    assert_array_equal(whole.read(), np.concatenate([values[:2], 255 - values[:-2]]))


@pytest.mark.parametrize("kind", [*WITH_STREAMS, Tensor])
def test_the_memory_is_kept_until_the_work_has_ended_and_no_longer(kind, pixels):
    source, out = kind(pixels), blank(ExchangeTensor)
    pg.Image(source).invert().render(out=out).read()

    with device_held():
        pg.Image(source).invert().render(out=out)
        gc.collect()
        time.sleep(0.02)
        assert source.is_exported()
        assert out.is_exported()

    out.read()
    assert eventually(lambda: not source.is_exported() and not out.is_exported())


def test_python_exits_with_work_in_flight(run_python):
    code = f"""
        import sys
        sys.path.insert(0, {str(Path(__file__).parent)!r})
        import numpy as np, polyglaze as pg
        from small_tensors import ExchangeTensor
        tensor = ExchangeTensor(np.zeros((4, 4), np.uint8))
        kept = pg.Image(tensor).invert()
        kept.render(out=tensor)
        print("queued")
    """
    assert run_python(code) == "queued\n"


@pytest.mark.parametrize("max_version", [None, (1, 2)])
def test_a_result_is_exported_for_the_consumers_stream(max_version, pixels):
    source = ExchangeTensor(pixels)
    pg.Image(source).invert().to_device(dtype=np.uint8).wait()
    result = pg.Image(source).invert().to_device(dtype=np.uint8)
    assert result.__dlpack_device__() == (2, 0)

    with on(new_stream()):
        with device_held():
            consumed = Consumed(result, max_version=max_version)
        del result
        pg.Image(blank(ExchangeTensor)).to_device(dtype=np.uint8).wait()  # It needs other memory.
        assert_array_equal(consumed.read(), 255 - pixels)
    assert isinstance(consumed.managed, small_tensors.Versioned) == bool(max_version)
    consumed.close()


def test_an_export_has_the_shape_and_the_values_of_a_render(pixels):
    image = pg.Image(ExchangeTensor(pixels))
    grey = pg.Image(ExchangeTensor(pixels[..., 0]))

    light = Consumed(image.to_device(dtype=np.float32, order="bgr")).read()

    np.testing.assert_allclose(light, reference.decode(pixels[..., ::-1]), atol=1e-5)
    assert_array_equal(
        Consumed(grey.to_device(dtype=np.uint16, curve="data")).read().shape, (6, 10)
    )
    assert_array_equal(Consumed(image.invert()).read(), 255 - pixels)
    assert_array_equal(Consumed(image.to_device()).read(), pixels)
    assert_array_equal(np.from_dlpack(image.to_device()), pixels)


def test_numpy_gets_any_result_and_a_host_array_stays_on_the_host(pixels):
    negate = pg.Pipeline().invert().prepare(pixels)
    of_arrays = [pg.Image(pixels).invert().to_device(), negate.to_device(pixels)]
    tensor = pg.Image(ExchangeTensor(pixels))
    on_card = [tensor.invert(), negate.to_device(tensor), of_arrays[0].to_device(dtype=np.uint8)]

    assert [image.__dlpack_device__()[0] for image in of_arrays + on_card] == [1, 1, 2, 2, 2]
    for image in of_arrays + on_card:
        assert_array_equal(np.from_dlpack(image), 255 - pixels)


def test_an_export_outlives_the_release_of_its_device(pixels):
    consumed = Consumed(pg.Image(pixels).to_device(dtype=np.uint8))

    pg.Device.find("cuda").release()

    assert_array_equal(consumed.read(), pixels)
    allocations = count_of("allocations")
    consumed.close()
    assert count_of("allocations") == allocations - 1


def test_a_device_is_released_while_another_thread_wraps_and_drops_tensors(run_python):
    code = f"""
        import contextlib, faulthandler, sys, threading
        sys.path.insert(0, {str(Path(__file__).parent)!r})
        import numpy as np, polyglaze as pg
        from small_tensors import ExchangeTensor
        faulthandler.dump_traceback_later(60, exit=True)
        tensor, device = ExchangeTensor(np.zeros((4, 4), np.uint8)), pg.Device.find("cuda")
        is_done = False

        def release():
            while not is_done:
                with contextlib.suppress(pg.ArgumentError):
                    device.release()

        threading.Thread(target=release).start()
        for _ in range(300):
            len([pg.Image(tensor) for _ in range(30)])
        is_done = True
        print("done")
    """
    assert run_python(code) == "done\n"


def test_a_table_and_a_small_array_do_not_make_the_host_wait(pixels):
    weights = np.zeros((7, 7))
    weights[3, 3] = 1
    source, out = pg.Image(ExchangeTensor(pixels // 2), curve="data"), blank(ExchangeTensor)

    def render(added):
        addend = pg.Image(np.full(SHAPE, added, np.uint8), curve="data")
        source.convolve(weights=weights).arithmetic(addend).render(out=out)

    render(0)
    with device_held():
        for added in range(1, 6):
            render(added)

    assert_array_equal(out.read(), pixels // 2 + 5)


def test_ptx_runs_on_a_tensor_whatever_the_environment_selects(monkeypatch):
    monkeypatch.setenv("POLYGLAZE_DEVICE", "native")
    source = """.version 6.0
        .target sm_50
        .address_size 64
        .visible .entry store(.param .u64 words) {
            .reg .b64 %address;
            ld.param.u64 %address, [words];
            st.global.u32 [%address], 7;
            ret;
        }"""
    words = blank(ExchangeTensor, 2, np.int32)

    pg.Kernel.from_ptx(source, "store").launch(1, {"words": words})

    assert_array_equal(words.read(), [7, 0])


def test_an_export_takes_the_arguments_of_the_standard(pixels):
    def fresh():
        return pg.Image(ExchangeTensor(pixels)).to_device(dtype=np.uint8)

    for stream in (None, 1, 2):
        consumed = Consumed(fresh(), stream=stream)
        with on(0):
            assert_array_equal(consumed.read(), pixels)
    result = fresh()
    same = Consumed(result, stream=-1, dl_device=(2, 0), copy=False)
    copied = Consumed(result, max_version=(1, 0), copy=True)
    assert same.tensor.data == Consumed(result).tensor.data != copied.tensor.data
    assert copied.managed.flags == 2
    assert_array_equal(copied.read(), pixels)
    assert Consumed(result, stream=None, dl_device=(1, 0)).tensor.device[0] == 1
    for wrong in ({"stream": 0}, {"dl_device": (2, 1)}, {"dl_device": (1, 0), "copy": False}):
        with pytest.raises(BufferError):
            result.__dlpack__(**wrong)


@pytest.mark.parametrize("kind", WITH_STREAMS)
def test_a_prepared_pipeline_takes_tensors_and_keeps_none(kind, pixels):
    fixed, example = noise(*SHAPE, seed=2) // 4, noise(*SHAPE, seed=3) // 4
    other = pg.Variable("other", kind(example))
    steps = pg.Pipeline().arithmetic(kind(fixed)).arithmetic(other)
    prepared = steps.prepare(blank(kind), curve="data")
    prepared(blank(kind), out=blank(kind)).read()
    for given in (None, pixels // 8):
        source, out = kind(pixels // 4), blank(kind)
        keywords = {} if given is None else {"other": kind(given)}

        with device_held():
            assert prepared(source, out=out, **keywords) is out
            source.write(0)

        assert_array_equal(out.read(), pixels // 4 + fixed + (example if given is None else given))
    assert eventually(lambda: not source.is_exported() and not out.is_exported())
    assert_array_equal(Consumed(prepared.to_device(blank(kind))).read(), fixed + example)
    with pytest.raises(pg.ArgumentError, match="prepared for 3 channels of uint8"):
        prepared(source, out=blank(kind, dtype=np.float32))


def test_a_prepared_call_is_captured_into_a_graph(pixels):
    source, out, stream = blank(ExchangeTensor), blank(ExchangeTensor), small_tensors.current.stream
    prepared = pg.Pipeline().invert().prepare(source)
    prepared(source, out=out)
    graph = ctypes.c_void_p()

    small_tensors.call("cuStreamBeginCapture_v2", stream, 0)
    prepared(source, out=out)
    small_tensors.call("cuStreamEndCapture", stream, ctypes.byref(graph))

    source.write(pixels)
    executable = small_tensors.made_by("cuGraphInstantiateWithFlags", graph, 0)
    small_tensors.call("cuGraphLaunch", executable, stream)
    assert_array_equal(out.read(), 255 - pixels)


@pytest.mark.parametrize("kind", [*WITH_STREAMS, Tensor])
def test_a_kernel_works_on_tensors_of_any_strides(kind):
    values = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    add, sums = pg.Kernel(ADD), kind(values)
    backward = kind(values).view(lambda one: one[::-1, :, ::-1])

    event = add.launch(6, {"terms": backward, "sums": sums})
    add.launch(6, {"terms": pg.Buffer(values), "sums": sums.view(np.transpose)})

    expected = values + values[::-1, :, ::-1] + values.reshape(4, 3, 2).transpose()
    assert_array_equal(sums.read(), expected)
    assert [device.api for device in event.devices()] == ["cuda"]


def test_a_launch_on_tensors_does_not_wait():
    values = np.arange(8, dtype=np.float32)
    add, terms, sums = pg.Kernel(ADD), ExchangeTensor(values), ExchangeTensor(values)
    add.launch(2, {"terms": terms, "sums": sums})

    with device_held():
        add.launch(2, {"terms": terms, "sums": sums})
        terms.write(0)

    assert_array_equal(sums.read(), 3 * values)


def test_a_buffer_is_the_tensors_memory():
    values = np.arange(12, dtype=np.int32).reshape(4, 3)
    tensor = ExchangeTensor(values)
    buffer = pg.Buffer(tensor)

    buffer[1:2].fill(-1)
    buffer[2:].write(ExchangeTensor(values[:2]).view(lambda one: one[:, ::-1]))

    expected = [[0, 1, 2], [-1, -1, -1], [2, 1, 0], [5, 4, 3]]
    assert_array_equal(tensor.read(), expected)
    assert_array_equal(buffer.read(), expected)
    assert_array_equal(pg.Texture(tensor, normalized=False).read(), expected)


def changed(tensor, **attributes):
    vars(tensor).update(attributes)
    return tensor


@pytest.mark.parametrize("kind", WITH_STREAMS)
def test_wrong_tensors_are_refused_by_their_cause(kind):
    image = pg.Image(blank(kind))
    read_only = changed(blank(kind, 4, np.float32), flags=1)
    repeated = blank(kind, (1, 10, 3)).view(lambda one: np.broadcast_to(one, SHAPE))
    with on(0):
        elsewhere = kind(np.zeros(SHAPE, np.uint8), ordinal=1)
    attempts = {
        "bfloat16": lambda: pg.Image(changed(blank(kind, dtype=np.float16), type_code=4)),
        "detach": lambda: pg.Image(changed(blank(kind), requires_grad=True)),
        "not int32": lambda: pg.Image(blank(kind, dtype=np.int32)),
        "permute": lambda: pg.Image(blank(kind, (3, 8, 8))),
        "empty": lambda: pg.Image(blank(kind).view(lambda one: one[:0])),
        "'out' is read-only": lambda: image.render(out=changed(blank(kind), flags=1)),
        "overlap": lambda: image.render(out=repeated),
        "destination is 4x4": lambda: image.render(out=blank(kind, (4, 4, 3))),
        "two cards": lambda: image.render(out=elsewhere),
        "only there": lambda: image.render(devices="native"),
        "cannot leave": lambda: pickle.dumps(image),
        "not converted": lambda: pg.Buffer(blank(kind), np.float32),
        "tensor is read-only": lambda: pg.Buffer(read_only).fill(0),
        "may write 'sums'": lambda: pg.Kernel(ADD).launch(1, {"sums": read_only}),
        "type 10": lambda: pg.Image(SimpleNamespace(__dlpack_device__=lambda: (10, 0))),
    }
    for cause, attempt in attempts.items():
        with on(0), pytest.raises(pg.ArgumentError, match=cause):
            attempt()
