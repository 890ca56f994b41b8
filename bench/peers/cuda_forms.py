"""The forms that all CUDA peers share: on the device, and from host to host in strips.

Like Polyglaze, the host-to-host forms overlap uploads, kernels and downloads. Kernels run on the
default stream, and each direction of transfer has a stream of its own.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

import cupy
import cupyx
import numpy as np

from formats import Pixels
from peers import Case, require_device
from timing import Column, Form

Array = Any
Launch = Callable[[], object]  # Enqueues a peer's kernels on the default stream.
Bind = Callable[[Array, Array], Launch]  # Prepares a launch from a source to a result array.

STRIP_COUNTS = (1, 4, 16)
_MOST_BYTES_IN_ONE_STRIP = 64 << 20  # Beyond this, strips that overlap have always been faster.
_COPY_THREADS = 8
_BYTES_PER_COPY = 2 << 20  # Smaller copies are not worth the cost of a Python task.


@lru_cache(maxsize=1)
def _host_array(shape: tuple[int, ...], dtype: Any) -> Pixels:
    return np.empty(shape, dtype)


def _cleared_like(pixels: Pixels) -> Pixels:
    """All forms share this array for their results, since new memory is slow to touch."""
    array = _host_array(pixels.shape, pixels.dtype)
    array.fill(0)
    return array


def _event() -> Any:
    return cupy.cuda.Event(disable_timing=True)


@dataclass(frozen=True)
class _Strip:
    new_rows: slice  # The rows of the input that earlier strips have not uploaded.
    result_rows: slice
    result: Array  # Those rows of the result, on the device.
    launch: Launch | None
    uploaded: Any = field(default_factory=_event)
    computed: Any = field(default_factory=_event)
    downloaded: Any = field(default_factory=_event)


def _stencil_strips(bind: Bind, source: Array, reach: int, count: int) -> list[_Strip]:
    """Each strip runs the peer on a window that includes a halo. All windows have one height."""
    height = len(source)
    step = max(-((2 * reach - height) // count), 1)
    window = min(step + 2 * reach, height)
    strips = []
    uploaded = delivered = 0
    for top in [*range(0, height - window, step), height - window]:
        bottom = top + window
        valid_until = bottom if bottom == height else bottom - reach
        result = cupy.zeros_like(source[top:bottom])
        valid = result[delivered - top : valid_until - top]
        launch = bind(source[top:bottom], result)
        strips.append(_Strip(slice(uploaded, bottom), slice(delivered, valid_until), valid, launch))
        uploaded, delivered = bottom, valid_until
    return strips


def _gather_strips(bind: Bind, source: Array, count: int) -> list[_Strip]:
    """The peer may read anywhere, so its one launch follows the last upload."""
    result = cupy.zeros_like(source)
    *others, last = _split(slice(0, len(source)), count)
    strips = [_Strip(rows, rows, result[rows], None) for rows in others]
    return [*strips, _Strip(last, last, result[last], bind(source, result))]


def _split(rows: slice, count: int) -> list[slice]:
    length = rows.stop - rows.start
    edges = sorted({rows.start + length * index // count for index in range(count + 1)})
    return [slice(top, bottom) for top, bottom in pairwise(edges)]


class _StripPipeline:
    """Takes an image from the host through a peer's kernels and back."""

    def __init__(self, bind: Bind, pixels: Pixels, reach: int | None, count: int) -> None:
        self.pinned_source = cupyx.empty_like_pinned(pixels)
        self.pinned_result = cupyx.zeros_like_pinned(pixels)
        self._source = cupy.zeros(pixels.shape, pixels.dtype)
        self._uploads, self._downloads = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))
        self._strips = (
            _gather_strips(bind, self._source, count)
            if reach is None
            else _stencil_strips(bind, self._source, reach, count)
        )
        self._row_bytes = pixels.strides[0]
        self._addresses = (self.pinned_source.ctypes.data, self.pinned_result.ctypes.data)
        cupy.cuda.Device().synchronize()

    def _upload(self, strip: _Strip) -> None:
        offset = strip.new_rows.start * self._row_bytes
        size = strip.new_rows.stop * self._row_bytes - offset
        there = self._source.data + offset
        there.copy_from_host_async(self._addresses[0] + offset, size, self._uploads)

    def _download(self, strip: _Strip) -> None:
        address = self._addresses[1] + strip.result_rows.start * self._row_bytes
        strip.result.data.copy_to_host_async(address, strip.result.nbytes, self._downloads)
        strip.downloaded.record(self._downloads)

    def _enqueue(self, staging: Sequence[Sequence[Future[None]]]) -> None:
        """`staging` has, for each strip, the copies into pinned memory that its upload awaits."""
        kernels = cupy.cuda.Stream.null
        waiting = []
        for strip, copies in zip(self._strips, staging, strict=True):
            for copy in copies:
                copy.result()
            self._upload(strip)
            waiting.append(strip)
            if strip.launch:
                strip.uploaded.record(self._uploads)
                kernels.wait_event(strip.uploaded)
                strip.launch()
                strip.computed.record(kernels)
                self._downloads.wait_event(strip.computed)
                while waiting:
                    self._download(waiting.pop(0))

    def run_pinned(self) -> None:
        self._enqueue([()] * len(self._strips))
        self._downloads.synchronize()

    def run_staged(self, threads: ThreadPoolExecutor, source: Pixels, result: Pixels) -> None:
        """From and to ordinary memory, which `threads` copy to and from pinned memory."""

        def start_copies(to: Pixels, origin: Pixels, rows: slice) -> list[Future[None]]:
            count = min(max(to[rows].nbytes // _BYTES_PER_COPY, 1), _COPY_THREADS)
            return [threads.submit(np.copyto, to[p], origin[p]) for p in _split(rows, count)]

        self._enqueue([start_copies(self.pinned_source, source, s.new_rows) for s in self._strips])
        copies = []
        for strip in self._strips:
            strip.downloaded.synchronize()
            copies += start_copies(result, self.pinned_result, strip.result_rows)
        for copy in copies:
            copy.result()


def _on_device(name: str, bind: Bind, pixels: Pixels) -> Form:
    result = cupy.zeros(pixels.shape, pixels.dtype)
    launch, device = bind(cupy.asarray(pixels), result), cupy.cuda.Device()

    def run() -> None:
        launch()
        device.synchronize()

    return Form(Column.ON_DEVICE, name, run, lambda: result.get(out=_cleared_like(pixels)))


def forms_of(
    name: str, bind: Bind, case: Case, strip_counts: Sequence[int] = STRIP_COUNTS
) -> Iterator[Form]:
    require_device(cupy.cuda.runtime.getDeviceProperties(0)["name"].decode(), case.device)
    yield _on_device(name, bind, case.pixels)
    if case.workload.reach is not None and case.pixels.nbytes > _MOST_BYTES_IN_ONE_STRIP:
        strip_counts = [count for count in strip_counts if count > 1]
    with ThreadPoolExecutor(_COPY_THREADS) as threads:
        for count in strip_counts:
            label = f"{name}, {count} strips" if count > 1 else name
            pipeline = _StripPipeline(bind, case.pixels, case.workload.reach, count)
            result = _cleared_like(case.pixels)
            staged = partial(pipeline.run_staged, threads, case.pixels, result)
            yield Form(Column.HOST_TO_HOST, label, staged, result.view)
            # The staged form has left the input in pinned memory, and also a correct result.
            pipeline.pinned_result.fill(0)
            yield Form(Column.PINNED, label, pipeline.run_pinned, pipeline.pinned_result.view)
