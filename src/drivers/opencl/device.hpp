#pragma once

#include <functional>
#include <memory>

#include "drivers/opencl/api.hpp"
#include "drivers/opencl/fence.hpp"
#include "hal/driver.hpp"

namespace polyglaze::opencl {

/// A GPU has one for each, and they can work at the same time.
enum class Engine { kernels, uploads, downloads };

/// What every open OpenCL device offers beside the common interface.
class Device : public hal::Device {
public:
    /// Enqueues one command, and returns its event.
    using Command = std::function<Event(const Queue&, const WaitList&)>;

    virtual const Context& context() const = 0;

    /// For any of OpenCL's commands.
    virtual hal::FencePtr issue(Engine engine, hal::After after, const Command& command) = 0;
};

/// Makes a context of our own on the device.
std::unique_ptr<hal::Device> open_device(cl_device_id device);

/// Works in the application's context: on its queue, or if that is null on queues of our own.
std::unique_ptr<hal::Device> open_device(cl_device_id device, Context context, const Queue& queue);

}  // namespace polyglaze::opencl
