"""Compute kernels, with buffers and textures."""

from pathlib import Path

import numpy as np
import pytest

import polyglaze as pg

KERNELS = Path(__file__).parents[2] / "examples" / "kernels"

AXPY = """#version 450
layout(local_size_x = 4) in;
layout(constant_id = 0) const int offset = 0;
layout(std430, binding = 0) buffer Values { float values[]; };
uniform vec2 line;
uniform uint count;
void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < count) values[i] = line.x * values[i] + line.y + float(offset);
}
"""


def test_a_reduction_runs_or_is_declined(device):
    numbers = np.random.default_rng(1).random(100_003, np.float32)
    reduce = pg.Kernel.from_file(KERNELS / "reduction.comp")
    arguments = {"values": pg.Buffer(numbers), "sums": pg.Buffer.empty(8)}
    if device.api == "gl-fragment":
        with pytest.raises(pg.Error) as raised:
            reduce.launch(8, arguments, devices=device)
        assert raised.value.code == "unsupported"
        return

    assert reduce.launch(8, arguments, devices=device).devices() == [device]
    assert arguments["sums"].read().sum() == pytest.approx(numbers.sum(dtype=float), rel=1e-5)


def test_takes_numbers_lists_constants_views_and_a_split():
    kernel = pg.Kernel(AXPY).specialize({"offset": 100})
    values = pg.Buffer(np.arange(12, dtype=np.float32).reshape(4, 3).T)
    arguments = {"values": values[1:], "line": np.array([2, 0.5]), "count": np.int64(7)}

    kernel.launch((2, 1), arguments, split={"values": 16}).wait()

    assert kernel.group_size == (4, 1, 1)
    assert [one.name for one in kernel.parameters if one.written] == ["values"]
    assert values.read().tolist() == [
        [0, 3, 6, 9],
        [102.5, 108.5, 114.5, 120.5],
        [104.5, 110.5, 116.5, 11],
    ]


def test_textures_are_sampled_and_stored():
    kernel = pg.Kernel("""#version 450
        layout(local_size_x = 1) in;
        uniform sampler2D table;
        layout(r32f) uniform writeonly image2D result;
        void main() { imageStore(result, ivec2(1, 0), texture(table, vec2(1.5, 0.5))); }
    """)
    table = pg.Texture(np.uint8([[0, 255]]))
    result = pg.Texture(np.zeros((1, 2), np.float32))

    kernel.launch(1, {"table": (table, pg.Sampler("linear", "repeat")), "result": result})

    assert np.asarray(result).tolist() == [[0, 0.5]]


def test_opencl_c_takes_wide_integers_structs_and_local_memory():
    source = """
        typedef struct { int a; float b; } Pair;
        kernel void f(global ulong* out, ulong wide, Pair pair, local int* spare) {
            spare[0] = pair.a;
            out[0] = wide + spare[0] + (ulong)pair.b;
        }"""
    out = pg.Buffer.empty(2, np.uint64)
    out.fill(9)
    pair = np.array((1, 2.0), "i4,f4").tobytes()
    arguments = {"out": out, "wide": 2**63 + 1, "pair": pair, "spare": pg.LocalMemory(4)}

    pg.Kernel.from_opencl(source, "f").launch(1, arguments, group_size=1)

    assert out.read().tolist() == [2**63 + 4, 9]


def test_opencl_c_goes_to_the_opencl_device_of_the_selected_hardware(monkeypatch):
    kernel = pg.Kernel.from_opencl("kernel void f(global int* n) { ++n[0]; }", "f")
    count = pg.Buffer(np.int32([0]))
    assert pg.Device.find("cpu").api == "native"

    named = kernel.launch(1, {"n": count}, devices="cpu")
    monkeypatch.setenv("POLYGLAZE_DEVICE", "cpu")
    selected = kernel.launch(1, {"n": count})

    assert [device.api for device in named.devices() + selected.devices()] == ["opencl"] * 2
    assert count.read().tolist() == [2]
    with pytest.raises(pg.Error, match="written for OpenCL"):
        kernel.launch(1, {"n": count}, devices="native")


