#pragma once

#include "drivers/opencl/device.hpp"
#include "drivers/opencl/quirks/queue_waiter.hpp"
#include "queue.hpp"

namespace polyglaze::halide {

/// One `cl_command_queue`, which takes all commands.
class OpenClQueue final : public Queue {
public:
    OpenClQueue(cl_context context, cl_command_queue cl_queue);

    /// Every queue that `opencl_contexts` provides is of this class.
    static OpenClQueue& of(Queue& queue) { return static_cast<OpenClQueue&>(queue); }

    opencl::Device& opencl() const { return static_cast<opencl::Device&>(driver()); }
    cl_context context() const { return context_; }
    cl_command_queue cl_queue() const { return cl_queue_; }
    cl_device_id device_id() const { return device_id_; }

    bool can_access(const Queue& other) const override;
    std::shared_ptr<hal::Memory> window(hal::Memory& whole, const runtime::Range& bytes) override;
    hal::FencePtr fence_for_other_queues() override { return latest(); }
    void finish() override;

private:
    // The runtime's device retains these handles.
    cl_context context_;
    cl_command_queue cl_queue_;
    cl_device_id device_id_;
    opencl::QueueWaiter waiter_;
    std::uint64_t alignment_;
};

/// Provides the queue that `halide_acquire_cl_context` returns.
ContextProvider& opencl_contexts();

}  // namespace polyglaze::halide
