"""GLSL image filters and compute kernels, on whatever GPUs and CPUs the machine has.

sharp = polyglaze.Image(photo).unsharp(sigma=2, amount=0.8).exposure(stops=0.3).render()
"""

from . import _core
from ._buffer import Buffer, Texture
from ._core import (
    Device,
    DeviceLimits,
    Event,
    Filter,
    KernelParameter,
    LocalMemory,
    Parameter,
    RenderReport,
    Sampler,
    TuneReport,
    UnusableDriver,
    clear_cache,
    finish_trace,
    start_trace,
)
from ._errors import ArgumentError, Error, FileError, PrecisionWarning
from ._image import ChannelStatistics, Image
from ._kernel import Kernel
from ._pipeline import Pipeline
from ._prepared import PreparedPipeline
from ._variable import Variable

__version__: str = _core.version()

__all__ = [
    "ArgumentError",
    "Buffer",
    "ChannelStatistics",
    "Device",
    "DeviceLimits",
    "Error",
    "Event",
    "FileError",
    "Filter",
    "Image",
    "Kernel",
    "KernelParameter",
    "LocalMemory",
    "Parameter",
    "Pipeline",
    "PrecisionWarning",
    "PreparedPipeline",
    "RenderReport",
    "Sampler",
    "Texture",
    "TuneReport",
    "UnusableDriver",
    "Variable",
    "clear_cache",
    "finish_trace",
    "start_trace",
]

# Makes pickles and tracebacks name `polyglaze.Image`, not `polyglaze._image.Image`, so that the
# private modules are free to change.
for _public in map(globals().get, __all__):
    if isinstance(_public, type):
        _public.__module__ = __name__
