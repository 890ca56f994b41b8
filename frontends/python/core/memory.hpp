#pragma once

#include <nanobind/nanobind.h>

#include <span>

#include "polyglaze/pixels.hpp"

namespace polyglaze::python {

/// Holds a Python object's memory through the buffer protocol, in which strides count bytes. Create
/// and destroy it with the GIL held.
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

    bool is_contiguous() const { return PyBuffer_IsContiguous(&buffer_, 'C') != 0; }
    bool is_writable() const { return buffer_.readonly == 0; }

    /// The memory must be contiguous.
    std::span<std::byte> bytes() const {
        return {static_cast<std::byte*>(buffer_.buf), static_cast<std::size_t>(buffer_.len)};
    }

    /// Whether the axes are rows, columns and the format's channels, with samples of its size. One
    /// channel needs no axis.
    bool holds_pixels(const PixelFormat& format) const {
        const bool has_channels = buffer_.ndim == 3 ? buffer_.shape[2] == format.channels
                                                    : buffer_.ndim == 2 && format.channels == 1;
        return has_channels && buffer_.itemsize == sample_size(format.type);
    }

    ImageView pixels(const PixelFormat& format) const {
        if (!holds_pixels(format)) {
            throw nanobind::value_error("the array does not have the format that it is said to");
        }
        const Strides strides{buffer_.strides[0], buffer_.strides[1],
                              buffer_.ndim == 3 ? buffer_.strides[2] : buffer_.itemsize};
        return {buffer_.buf, buffer_.shape[1], buffer_.shape[0], format, strides};
    }

private:
    Py_buffer buffer_{};
};

}  // namespace polyglaze::python
