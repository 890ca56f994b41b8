#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>

#include "device/harness.hpp"

// An application that has an OpenCL context and a queue of its own.

namespace polyglaze::test {

template <class Handle>
using Shared = std::shared_ptr<std::remove_pointer_t<Handle>>;

template <class Handle>
cl_uint references(cl_int (*get)(Handle, cl_uint, std::size_t, void*, std::size_t*), Handle object,
                   cl_uint name) {
    cl_uint count = 0;
    EXPECT_EQ(get(object, name, sizeof count, &count, nullptr), CL_SUCCESS);
    return count;
}

inline std::vector<cl_device_id> devices_of_best_platform() {
    auto* const platform =
        static_cast<cl_platform_id>(opencl_handles(Device::find("opencl")).platform);
    cl_uint count = 0;
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    std::vector<cl_device_id> devices(count);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
    return devices;
}

inline testing::AssertionResult is_refused(const std::function<void()>& call,
                                           const std::string& word) {
    return raises(call, {ErrorCode::invalid_argument}, {word});
}

struct ClApplication {
    explicit ClApplication(cl_command_queue_properties properties = 0)
        : context(
              clCreateContext(nullptr, devices.size(), devices.data(), nullptr, nullptr, nullptr),
              clReleaseContext),
          queue(clCreateCommandQueue(context.get(), devices.back(), properties, nullptr),
                clReleaseCommandQueue) {}

    Shared<cl_mem> make_buffer(Bitmap pixels, cl_mem_flags flags = CL_MEM_READ_WRITE) const {
        const std::span<std::uint8_t> bytes = pixels.storage();
        return {clCreateBuffer(context.get(), flags | CL_MEM_COPY_HOST_PTR, bytes.size(),
                               bytes.data(), nullptr),
                clReleaseMemObject};
    }

    Bitmap read(cl_mem buffer, Bitmap shape) const {
        const std::span<std::uint8_t> bytes = shape.storage();
        EXPECT_EQ(clEnqueueReadBuffer(queue.get(), buffer, CL_TRUE, 0, bytes.size(), bytes.data(),
                                      0, nullptr, nullptr),
                  CL_SUCCESS);
        return shape;
    }

    std::array<cl_uint, 3> counts(cl_mem buffer) const {
        return {references(clGetContextInfo, context.get(), CL_CONTEXT_REFERENCE_COUNT),
                references(clGetCommandQueueInfo, queue.get(), CL_QUEUE_REFERENCE_COUNT),
                references(clGetMemObjectInfo, buffer, CL_MEM_REFERENCE_COUNT)};
    }

    std::vector<cl_device_id> devices = devices_of_best_platform();
    Shared<cl_context> context;
    Shared<cl_command_queue> queue;
};

}  // namespace polyglaze::test
