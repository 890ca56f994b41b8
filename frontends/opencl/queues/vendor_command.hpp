#pragma once

#include "memory/memory.hpp"
#include "queues/request.hpp"

// Makes every command other than a kernel launch. Each is one task, to which the scheduler gives
// the memory of its operands.

namespace polyglaze::icd {

/// A vendor's queue, at the moment when a command is put in it.
struct VendorCall {
    /// Calls one of the vendor's clEnqueue functions. `args` are those between the queue and the
    /// wait list.
    template <class Function, class... Args>
    opencl::Event enqueue(Function cl_icd_dispatch::*function, Args... args) const {
        cl_event event = nullptr;
        opencl::check((opencl::api(queue.get()).*function)(queue.get(), args..., waits.size(),
                                                           waits.data(), &event),
                      "a command");
        return opencl::Event(event);
    }

    const opencl::Queue& queue;
    const opencl::WaitList& waits;
    base::SmallVector<cl_mem> memory;  ///< The vendor's object for each operand.
};

/// A memory object that a command uses.
struct Operand {
    Memory* memory = nullptr;
    runtime::Mode mode = runtime::Mode::read;
    runtime::Range range;  ///< As for `Memory::access`.
};

using Operands = base::SmallVector<Operand, 2>;

/// A command that runs on the queue's device. On a virtual device, it runs on the member that has
/// the operands.
Command vendor_command(const Request& request, cl_command_type type, const Operands& operands,
                       std::function<opencl::Event(const VendorCall&)> enqueue);

/// A command that only brings its operands to the device.
Command empty_command(const Request& request, cl_command_type type, const Operands& operands = {});

/// A command that runs on the host, once its operands are there.
Command host_command(cl_command_type type, const Operands& operands,
                     std::function<void(const runtime::Resources&)> run = {});

/// The vendor's object for a memory object, given the device's copy of its storage.
class VendorMemory {
public:
    VendorMemory() = default;
    VendorMemory(hal::Memory& whole, const std::optional<opencl::Window>& window);

    opencl::DeviceMemory& get() const { return window_ ? *window_ : *whole_; }

private:
    opencl::DeviceMemory* whole_ = nullptr;
    std::shared_ptr<opencl::DeviceMemory> window_;
};

}  // namespace polyglaze::icd
