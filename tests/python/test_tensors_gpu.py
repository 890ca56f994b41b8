"""Tensors of PyTorch, CuPy and JAX on a real GPU. pytest takes this file only if it is named."""

import gc
import os
import time

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # The libraries share the card.

import cupy
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import polyglaze as pg
import reference
from manual import run_gpu_section
from reference import noise
from traces import counting_spans

SHAPE = (120, 160, 3)
ROUNDS = 1000

# For `torch.cuda._sleep`, which keeps a stream busy for so many cycles.
CYCLES_IN_A_MILLISECOND = 2_000_000


@pytest.fixture
def pixels():
    return noise(*SHAPE)


def on_gpu(array):
    tensor = torch.from_numpy(array).cuda()
    torch.cuda.synchronize()
    return tensor


def keep_busy(stream, milliseconds):
    """Delays a stream of PyTorch's or CuPy's, so that work which does not follow it runs early."""
    if not isinstance(stream, torch.cuda.Stream):
        stream = torch.cuda.ExternalStream(stream.ptr)
    with torch.cuda.stream(stream):
        torch.cuda._sleep(int(milliseconds * CYCLES_IN_A_MILLISECOND))


def negative_of(tensor):
    return pg.Image(tensor).invert().to_device(dtype=np.uint8)


def test_tensors_go_round_all_the_libraries_with_no_wait_and_no_transfer(pixels, tmp_path):
    base = on_gpu(pixels)
    results = on_gpu(np.zeros((ROUNDS, *SHAPE), np.uint8))
    first, last = torch.cuda.Stream(), torch.cuda.Stream()
    middle = cupy.cuda.Stream(non_blocking=True)
    add_two = jax.jit(lambda array: array + jnp.uint8(2))

    def go_round(number):
        keep_busy((first, middle, last)[number % 3], 2)
        with torch.cuda.stream(first), middle:
            source = base + number % 256
            array = pg.Image(source).invert().render(out=cupy.empty(SHAPE, cupy.uint8))
            source.zero_()
            array += 1
            in_jax = add_two(jnp.from_dlpack(negative_of(array[::-1])))
            array.fill(0)
            array = cupy.from_dlpack(negative_of(in_jax)) + 3
            result = negative_of(array)
        with torch.cuda.stream(last):
            results[number] = torch.from_dlpack(result)

    def check_all_rounds():
        for number in range(ROUNDS):
            go_round(number)
        torch.cuda.synchronize()
        for number, actual in enumerate(results.cpu().numpy()):
            expected = ~(~(~(~(pixels + np.uint8(number % 256)) + 1)[::-1] + 2) + 3)
            assert_array_equal(actual, expected, f"in round {number}")
        results.zero_()
        torch.cuda.synchronize()

    check_all_rounds()  # A trace adds events to the streams, so the rounds run without one too.
    with counting_spans(tmp_path) as spans:
        check_all_rounds()
    assert spans["kernels"] >= 4 * ROUNDS
    assert spans["uploads"] == spans["downloads"] == 0


def test_the_host_does_not_wait_and_the_memory_is_kept(pixels, main_job):
    stream = torch.cuda.Stream()
    base, out = on_gpu(pixels), on_gpu(np.zeros(SHAPE, np.uint8))
    prepared = main_job.prepare(base)

    def queue_work():
        main_job(base.clone(), out=out)
        prepared(base.clone(), out=out)
        return torch.from_dlpack(main_job(pg.Image(base.clone())).to_device(dtype=np.uint8))

    with torch.cuda.stream(stream):
        warm = [queue_work(), queue_work()]  # Builds the kernels, and fills the pools.
        torch.cuda.synchronize()
        del warm
        time.sleep(0.1)
        allocated = torch.cuda.memory_allocated()

        keep_busy(stream, 1000)
        result = queue_work()
        gc.collect()
        assert not stream.query()
        assert torch.cuda.memory_allocated() >= allocated + 3 * base.numel()

        for tensor in (result, out):
            reference.assert_within_a_level(tensor.cpu().numpy(), reference.main_job(pixels))
    time.sleep(0.1)
    assert torch.cuda.memory_allocated() == allocated


