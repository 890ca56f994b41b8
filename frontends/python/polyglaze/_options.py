"""The keyword arguments that say how pixels are stored and how they are rendered."""

import functools
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._errors import ArgumentError

Devices: TypeAlias = str | _core.Device | Sequence[_core.Device] | None
Policy: TypeAlias = Literal["balanced", "greedy", "in_turn"]
Profile: TypeAlias = bytes | str | os.PathLike[str]  # ICC bytes, "srgb", "p3", or a path.

_WHOLE_NUMBER = (int, np.integer)


class Encoding(TypedDict, total=False):
    """What stored values mean. The defaults follow from the dtype and the number of channels."""

    order: Literal["rgb", "bgr"]
    curve: Literal["srgb", "linear", "data", "bt709", "pq", "hlg"]
    primaries: Literal["srgb", "display_p3", "bt2020"]
    profile: Profile | None
    alpha: Literal["straight", "premultiplied", "none"]


class Format(Encoding, total=False):
    dtype: DTypeLike
    channels: int


class Execution(TypedDict, total=False):
    devices: Devices
    policy: Policy
    max_tile_edge: int
    memory_limit: int
    check_reach: bool
    progress: Callable[[float], object] | None
    report: _core.RenderReport | None


class Options(Format, Execution, total=False):
    pass


def check_keywords(given: Iterable[str], known: Mapping[str, object]) -> None:
    for name in given:
        if name not in known:
            raise TypeError(f"unexpected keyword '{name}'; there are: {', '.join(known)}")


def device_list(devices: Devices) -> list[_core.Device]:
    if devices is None:
        return []
    if isinstance(devices, str):
        return _core.Device.select(devices)
    listed: list[Any] = list(devices) if isinstance(devices, Sequence) else [devices]
    if not all(isinstance(device, _core.Device) for device in listed):
        raise ArgumentError("devices is a Device, a list of them, or a text such as 'gpu,cpu'")
    return listed


def core_request(options: Execution) -> _core.RenderRequest:
    main_thread = threading.main_thread().ident or 0  # A fork changes it.
    return _new_request(options, main_thread) if options else _default_request(main_thread)


@functools.lru_cache(maxsize=1)
def _default_request(main_thread: int) -> _core.RenderRequest:
    return _new_request({}, main_thread)


def _new_request(options: Execution, main_thread: int) -> _core.RenderRequest:
    for name in ("max_tile_edge", "memory_limit"):
        count = options.get(name, 0)
        if not isinstance(count, _WHOLE_NUMBER) or count < 0:
            raise ArgumentError(f"{name} is a whole number from 0 up, not {count!r}")
    return _core.RenderRequest(
        device_list(options.get("devices")),
        options.get("policy", "balanced"),
        options.get("max_tile_edge", 0),
        options.get("memory_limit", 0),
        options.get("report"),
        options.get("progress"),
        main_thread,
        bool(options.get("check_reach")),
    )
