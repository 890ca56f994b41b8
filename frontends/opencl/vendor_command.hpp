#pragma once

#include "memory.hpp"
#include "request.hpp"

// Every command but a launch: one task, which the scheduler gives the memory that it names.

namespace polyglaze::icd {

/// A vendor's queue, at the moment when a command is put in it.
struct Vendor {
    /// Calls one of its clEnqueue functions, with the arguments that are particular to that.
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
    base::SmallVector<cl_mem> memory;  ///< Its own object for each operand.
};

struct Operand {
    Memory* memory = nullptr;
    runtime::Mode mode = runtime::Mode::read;
    runtime::Range range;  ///< As for `Memory::access`.
};

using Operands = base::SmallVector<Operand, 2>;

/// Runs on the queue's device. Of a virtual one's members, on that which has the operands.
Command vendor_command(const Request& request, cl_command_type type, const Operands& operands,
                       std::function<opencl::Event(const Vendor&)> enqueue);

/// One that does no more than bring its operands to the device.
Command empty_command(const Request& request, cl_command_type type, const Operands& operands = {});

/// Runs on the host, once the operands are there.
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
