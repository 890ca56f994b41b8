#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <memory>
#include <type_traits>

#include "polyglaze/polyglaze.hpp"
#include "timing.hpp"

namespace bench {

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

/// One kernel, the way that an application would run it by hand: an in-order queue without
/// profiling, no events, and arguments that stay set.
class RawOpenCl {
public:
    RawOpenCl(const polyglaze::Device& device, const char* source) {
        const polyglaze::OpenClHandles handles = polyglaze::opencl_handles(device);
        auto* id = static_cast<cl_device_id>(handles.device);
        context_ = static_cast<cl_context>(handles.context);
        queue_.reset(clCreateCommandQueue(context_, id, 0, nullptr));
        program_.reset(clCreateProgramWithSource(context_, 1, &source, nullptr, nullptr));
        check(clBuildProgram(program_.get(), 1, &id, "", nullptr, nullptr));
        kernel_.reset(clCreateKernel(program_.get(), "run", nullptr));
    }

    template <class T>
    Owned<cl_mem> buffer(std::vector<T> values) const {
        return {clCreateBuffer(context_, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T),
                               values.data(), nullptr),
                clReleaseMemObject};
    }

    void set(cl_uint index, const Owned<cl_mem>& memory) const {
        cl_mem handle = memory.get();
        check(clSetKernelArg(kernel_.get(), index, sizeof(cl_mem), &handle));
    }

    void set(cl_uint index, cl_uint value) const {
        check(clSetKernelArg(kernel_.get(), index, sizeof value, &value));
    }

    using Size = std::array<std::size_t, 2>;

    void launch(const Size& global, const Size& local) const {
        check(clEnqueueNDRangeKernel(queue_.get(), kernel_.get(), 2, nullptr, global.data(),
                                     local.data(), 0, nullptr, nullptr));
    }

    void wait() const { check(clFinish(queue_.get())); }

    template <class T>
    std::vector<T> read(const Owned<cl_mem>& memory, std::size_t count) const {
        std::vector<T> values(count);
        check(clEnqueueReadBuffer(queue_.get(), memory.get(), CL_TRUE, 0, count * sizeof(T),
                                  values.data(), 0, nullptr, nullptr));
        return values;
    }

private:
    static void check(cl_int status) {
        if (status != CL_SUCCESS) {
            throw std::runtime_error(fmt::format("raw OpenCL failed with {}", status));
        }
    }

    cl_context context_ = nullptr;
    Owned<cl_command_queue> queue_{nullptr, clReleaseCommandQueue};
    Owned<cl_program> program_{nullptr, clReleaseProgram};
    Owned<cl_kernel> kernel_{nullptr, clReleaseKernel};
};

}  // namespace bench
