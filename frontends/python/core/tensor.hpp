#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "bindings.hpp"
#include "tensor_producer.hpp"

namespace polyglaze::python {

/// Another library's tensor on a CUDA device, which becomes one surface or one buffer without a
/// copy. The library's memory is kept until the work on it has ended. Use it with the GIL held, and
/// queue its work within a `StreamOrder`.
class Tensor {
public:
    /// Returns null for any object that is not on a CUDA device.
    static std::unique_ptr<Tensor> of(nb::handle object);

    Tensor(TensorProducer producer, const ImportedTensor& imported);

    const TensorProducer& producer() const { return producer_; }
    const Device& device() const { return device_; }
    const std::vector<std::int64_t>& shape() const { return shape_; }
    bool is_read_only() const { return is_read_only_; }

    /// As NumPy names it.
    const std::string& dtype() const { return dtype_; }

    /// The format of its pixels, without an encoding. Raises `invalid_argument` unless it has the
    /// shape of an image, and samples that a device can hold.
    PixelFormat untagged_format() const;

    /// `format` must agree with `untagged_format` in its type and channels.
    const Surface& as_source(const PixelFormat& format);
    const Surface& as_destination(const PixelFormat& format);

    /// The tensor's first axis is the buffer's z.
    const Buffer& as_buffer();

    /// Lets go of the memory, even if images of the surface remain.
    void detach();

private:
    friend class StreamOrder;

    /// Needs `stream_mutex_`, but not the GIL.
    void set_stream(void* stream);

    TensorProducer producer_;
    Device device_;
    std::uintptr_t address_;
    std::int64_t element_size_;
    std::string dtype_;
    std::vector<std::int64_t> shape_;
    std::vector<std::int64_t> strides_;  // In bytes.
    bool is_read_only_;

    /// The owner of the memory, until a surface or a buffer takes that over.
    std::variant<std::shared_ptr<void>, Surface, Buffer> wrapper_;

    // Threads that share the tensor may each have another current stream.
    std::recursive_mutex stream_mutex_;
    void* stream_ = nullptr;
    int users_of_stream_ = 0;
};

using Tensors = std::vector<Tensor*>;

}  // namespace polyglaze::python
