#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "bindings.hpp"
#include "dlpack.hpp"

// The consumer's side of Python's DLPack protocol, for CUDA. All of it needs the GIL.

namespace polyglaze::python {

struct ImportedTensor {
    const dlpack::Tensor* description = nullptr;
    bool is_read_only = false;

    /// Keeps the description and the memory. Any thread may drop it, with or without the GIL.
    std::shared_ptr<void> owner;
};

/// A stream in which work follows all that the producer has queued for a tensor.
struct TensorStream {
    void* handle = nullptr;
    nb::object object;  ///< Keeps the stream alive, if that is needed.

    /// Whether the producer queues its own work there. If not, it cannot follow ours.
    bool is_producers = true;
};

/// An object that exports a CUDA tensor.
class TensorProducer {
public:
    /// Returns nothing for any other object.
    static std::optional<std::pair<TensorProducer, ImportedTensor>> import(nb::handle object);

    nb::handle object() const { return object_; }
    int ordinal() const { return device_.id; }

    /// The stream for work that is queued now: the producer's current one if it has such a notion,
    /// and otherwise the device's own, which the producer has made wait.
    TensorStream stream_for_work() const;

private:
    TensorProducer(nb::handle object, const dlpack::Device& device, const dlpack::ExchangeApi* api)
        : object_(nb::borrow(object)), device_(device), api_(api) {}

    TensorStream current_or_own_stream() const;
    nb::object capsule_for(const TensorStream& stream) const;

    nb::object object_;
    dlpack::Device device_;
    const dlpack::ExchangeApi* api_;  // Null if its type has none.
};

/// As `cuda_device`, but remembers the answer.
const Device& card_numbered(int ordinal);

}  // namespace polyglaze::python
