"""CuPy: its separable filter between two fused elementwise kernels."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import cupy
import cupyx
import numpy as np
from cupyx.scipy.ndimage import correlate1d

import pipeline
from peers import require_device
from pipeline import GAIN, LUMINANCE, SATURATION, SHARPEN, SRGB_KNEE, Pixels
from timing import Column, Form

_COPY_THREADS = 8

_decode = cupy.ElementwiseKernel(
    "uint32 pixel, raw float32 table",
    "float32 red, float32 green, float32 blue",
    """
    red = table[(int)(pixel & 255)];
    green = table[(int)(pixel >> 8 & 255)];
    blue = table[(int)(pixel >> 16 & 255)];
    """,
    "bench_decode",
)

_finish = cupy.ElementwiseKernel(
    "uint32 pixel, raw float32 table, float32 soft_red, float32 soft_green, float32 soft_blue",
    "uint32 finished",
    f"""
    float red = sharpen_and_expose(table[(int)(pixel & 255)], soft_red);
    float green = sharpen_and_expose(table[(int)(pixel >> 8 & 255)], soft_green);
    float blue = sharpen_and_expose(table[(int)(pixel >> 16 & 255)], soft_blue);
    float grey = {LUMINANCE[0]}f * red + {LUMINANCE[1]}f * green + {LUMINANCE[2]}f * blue;
    finished = saturate_and_encode(red, grey) | saturate_and_encode(green, grey) << 8 |
               saturate_and_encode(blue, grey) << 16 | (pixel & 0xff000000u);
    """,
    "bench_finish",
    preamble=f"""
    __device__ float sharpen_and_expose(float colour, float blurred) {{
        return (colour + {SHARPEN}f * (colour - blurred)) * {GAIN}f;
    }}
    __device__ unsigned saturate_and_encode(float colour, float grey) {{
        float x = __saturatef(grey + {SATURATION}f * (colour - grey));
        float stored = x <= {SRGB_KNEE}f ? 12.92f * x : 1.055f * __powf(x, 1 / 2.4f) - 0.055f;
        return __float2uint_rn(255 * stored);
    }}
    """,
)


class _Pipeline:
    """Works on planes, because the filter's indexing is cheapest in two dimensions."""

    def __init__(self, pixels: Pixels) -> None:
        self.source = cupy.asarray(pixels)
        self.out = cupy.zeros_like(self.source)
        size = pixels.shape[:2]
        self._packed_source = self.source.view(np.uint32).reshape(size)
        self._packed_out = self.out.view(np.uint32).reshape(size)
        self._table = cupy.asarray(pipeline.decoding_table(), dtype=np.float32)
        self._gaussian = cupy.asarray(pipeline.gaussian(), dtype=np.float32)
        self._planes = [cupy.empty(size, np.float32) for _ in range(3)]
        self._across = cupy.empty(size, np.float32)

    def run(self) -> None:
        _decode(self._packed_source, self._table, *self._planes)
        for plane in self._planes:
            correlate1d(plane, self._gaussian, axis=1, output=self._across, mode="nearest")
            correlate1d(self._across, self._gaussian, axis=0, output=plane, mode="nearest")
        _finish(self._packed_source, self._table, *self._planes, self._packed_out)
        cupy.cuda.Device().synchronize()


def _copy_in_parallel(threads: ThreadPoolExecutor, to: Pixels, source: Pixels) -> None:
    strips = (np.array_split(image, _COPY_THREADS) for image in (to, source))
    list(threads.map(np.copyto, *strips))


def forms(pixels: Pixels, device: str) -> Iterator[Form]:
    require_device(cupy.cuda.runtime.getDeviceProperties(0)["name"].decode(), device)
    work = _Pipeline(pixels)
    yield Form(Column.ON_DEVICE, "correlate1d", work.run, work.out.get)

    out = np.zeros_like(pixels)

    def through_device(source: Pixels, destination: Pixels) -> None:
        work.source.set(source)
        work.run()
        work.out.get(out=destination)

    yield Form(Column.HOST_TO_HOST, "plain copies", lambda: through_device(pixels, out), out.copy)

    out.fill(0)
    staging = cupyx.empty_like_pinned(pixels)
    with ThreadPoolExecutor(_COPY_THREADS) as threads:

        def staged() -> None:
            _copy_in_parallel(threads, staging, pixels)
            through_device(staging, staging)
            _copy_in_parallel(threads, out, staging)

        yield Form(Column.HOST_TO_HOST, "pinned staging", staged, out.copy)
