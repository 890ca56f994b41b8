"""Halide schedules for a CPU. SCHEDULES has the shapes that were fastest on an AMD EPYC."""

from collections.abc import Callable
from functools import partial

import halide as hl

from halide_pipelines.algorithms import TAPS_MULTIPLE, Algorithm, Func, c, x, y

_tile, _tile_x, _tile_y, _inner_x, _inner_y = (
    hl.Var(name) for name in ("tile", "tile_x", "tile_y", "inner_x", "inner_y")
)
_VECTOR = hl.get_host_target().natural_vector_size(hl.Float(32))
_ROUND_UP = hl.TailStrategy.RoundUp


def _in_tiles(output: Func, width: int, height: int) -> None:
    """Threads take tiles of that size, and walk down each one."""
    output.tile(x, y, _tile_x, _tile_y, x, y, width, height, hl.TailStrategy.ShiftInwards)
    output.fuse(_tile_x, _tile_y, _tile).parallel(_tile)


def _in_each_step(func: Func, consumer: Func) -> Func:
    """Computes `func` in each step of the consumer's walk down a tile."""
    func.compute_at(consumer, y).store_in(hl.MemoryType.Stack)
    return func.align_storage(x, _VECTOR).vectorize(x, _VECTOR, _ROUND_UP)


def _line_buffer(func: Func, consumer: Func, output: Func, rows: int) -> None:
    """Keeps the last `rows` rows of `func`, so that a tile computes each of its rows once."""
    folded_rows = 1 << (rows - 1).bit_length()
    _in_each_step(func, consumer).store_at(output, _tile).fold_storage(y, folded_rows)


def short_convolutions(algorithm: Algorithm, width: int, height: int, rows: int) -> None:
    """Each step makes `rows` rows, whose vertical passes share their loads.

    The first convolution reads a line buffer of decoded rows. If a second one follows, the result
    of the first is stored for the whole tile.
    """
    output, first = algorithm.output, algorithm.convolutions[0]
    _in_tiles(output, width, height)
    output.split(y, y, _inner_y, rows).vectorize(x, _VECTOR)
    if first.consumer is not output:
        first.consumer.compute_at(output, _tile).vectorize(x, _VECTOR, _ROUND_UP)
        first.consumer.split(y, y, _inner_y, rows, _ROUND_UP)
    if algorithm.window is not None:
        algorithm.window.compute_at(output, _tile).vectorize(x, _VECTOR, _ROUND_UP)
    _line_buffer(first.source, first.consumer, output, first.taps + rows - 1)
    for convolution in algorithm.convolutions:
        down = _in_each_step(convolution.down, convolution.consumer)
        down.split(y, y, _inner_y, rows, _ROUND_UP).reorder(_inner_y, x).unroll(_inner_y)


def _accumulate(total: Func, consumer: Func, loop: object) -> None:
    """Keeps the sums of one iteration of the consumer's `loop` in registers."""
    total.compute_at(consumer, loop).vectorize(x, _VECTOR).unroll(x).unroll(y)
    tap = total.rvars()[0]
    total.update().reorder(x, y, tap).vectorize(x, _VECTOR).unroll(x).unroll(y)
    total.update().unroll(tap, TAPS_MULTIPLE // 4)


def long_convolution(algorithm: Algorithm, width: int, height: int, vectors: int) -> None:
    """Both passes work on `vectors` independent sums of each channel at a time."""
    (convolution,) = algorithm.convolutions
    output, stored_down = algorithm.output, convolution.down.in_()
    _in_tiles(output, width, height)
    output.split(y, y, _inner_y, vectors).split(x, x, _inner_x, _VECTOR)
    output.reorder(_inner_x, _inner_y, x, y).vectorize(_inner_x).unroll(_inner_y)
    _accumulate(convolution.across, output, x)
    stored_down.compute_at(output, y).tile(x, y, _inner_x, _inner_y, _VECTOR, vectors, _ROUND_UP)
    stored_down.vectorize(_inner_x).unroll(_inner_y)
    _accumulate(convolution.down, stored_down, x)
    convolution.source.compute_at(output, _tile).vectorize(x, _VECTOR, _ROUND_UP)


def stencil(algorithm: Algorithm, width: int, height: int) -> None:
    _in_tiles(algorithm.output, width, height)
    algorithm.output.vectorize(x, _VECTOR)
    _line_buffer(algorithm.window, algorithm.output, algorithm.output, 5)


def gather(algorithm: Algorithm, width: int, height: int) -> None:
    _in_tiles(algorithm.output, width, height)
    algorithm.output.vectorize(x, _VECTOR)


def float_pixels(algorithm: Algorithm) -> None:
    output = algorithm.output.bound(c, 0, 4).unroll(c).vectorize(x, _VECTOR).parallel(y, 16)
    algorithm.color.compute_at(output, x).vectorize(x)


SCHEDULES: dict[str, Callable[[Algorithm], None]] = {
    "reference": partial(short_convolutions, width=256, height=256, rows=4),
    "alpha": partial(short_convolutions, width=256, height=256, rows=4),
    "guided": partial(short_convolutions, width=256, height=64, rows=4),
    "harris": partial(short_convolutions, width=256, height=128, rows=4),
    "dog": partial(short_convolutions, width=256, height=256, rows=4),
    "grade": partial(gather, width=512, height=64),
    "colors": float_pixels,
    "blur": partial(long_convolution, width=256, height=512, vectors=4),
    "smooth": partial(stencil, width=128, height=256),
    "warp": partial(gather, width=256, height=128),
}


def small_schedules(workload: str) -> dict[str, Callable[[Algorithm], None]]:
    """The workload's schedule for 224x224 pixels, by name: as one task, and as two."""
    schedule = SCHEDULES[workload]
    if not isinstance(schedule, partial):  # It has no tiles.
        return {"small": schedule}
    return {f"small{tasks}": partial(schedule, width=224, height=224 // tasks) for tasks in (1, 2)}
