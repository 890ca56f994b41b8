"""Finds the CUDA stream on which another library works. The extension calls this for each tensor
whose type lacks DLPack's C interface. It imports none of those libraries.
"""

import functools
import sys
from typing import Any


def current_stream(tensor: Any, ordinal: int) -> tuple[int, object] | None:
    """The stream's handle, and what keeps it alive. None if the library has no such notion."""
    kind: Any = type(tensor)
    match _library_of(kind):
        case "torch":
            stream = sys.modules["torch"].cuda.current_stream(ordinal)
            return stream.cuda_stream, stream
        case "cupy":
            stream = sys.modules["cupy"].cuda.get_current_stream(ordinal)
            return stream.ptr, stream
        case "jax" | "jaxlib":
            return None
    handle = getattr(tensor, "__cuda_array_interface__", {}).get("stream")
    return None if handle is None else (handle, tensor)


@functools.lru_cache(maxsize=64)
def _library_of(kind: type) -> str | None:
    packages = (str(base.__module__).partition(".")[0] for base in kind.__mro__)
    return next((name for name in packages if name in ("torch", "cupy", "jax", "jaxlib")), None)
