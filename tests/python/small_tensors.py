"""Small libraries of CUDA tensors, made with ctypes, that order their work as the large ones do."""

import contextlib
import ctypes as c
import functools
import threading

import numpy as np

CUDA = 2
TYPE_CODES = {"i": 0, "u": 1, "f": 2, "b": 6}

driver = c.CDLL("libcuda.so.1")


def call(name, *arguments):
    """All whole numbers are passed in 64 bits."""
    passed = [c.c_uint64(one) if isinstance(one, int) else one for one in arguments]
    status = getattr(driver, name)(*passed)
    assert status == 0, f"{name} failed with {status}"


def made_by(name, *arguments):
    result = c.c_uint64()
    call(name, c.byref(result), *arguments)
    return result.value


@functools.cache
def context_of(ordinal):
    call("cuInit", 0)
    return made_by("cuDevicePrimaryCtxRetain", made_by("cuDeviceGet", ordinal))


def use_card(ordinal=0):
    call("cuCtxSetCurrent", context_of(ordinal))


class _Current(threading.local):
    stream = 0


current = _Current()


def new_stream():
    """It does not wait for the default stream."""
    use_card()
    return made_by("cuStreamCreate", 1)


@contextlib.contextmanager
def on(stream):
    before, current.stream = current.stream, stream
    try:
        yield
    finally:
        current.stream = before


def make_wait(stream, other):
    event = made_by("cuEventCreate", 2)
    call("cuEventRecord", event, other)
    call("cuStreamWaitEvent", stream, event, 0)
    call("cuEventDestroy_v2", event)


def pinned(size):
    """Bytes that are never freed, so that a copy may run at any later time."""
    return np.ctypeslib.as_array(
        (c.c_uint8 * size).from_address(made_by("cuMemHostAlloc", size, 1))
    )


def download(address, size):
    """Queues a copy in the current stream, and waits for nothing else than that stream."""
    use_card()
    host = pinned(size)
    call("cuMemcpyAsync", host.ctypes.data, address, size, current.stream)
    call("cuStreamSynchronize", current.stream)
    return host


class Description(c.Structure):
    _fields_ = (
        ("data", c.c_uint64),
        ("device", c.c_int32 * 2),
        ("ndim", c.c_int32),
        ("code", c.c_uint8),
        ("bits", c.c_uint8),
        ("lanes", c.c_uint16),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    )


Deleter = c.CFUNCTYPE(None, c.c_void_p)


class Legacy(c.Structure):
    NAME = b"dltensor"
    _fields_ = (("tensor", Description), ("context", c.c_void_p), ("deleter", Deleter))


class Versioned(c.Structure):
    NAME = b"dltensor_versioned"
    _fields_ = (
        ("version", c.c_uint32 * 2),
        ("context", c.c_void_p),
        ("deleter", Deleter),
        ("flags", c.c_uint64),
        ("tensor", Description),
    )


def python_function(name, result, *parameters):
    return c.PYFUNCTYPE(result, *parameters)((name, c.pythonapi))


new_capsule = python_function("PyCapsule_New", c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)
is_capsule = python_function("PyCapsule_IsValid", c.c_int, c.c_void_p, c.c_char_p)
capsule_contents = python_function("PyCapsule_GetPointer", c.c_void_p, c.c_void_p, c.c_char_p)
rename_capsule = python_function("PyCapsule_SetName", c.c_int, c.py_object, c.c_char_p)

exports = {}  # By its address, each managed tensor whose deleter has not been called.


@Deleter
def delete_export(address):
    del exports[address]


@Deleter
def delete_if_unused(capsule):
    for kind in (Legacy, Versioned):
        if is_capsule(capsule, kind.NAME):
            del exports[capsule_contents(capsule, kind.NAME)]


