#pragma once

#include <memory>

#include "drivers/opencl/api.hpp"
#include "drivers/opencl/queues.hpp"
#include "hal/driver.hpp"

namespace polyglaze::opencl {

/// What every open OpenCL device offers beside the common interface.
class Device : public hal::Device {
public:
    virtual const Context& context() const = 0;

    /// For any of OpenCL's commands.
    virtual Queues& queues() = 0;

    virtual OpenClHandles share_handles() = 0;
};

Context make_context(cl_device_id device);

/// Makes a context of our own on the device.
std::unique_ptr<hal::Device> open_device(cl_device_id device);

/// Works in the application's context: on its queue, or if that is null on queues of our own.
std::unique_ptr<hal::Device> open_device(cl_device_id device, Context context, const Queue& queue);

}  // namespace polyglaze::opencl
