#pragma once

#include <nanobind/nanobind.h>

#include <span>

#include "polyglaze/pixels.hpp"

namespace polyglaze::python {

/// An object's memory, by the buffer protocol, whose strides count bytes. Make and destroy it with
/// the GIL held.
class Memory {
public:
    /// `flags` are those of `PyObject_GetBuffer`.
    Memory(nanobind::handle object, int flags) {
        if (PyObject_GetBuffer(object.ptr(), &buffer_, flags) != 0) {
            throw nanobind::python_error();
        }
    }

    ~Memory() { PyBuffer_Release(&buffer_); }
    Memory(const Memory&) = delete;
    Memory& operator=(const Memory&) = delete;

    /// Of contiguous memory.
    std::span<std::byte> bytes() const {
        return {static_cast<std::byte*>(buffer_.buf), static_cast<std::size_t>(buffer_.len)};
    }

    /// Of rows, columns and channels.
    ImageView pixels(const PixelFormat& format) const {
        if (buffer_.ndim != 3 || buffer_.shape[2] != format.channels ||
            buffer_.itemsize != sample_size(format.type)) {
            throw nanobind::value_error("the array does not have the format that it is said to");
        }
        const Strides strides{buffer_.strides[0], buffer_.strides[1], buffer_.strides[2]};
        return {buffer_.buf, buffer_.shape[1], buffer_.shape[0], format, strides};
    }

private:
    Py_buffer buffer_{};
};

}  // namespace polyglaze::python