class Tensor:
    """Has no current stream that others could find, and legacy capsules, like JAX's arrays."""

    def __init__(self, values, ordinal=0):
        """Queues the upload in the current stream."""
        use_card(ordinal)
        self.ordinal, self.flags, self.type_code = ordinal, 0, TYPE_CODES[values.dtype.kind]
        self.whole = np.array(values, order="C")  # On the host, only to work out strides.
        self.part = self.whole
        self.address = made_by("cuMemAlloc_v2", self.whole.nbytes)
        self.write(values)

    def view(self, choose):
        """The same memory, as `choose` would view a NumPy array."""
        other = object.__new__(type(self))
        other.__dict__ = self.__dict__ | {"part": choose(self.part)}
        return other

    def write(self, values):
        use_card(self.ordinal)
        host = pinned(self.whole.nbytes)
        host.view(self.whole.dtype).reshape(self.whole.shape)[...] = values
        call("cuMemcpyAsync", self.address, host.ctypes.data, host.size, current.stream)

    def read(self):
        """All of the memory, also for a view."""
        host = download(self.address, self.whole.nbytes)
        return host.view(self.whole.dtype).reshape(self.whole.shape)

    def is_exported(self):
        return any(tensor.whole is self.whole for _, tensor in list(exports.values()))

    def export(self, kind):
        part = self.part
        numbers = c.c_int64 * part.ndim
        description = Description(
            self.address,
            (CUDA, self.ordinal),
            part.ndim,
            self.type_code,
            8 * part.itemsize,
            1,
            numbers(*part.shape),
            numbers(*self.element_strides()),
            part.ctypes.data - self.whole.ctypes.data,
        )
        managed = kind(tensor=description, deleter=delete_export)
        if kind is Versioned:
            managed.version, managed.flags = (1, 0), self.flags
        exports[c.addressof(managed)] = managed, self
        return c.addressof(managed)

    def element_strides(self):
        return [stride // self.part.itemsize for stride in self.part.strides]

    def capsule_for(self, stream, kind):
        assert stream not in (None, 0, -1)
        use_card(self.ordinal)
        if stream != current.stream:
            make_wait(stream, current.stream)
        return new_capsule(self.export(kind), kind.NAME, c.cast(delete_if_unused, c.c_void_p))

    def __dlpack__(self, stream=None):
        return self.capsule_for(stream, Legacy)

    def __dlpack_device__(self):
        return CUDA, self.ordinal


class InterfaceTensor(Tensor):
    """Tells its current stream in `__cuda_array_interface__`, and has CuPy's negative strides."""

    @property
    def __cuda_array_interface__(self):
        return {"stream": current.stream or 1}

    def element_strides(self):
        return [stride % 2**64 // self.part.itemsize for stride in self.part.strides]

    def __dlpack__(self, stream=None, max_version=None):
        return self.capsule_for(stream, Versioned if max_version else Legacy)


class ExchangeApi(c.Structure):
    NAME = b"dlpack_exchange_api"
    Export = c.PYFUNCTYPE(c.c_int, c.py_object, c.POINTER(c.c_void_p))
    CurrentStream = c.PYFUNCTYPE(c.c_int, c.c_int32, c.c_int32, c.POINTER(c.c_void_p))
    _fields_ = (
        ("version", c.c_uint32 * 2),
        ("older", c.c_void_p),
        ("allocate", c.c_void_p),
        ("export_tensor", Export),
        ("import_tensor", c.c_void_p),
        ("describe_tensor", c.c_void_p),
        ("current_stream", CurrentStream),
    )


@ExchangeApi.Export
def export_tensor(tensor, result):
    result[0] = tensor.export(Versioned)
    return 0


@ExchangeApi.CurrentStream
def current_stream(_kind, _ordinal, result):
    result[0] = current.stream
    return 0


exchange_api = ExchangeApi((1, 3), export_tensor=export_tensor, current_stream=current_stream)


class ExchangeTensor(Tensor):
    """Has DLPack's C interface, like PyTorch's tensors."""

    __dlpack_c_exchange_api__ = new_capsule(c.addressof(exchange_api), ExchangeApi.NAME, None)

    def __dlpack__(self, **options):
        raise AssertionError("the C interface is faster")


class Consumed:
    """What a `from_dlpack` gives. `close` calls the producer's deleter, without the GIL."""

    def __init__(self, producer, **options):
        capsule = producer.__dlpack__(**({"stream": current.stream or 1} | options))
        kind = Versioned if is_capsule(id(capsule), Versioned.NAME) else Legacy
        self.managed = kind.from_address(capsule_contents(id(capsule), kind.NAME))
        rename_capsule(capsule, b"used_dltensor" if kind is Legacy else b"used_dltensor_versioned")
        self.tensor = self.managed.tensor

    def read(self):
        tensor = self.tensor
        dtype = np.dtype({1: "uint", 2: "float"}[tensor.code] + str(tensor.bits))
        shape = tensor.shape[: tensor.ndim]
        strides = [stride * dtype.itemsize for stride in tensor.strides[: tensor.ndim]]
        host = download(tensor.data + tensor.byte_offset, int(np.prod(shape)) * dtype.itemsize)
        return np.ndarray(shape, dtype, host, strides=strides)

    def close(self):
        self.managed.deleter(c.addressof(self.managed))
