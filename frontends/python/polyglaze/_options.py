"""The keyword arguments that say how pixels are stored and how they are rendered."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict, cast

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._errors import ArgumentError

Devices: TypeAlias = str | _core.Device | Sequence[_core.Device] | None
Policy: TypeAlias = Literal["balanced", "greedy", "in_turn"]


class Encoding(TypedDict, total=False):
    """What stored values mean. Without a curve, integers are sRGB and floats are linear."""

    order: Literal["rgb", "bgr"]
    curve: Literal["srgb", "linear", "data"]
    primaries: Literal["srgb", "display_p3"]
    alpha: Literal["straight", "premultiplied"]


class Format(Encoding, total=False):
    dtype: DTypeLike
    channels: int


class Execution(TypedDict, total=False):
    devices: Devices
    policy: Policy
    max_tile_edge: int
    memory_limit: int
    progress: Callable[[float], object] | None
    report: _core.RenderReport | None


class Options(Format, Execution, total=False):
    pass


def check_keywords(given: Iterable[str], known: Mapping[str, object]) -> None:
    for name in given:
        if name not in known:
            raise TypeError(f"unexpected keyword '{name}'; there are: {', '.join(known)}")


def format_in(options: Mapping[str, Any], defaults: Format) -> Format:
    given = {name: value for name, value in options.items() if name in Format.__annotations__}
    return cast(Format, {**defaults, **given})


def core_format(stored: Format) -> _core.PixelFormat:
    dtype = np.dtype(stored["dtype"])
    if stored["channels"] not in (1, 2, 3, 4):
        raise ArgumentError(f"channels is 1, 2, 3 or 4, not {stored['channels']!r}")
    return _core.PixelFormat(
        dtype.name,
        stored["channels"],
        stored.get("order", "rgb"),
        stored.get("curve", "linear" if dtype.kind == "f" else "srgb"),
        stored.get("primaries", "srgb"),
        stored.get("alpha", "straight"),
    )


def device_list(devices: Devices) -> list[_core.Device]:
    if isinstance(devices, str):
        return _core.Device.select(devices)
    listed = [devices] if isinstance(devices, _core.Device) else list(devices or ())
    if not all(isinstance(device, _core.Device) for device in listed):
        raise ArgumentError("devices is a Device, a list of them, or a text such as 'gpu,cpu'")
    return listed


def core_request(options: Execution) -> _core.RenderRequest:
    for name in ("max_tile_edge", "memory_limit"):
        count = options.get(name, 0)
        if not isinstance(count, int | np.integer) or count < 0:
            raise ArgumentError(f"{name} is a whole number from 0 up, not {count!r}")
    return _core.RenderRequest(
        device_list(options.get("devices")),
        options.get("policy", "balanced"),
        options.get("max_tile_edge", 0),
        options.get("memory_limit", 0),
        options.get("report"),
        options.get("progress"),
        threading.current_thread() is threading.main_thread(),
    )
