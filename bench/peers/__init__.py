"""The libraries that Polyglaze is compared with.

Each module has `forms(pixels, device)`, which yields the reasonable ways to write the pipeline
with that library's own operations. All of them rely on the input being opaque.
"""


class WrongDeviceError(Exception):
    """A peer would not run where Polyglaze did, so its times would mean nothing."""


def require_device(actual: str, wanted: str) -> None:
    if actual.strip() != wanted:
        raise WrongDeviceError(f"it would run on {actual}, not on {wanted}")
