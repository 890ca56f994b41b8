"""The libraries that Polyglaze is compared with.

Each module has `forms(workload, pixels, device)`, which yields the reasonable ways to write that
with its library. All of them rely on the input being opaque, and prepare tables and maps untimed.
OpenCV and libvips also have `builtin_forms`, for the workloads of builtin_workloads.py.
"""


class WrongDeviceError(Exception):
    """A peer would not run where Polyglaze did, so its times would mean nothing."""


def require_device(actual: str, wanted: str) -> None:
    if actual.strip() != wanted:
        raise WrongDeviceError(f"it would run on {actual}, not on {wanted}")
