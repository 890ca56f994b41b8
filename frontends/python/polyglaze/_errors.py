"""The exceptions. They can be pickled, so a worker process can return them."""


class Error(Exception):
    """Any Polyglaze failure. `code` is the name of an `ErrorCode`, such as "no_device"."""

    code: str = "internal"


class ArgumentError(Error, ValueError):
    """An argument is invalid, or the source code of a filter or a kernel has an error."""

    code = "invalid_argument"


class FileError(Error, OSError):
    """A file could not be read or written."""

    code = "io"


class PrecisionWarning(UserWarning):
    """Plain data in float64 has been rounded, since filters compute with 32-bit floats."""


def error_from_core(code: str, message: bytes) -> Error:
    kinds = {"invalid_argument": ArgumentError, "invalid_filter": ArgumentError, "io": FileError}
    error = kinds.get(code, Error)(message.decode(errors="backslashreplace"))
    error.code = code
    return error
