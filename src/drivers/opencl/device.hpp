#pragma once

#include <memory>

#include "drivers/opencl/api.hpp"
#include "drivers/opencl/queues.hpp"
#include "hal/driver.hpp"

// An open OpenCL device.

namespace polyglaze::opencl {

/// What an OpenCL device offers beyond `hal::Device`, for the front ends that speak OpenCL.
class Device : public hal::Device {
public:
    virtual const Context& context() const = 0;

    /// For enqueueing any of OpenCL's commands.
    virtual Queues& queues() = 0;

    /// Returns the handles for the application. See `Queues::share_kernel_queue`.
    virtual OpenClHandles share_handles() = 0;
};

Context make_context(cl_device_id device);

/// Opens the device in a context of our own.
std::unique_ptr<hal::Device> open_device(cl_device_id device);

/// Opens the device in the application's context: on its queue, or if that is null on our own.
std::unique_ptr<hal::Device> open_device(cl_device_id device, Context context, const Queue& queue);

}  // namespace polyglaze::opencl
