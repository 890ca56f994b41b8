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


def encoding_in(options: Mapping[str, Any]) -> Encoding:
    return cast(Encoding, _given(options, Encoding.__annotations__))


def format_in(options: Mapping[str, Any], source: Format) -> Format:
    """How a result is to be stored. A curve does not carry over between integers and floats."""
    stored = cast(Format, {**source, **_given(options, Format.__annotations__)})
    changes_kind = np.dtype(stored["dtype"]).kind != np.dtype(source["dtype"]).kind
    if changes_kind and options.get("curve") is None and source.get("curve") != "data":
        stored.pop("curve", None)
    return stored


def _given(options: Mapping[str, Any], names: Mapping[str, object]) -> dict[str, Any]:
    return {name: options[name] for name in names if options.get(name) is not None}


def dtype_of(stored: Format) -> np.dtype[Any]:
    """In this machine's byte order."""
    return np.dtype(stored["dtype"]).newbyteorder("=")


def core_format(stored: Format) -> _core.PixelFormat:
    dtype = dtype_of(stored)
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
    listed: list[Any] = list(devices) if isinstance(devices, Sequence) else [devices]
    if devices is not None and not all(isinstance(device, _core.Device) for device in listed):
        raise ArgumentError("devices is a Device, a list of them, or a text such as 'gpu,cpu'")
    return [] if devices is None else listed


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
