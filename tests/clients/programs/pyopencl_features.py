"""Checks parts of PyOpenCL against NumPy. Name them: arrays, reduction, image."""

import sys

import numpy as np
import pyopencl as cl
from numpy.testing import assert_array_equal
from our_platform import virtual_queue
from pyopencl.array import to_device
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.reduction import ReductionKernel

NUMBERS = np.arange(10_000, dtype=np.int32)

MIRROR = """
kernel void mirror(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const int2 opposite = (int2)(get_image_width(in) - 1 - at.x, at.y);
    write_imageui(out, at, read_imageui(in, sampler, opposite));
}"""


def arrays(queue):
    numbers = to_device(queue, NUMBERS)
    doubled = numbers + numbers
    blend = ElementwiseKernel(queue.context, "int* a, int* b", "a[i] += 5 * b[i]", name="blend")
    blend(doubled, numbers)
    assert_array_equal(doubled.get(), 7 * NUMBERS)


def reduction(queue):
    total = ReductionKernel(
        queue.context,
        np.int32,
        neutral="0",
        reduce_expr="a + b",
        map_expr="values[i]",
        arguments="const int* values",
        name="total",
    )
    assert_array_equal(total(to_device(queue, NUMBERS)).get(), NUMBERS.sum())


def image(queue):
    context = queue.context
    size = width, height = 48, 32
    pixels = np.random.default_rng(1).integers(0, 256, (height, width, 4), np.uint8)
    source = cl.image_from_array(context, pixels, num_channels=4)
    target = cl.Image(context, cl.mem_flags.WRITE_ONLY, source.format, size)
    sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST)
    cl.Program(context, MIRROR).build().mirror(queue, size, None, source, sampler, target)
    mirrored = np.zeros_like(pixels)
    cl.enqueue_copy(queue, mirrored, target, origin=(0, 0), region=size)
    assert_array_equal(mirrored, pixels[:, ::-1])


FEATURES = {"arrays": arrays, "reduction": reduction, "image": image}

for name in sys.argv[1:]:
    FEATURES[name](virtual_queue())
