#pragma once

#include <vector>

#include "tensor.hpp"

namespace polyglaze::python {

/// Puts one render or launch in order with the other libraries' work on its tensors. An image is
/// lazy, so the streams are chosen for each render. Make and destroy it with the GIL held.
class StreamOrder {
public:
    StreamOrder() = default;

    /// Asks each tensor's library for the stream to use. The tensors must outlive this object.
    explicit StreamOrder(Tensors tensors);

    /// Whether the tensor's library orders its later work after ours. If not, and we have written
    /// the tensor, we must wait for our work.
    bool is_followed(const Tensor& tensor) const;

    /// Calls `queue_work` while the tensors have their streams. Call this without the GIL, since it
    /// waits for other threads that are queueing work on the same tensors.
    template <class QueueWork>
    auto run(const QueueWork& queue_work) const {
        Holding holding(*this);
        holding.take_all();
        return queue_work();
    }

private:
    /// Holds the first `count_` tensors.
    class Holding {
    public:
        explicit Holding(const StreamOrder& order) : order_(order) {}
        ~Holding();
        Holding(const Holding&) = delete;
        Holding& operator=(const Holding&) = delete;

        void take_all();

    private:
        const StreamOrder& order_;
        std::size_t count_ = 0;
    };

    Tensors tensors_;  // Sorted, so that all threads lock them in one order.
    std::vector<TensorStream> streams_;
};

}  // namespace polyglaze::python
