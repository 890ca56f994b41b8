"""Halide schedules for CUDA. SCHEDULES has the shapes that were fastest on an H100 or an H200."""

from collections.abc import Callable
from functools import partial

import halide as hl

from halide_pipelines.algorithms import TAPS_MULTIPLE, Algorithm, Func, Separable, c, x, y

_block_x, _block_y, _thread_x, _thread_y, _inner_x, _inner_y, _outer_x, _outer_y = (
    hl.Var(f"{level}_{axis}") for level in ("block", "thread", "inner", "outer") for axis in "xy"
)
_VECTOR = 4  # Floats or pixels in a 16-byte access.
_SHIFT, _ROUND_UP = hl.TailStrategy.ShiftInwards, hl.TailStrategy.RoundUp

Shape = tuple[int, int]


def _tile(func: Func, threads: Shape, pixels: Shape, tail: object = _SHIFT) -> None:
    """Makes `func` a kernel with blocks of `threads`, each of which computes `pixels`."""
    block = (threads[0] * pixels[0], threads[1] * pixels[1])
    func.compute_root().tile(x, y, _block_x, _block_y, x, y, *block, tail)
    func.tile(x, y, _thread_x, _thread_y, _inner_x, _inner_y, *pixels)
    func.gpu_blocks(_block_x, _block_y).gpu_threads(_thread_x, _thread_y).unroll(_inner_y)
    if pixels[0] > 1:
        func.vectorize(_inner_x, min(pixels[0], _VECTOR)).unroll(_inner_x)
    func.never_partition_all()


def _in_registers(func: Func, consumer: Func, loop: object, vector: int = 1) -> None:
    """Computes `func` in each iteration of the consumer's `loop`, fully unrolled."""
    func.compute_at(consumer, loop).store_in(hl.MemoryType.Register)
    if vector > 1:
        func.vectorize(x, vector, _ROUND_UP)
    func.unroll(x).unroll(y)


def _fuse_passes(convolution: Separable, columns: int, rows: int) -> None:
    """One kernel for both passes of a short convolution.

    Each thread computes a column of `rows` cells of the vertical pass from registers, into shared
    memory that is `columns` wide. Each thread then computes runs of `_VECTOR` pixels across.
    """
    consumer, down = convolution.consumer, convolution.down
    width = (columns - (convolution.taps - 1)) // _VECTOR * _VECTOR
    consumer.compute_root().tile(x, y, _block_x, _block_y, x, y, width, rows, _SHIFT)
    consumer.split(x, _thread_x, _inner_x, _VECTOR).split(y, _thread_y, _inner_y, rows // _VECTOR)
    consumer.reorder(_inner_x, _inner_y, _thread_x, _thread_y).vectorize(_inner_x)
    consumer.gpu_blocks(_block_x, _block_y).gpu_threads(_thread_x, _thread_y).never_partition_all()
    _in_registers(convolution.across, consumer, _inner_y)
    _in_registers(down.in_(convolution.across), consumer, _inner_y, _VECTOR)

    down.compute_at(consumer, _block_x).store_in(hl.MemoryType.GPUShared)
    # The block's threads form the same `_VECTOR` rows in both phases.
    down.split(x, _thread_y, _thread_x, columns // _VECTOR)
    down.reorder(y, _thread_x, _thread_y).gpu_threads(_thread_x, _thread_y).unroll(y)
    _in_registers(convolution.source, down, _thread_x)


def short_convolutions(algorithm: Algorithm, columns: int, rows: int) -> None:
    for convolution in algorithm.convolutions:
        _fuse_passes(convolution, columns, rows)
        if convolution.consumer is not algorithm.output:
            image = algorithm.image
            convolution.consumer.bound(x, 0, image.width()).bound(y, 0, image.height())


def stencil_and_convolution(algorithm: Algorithm, columns: int, rows: int) -> None:
    """One kernel. The window of the 3x3 stencil is in shared memory too, made in columns."""
    (convolution,) = algorithm.convolutions
    _fuse_passes(convolution, columns, rows)
    window = algorithm.window.compute_at(algorithm.output, _block_x)
    window.bound_extent(x, columns).bound_extent(y, rows + convolution.taps + 1)
    window.store_in(hl.MemoryType.GPUShared).split(x, _thread_y, _thread_x, columns // _VECTOR)
    window.reorder(y, _thread_x, _thread_y).gpu_threads(_thread_x, _thread_y).unroll(y)
    window.never_partition_all()
    convolution.down.never_partition_all()


def _accumulate(total: Func, operand: Func, kernel: Func, vector: int) -> None:
    """Keeps a thread's sums in registers, and loads its operands once for each group of taps."""
    group, tap = hl.RVar("group"), hl.RVar("tap")
    _in_registers(total, kernel, _thread_x)
    update = total.update().split(total.rvars()[0], group, tap, TAPS_MULTIPLE)
    update.reorder(x, y, tap, group).unroll(x).unroll(y).unroll(tap)
    _in_registers(operand.in_(total), total, group, vector)


def long_convolution(algorithm: Algorithm, rows: int, run: int) -> None:
    """Three kernels: decoding, columns of `rows` cells, and runs of `run` pixels across."""
    (convolution,) = algorithm.convolutions
    stored_down = convolution.down.in_()
    _tile(convolution.source, (32, 4), (_VECTOR, 1), _ROUND_UP)
    _tile(stored_down, (32, 4), (1, rows), _ROUND_UP)
    _accumulate(convolution.down, convolution.source, stored_down, 1)
    _tile(algorithm.output, (32, 4), (run, 1))
    _accumulate(convolution.across, stored_down, algorithm.output, _VECTOR)


def stencil(algorithm: Algorithm, threads: Shape, pixels: Shape) -> None:
    """The decoded window of each block is in shared memory."""
    _tile(algorithm.output, threads, pixels)
    window = algorithm.window.compute_at(algorithm.output, _block_x)
    window.tile(
        x, y, _outer_x, _outer_y, _thread_x, _thread_y, *threads, hl.TailStrategy.GuardWithIf
    )
    window.reorder(_outer_x, _outer_y, _thread_x, _thread_y).gpu_threads(_thread_x, _thread_y)
    window.unroll(_outer_x).unroll(_outer_y).never_partition_all()


def gather(algorithm: Algorithm, threads: Shape, pixels: Shape) -> None:
    _tile(algorithm.output, threads, pixels)


def float_pixels(algorithm: Algorithm, threads: Shape) -> None:
    """Each thread loads and stores one pixel as a vector."""
    output = algorithm.output.bound(c, 0, 4).vectorize(c)
    output.gpu_tile(x, y, _block_x, _block_y, _thread_x, _thread_y, *threads)
    algorithm.color.compute_at(output, _thread_x)
    loaded = algorithm.image.in_().compute_at(output, _thread_x)
    loaded.vectorize(loaded.args()[0])


SCHEDULES: dict[str, Callable[[Algorithm], None]] = {
    "reference": partial(short_convolutions, columns=256, rows=16),
    "alpha": partial(short_convolutions, columns=256, rows=12),
    "guided": partial(short_convolutions, columns=128, rows=12),
    "harris": partial(stencil_and_convolution, columns=128, rows=16),
    "dog": partial(short_convolutions, columns=128, rows=12),
    "grade": partial(gather, threads=(32, 4), pixels=(4, 1)),
    "colors": partial(float_pixels, threads=(64, 4)),
    "blur": partial(long_convolution, rows=16, run=12),
    "smooth": partial(stencil, threads=(32, 4), pixels=(2, 2)),
    "warp": partial(gather, threads=(32, 4), pixels=(1, 4)),
}