def test_a_lazy_image_follows_the_stream_of_each_render(pixels):
    source = on_gpu(pixels)
    negative = pg.Image(source).invert()
    for value in range(4):
        stream = torch.cuda.Stream()
        with torch.cuda.stream(stream):
            keep_busy(stream, 20)
            source.fill_(value)
            assert_array_equal(negative.render(out=torch.empty_like(source)).cpu(), 255 - value)


def test_views_are_read_and_written_in_place(pixels):
    planes = on_gpu(pixels.transpose(2, 0, 1).copy())
    wide = on_gpu(np.zeros((SHAPE[0], 2 * SHAPE[1], 4), np.uint8))
    pg.Image(planes.permute(1, 2, 0)).invert().render(out=wide[:, 1::2, 1:])
    expected = np.zeros(wide.shape, np.uint8)
    expected[:, 1::2, 1:] = 255 - pixels
    assert_array_equal(wide.cpu(), expected)

    floats = cupy.asarray(pixels.astype(np.float32))
    assert_array_equal(pg.Image(floats[::-1, ::-1, ::-1]).render(), pixels[::-1, ::-1, ::-1])
    repeated = on_gpu(pixels[:1]).expand(SHAPE)
    assert_array_equal(pg.Image(repeated).render(), np.broadcast_to(pixels[:1], SHAPE))


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float16", "float32"])
def test_each_library_takes_a_result_without_a_copy(dtype, pixels):
    image = pg.Image(jnp.asarray(pixels)).blur(sigma=1)
    result = image.to_device(dtype=dtype)

    tensor, array, in_jax = (one.from_dlpack(result) for one in (torch, cupy, jnp))

    assert tensor.data_ptr() == array.data.ptr == in_jax.unsafe_buffer_pointer()
    for values in (tensor.cpu().numpy(), array.get(), np.asarray(in_jax)):
        assert values.dtype == dtype
        assert_array_equal(values, image.render(dtype=dtype))


def test_a_kernel_works_on_tensors():
    add = pg.Kernel("""#version 450
        layout(local_size_x = 64) in;
        layout(std430) readonly buffer Terms { float terms[]; };
        layout(std430) buffer Sums { float sums[]; };
        void main() { sums[gl_GlobalInvocationID.x] += terms[gl_GlobalInvocationID.x]; }""")
    values = np.arange(64 * 48, dtype=np.float32).reshape(64, 48)
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        keep_busy(stream, 20)
        sums = torch.ones(48, 64, device="cuda")
        add.launch(48, {"terms": cupy.asarray(values)[::-1, ::-1], "sums": sums.T})
        add.launch(48, {"terms": jnp.asarray(values.T), "sums": sums})
        assert_array_equal(sums.cpu(), 1 + values[::-1, ::-1].T + values.T)


def test_a_prepared_pipeline_is_captured_into_a_graph_of_pytorch(pixels, main_job):
    source, out = on_gpu(np.zeros(SHAPE, np.uint8)), on_gpu(np.zeros(SHAPE, np.uint8))
    prepared = main_job.prepare(source)
    prepared(source, out=out)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        prepared(source, out=out)

    source.copy_(on_gpu(pixels))
    graph.replay()

    reference.assert_within_a_level(out.cpu().numpy(), reference.main_job(pixels))


def test_wrong_tensors_are_refused_by_their_cause():
    floats = torch.zeros(SHAPE, device="cuda")
    with pytest.raises(pg.ArgumentError, match="bfloat16"):
        pg.Image(floats.bfloat16())
    with pytest.raises(pg.ArgumentError, match="detach"):
        pg.Image(floats.clone().requires_grad_())
    with pytest.raises(pg.ArgumentError, match="not int64"):
        pg.Image(floats.long())
    assert_array_equal(pg.Image(floats.cpu()).render(), 0)


def test_the_manual():
    names = run_gpu_section("docs/python.md")
    torch.cuda.synchronize()
    frame = names["frame"].cpu().numpy()

    light = reference.decode(frame)
    sharp = light + 0.8 * (light - reference.blur(light, 2))
    reference.assert_within_a_level(names["sharp"].cpu().numpy(), reference.encode(sharp))
    np.testing.assert_allclose(names["light"].get(), light, atol=1e-4)
    assert_array_equal(names["negative"], 255 - frame)
    np.testing.assert_allclose(names["planes"].cpu(), frame.transpose(2, 0, 1) / 255, atol=1e-4)