@pytest.mark.parametrize("dtype", ["int32", "uint8", "float16", "float64"])
def test_a_buffer_of_another_type_than_the_kernels_is_refused(dtype):
    values = pg.Buffer(np.ones(8), dtype)
    doubled = "kernel void f(global float2* values) { values[0] *= 2; }"

    with pytest.raises(pg.ArgumentError, match=f"'values' holds float32, .* is {dtype}"):
        pg.Kernel(AXPY).launch(1, {"values": values, "line": [1, 0], "count": 4})
    with pytest.raises(pg.ArgumentError, match="'Values' holds float32"):
        pg.Kernel(AXPY).launch(1, {"Values": values, "line": [1, 0], "count": 4})
    with pytest.raises(pg.ArgumentError, match="holds float32"):
        pg.Kernel.from_opencl(doubled, "f").launch(1, {"values": values}, group_size=1)


@pytest.mark.parametrize("dtype", ["complex64", "f4,f4"])
def test_a_buffer_may_group_the_kernels_numbers(dtype):
    values = pg.Buffer(np.float32([1, 2, 3, 4]).view(dtype))

    pg.Kernel(AXPY).launch(1, {"values": values, "line": [2, 0], "count": 4})

    assert values.read().view(np.float32).tolist() == [2, 4, 6, 8]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: pg.Kernel("void main() { x; }"), "kernel"),
        (lambda: pg.Kernel(AXPY).launch(1.5, {}), "counts"),
        (lambda: pg.Kernel(AXPY).launch(1, {"values": np.zeros(4, "f4")}), "'values'"),
        (lambda: pg.Kernel(AXPY).launch(1, {"count": "four"}), "'count'"),
        (lambda: pg.Buffer.empty(0), "shape"),
        (lambda: pg.Buffer([1.5]), "float64; give a dtype"),
        (lambda: pg.Buffer([1, 300], np.uint8), "cannot hold"),
        (lambda: pg.Buffer(np.ma.masked_all(4, "f4")), "masked"),
        (lambda: pg.Buffer([None]), "object"),
        (lambda: pg.Buffer.empty(4).write(np.zeros(5)), r"\(4,\), not \(5,\)"),
        (lambda: pg.Buffer.empty(4)[::2], "range"),
        (lambda: pg.Texture(np.zeros((2, 2))), "float64"),
    ],
)
def test_a_wrong_call_is_refused(call, words):
    with pytest.raises(pg.ArgumentError, match=words):
        call()


SIZED = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 5) in;
layout(std430) buffer Steps { int8_t steps[]; };
layout(std430) buffer Halves { float16_t halves[]; };
layout(std430) buffer Totals { int64_t totals[]; };
uniform float16_t scale;
uniform i64vec2 start;
void main() {
    uint i = gl_GlobalInvocationID.x;
    halves[i] *= scale;
    totals[i] = start.y + subgroupInclusiveAdd(int(steps[i]));
}
"""


def test_takes_arrays_of_every_size_and_has_subgroups_on_the_cpu():
    kernel = pg.Kernel(SIZED)
    steps = np.array([1, -128, 127, -5, 9], np.int8)
    halves = np.array([1, -2.5, 0.1, 1000, 6e-8], np.float16)
    start = np.array([0, 2**60 + 1], np.int64)
    totals = pg.Buffer.empty(5, np.int64)
    arguments = {"steps": pg.Buffer(steps), "halves": pg.Buffer(halves), "totals": totals}
    arguments |= {"scale": np.float16(0.3), "start": start.tobytes()}

    [device] = kernel.launch(1, arguments, devices="native").devices()

    assert device.limits.subgroup_size == 32
    assert np.array_equal(arguments["halves"].read(), halves * np.float16(0.3))
    assert np.array_equal(totals.read(), start[1] + steps.cumsum(dtype=np.int64))
    with pytest.raises(pg.ArgumentError, match="holds float16"):
        kernel.launch(1, arguments | {"halves": pg.Buffer(halves, np.float32)})
    with pytest.raises(pg.ArgumentError, match="would round"):
        kernel.launch(1, arguments | {"start": start})
