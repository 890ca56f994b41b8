"""The producer's side of DLPack for images on a CUDA device, by the array API standard."""

from typing import Any

from . import _core
from ._graph import Node
from ._options import core_request

HOST = (1, 0)

_CUDA = 2
_CUDA_MANAGED = 13
_LEGACY_DEFAULT_STREAM = 1
_DEVICE_TYPES = ("uint8", "uint16", "float16", "float32")


def place_of(node: Node) -> tuple[int, int]:
    """The DLPack device on which the image is exported, unless the consumer asks for the host."""
    card = _card_of(node)
    return HOST if card is None else (_CUDA, _core.cuda_ordinal(card))


def is_on_card(value: Any) -> bool:
    """Whether the value is a tensor or an image that DLPack exports on a CUDA device."""
    place = getattr(value, "__dlpack_device__", None)
    return place is not None and int(place()[0]) in (_CUDA, _CUDA_MANAGED)


def is_for_host(node: Node, options: dict[str, Any]) -> bool:
    """Whether `__dlpack__` is to give a rendered array, with these arguments."""
    own, asked = place_of(node), options.get("dl_device")
    if own == HOST:
        return True
    if asked is None:
        # A consumer that knows of CUDA passes a stream, if only None. NumPy passes none.
        return "stream" not in options and options.get("copy") is not False
    if tuple(asked) not in (own, HOST):
        raise BufferError(f"the image can be exported on DLPack's device {own}, not on {asked}")
    if tuple(asked) == HOST and node.is_stored and options.get("copy") is False:
        raise BufferError("the image is on a GPU, so it reaches the host only as a copy")
    return tuple(asked) == HOST


def export(
    node: Node,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """A capsule for the image on its card. `is_for_host` has checked `dl_device`."""
    if stream is None:
        stream = _LEGACY_DEFAULT_STREAM
    if not isinstance(stream, int) or stream == 0 or stream < -1:
        raise BufferError(f"a CUDA stream is None, -1, 1, 2 or a handle, not {stream!r}")
    native, stored = node.native, node.format_for({})
    is_copy = bool(copy) or not node.is_stored
    if is_copy:
        request = core_request({"devices": _card_of(node)})
        native = native.render_to_device(stored, request, node.tensors)
    is_versioned = max_version is not None and max_version[0] >= 1
    axes = len(node.shape_for(stored))
    return _core.export_tensor(native, axes, stream, is_versioned, bool(copy))


def _card_of(node: Node) -> _core.Device | None:
    if not (node.tensors or node.is_for_card):
        return None
    device = node.tensors[0].device if node.tensors else node.native.device
    if device is None or device.api != "cuda" or node.native.format.dtype not in _DEVICE_TYPES:
        return None
    return device
