// Plain OpenCL calls, which the benchmarks use as the baseline for Polyglaze's overheads.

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

inline void check(cl_int status) {
    if (status != CL_SUCCESS) {
        throw std::runtime_error(fmt::format("raw OpenCL failed with {}", status));
    }
}

/// Runs one kernel as an application would by hand. By default the queue is in order and has no
/// profiling. A launch creates no event, and arguments stay set between launches.
class RawOpenCl {
public:
    RawOpenCl(const polyglaze::Device& device, const char* source)
        : RawOpenCl(static_cast<cl_context>(polyglaze::opencl_handles(device).context),
                    static_cast<cl_device_id>(polyglaze::opencl_handles(device).device), source) {}

    RawOpenCl(cl_context context, cl_device_id id, const char* source,
              cl_command_queue_properties queue_properties = 0)
        : context_(context) {
        queue_.reset(clCreateCommandQueue(context_, id, queue_properties, nullptr));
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

    Owned<cl_event> launch_with_event(const Size& global, const Size& local) const {
        cl_event event = nullptr;
        check(clEnqueueNDRangeKernel(queue_.get(), kernel_.get(), 2, nullptr, global.data(),
                                     local.data(), 0, nullptr, &event));
        return {event, clReleaseEvent};
    }

    void wait() const { check(clFinish(queue_.get())); }

    template <class T>
    std::vector<T> read(const Owned<cl_mem>& memory, std::size_t count) const {
        std::vector<T> values(count);
        check(clEnqueueReadBuffer(queue_.get(), memory.get(), CL_TRUE, 0, count * sizeof(T),
                                  values.data(), 0, nullptr, nullptr));
        return values;
    }

    template <class T>
    void write(const Owned<cl_mem>& memory, const std::vector<T>& values) const {
        check(clEnqueueWriteBuffer(queue_.get(), memory.get(), CL_TRUE, 0,
                                   values.size() * sizeof(T), values.data(), 0, nullptr, nullptr));
    }

    cl_kernel kernel() const { return kernel_.get(); }

private:
    cl_context context_ = nullptr;
    Owned<cl_command_queue> queue_{nullptr, clReleaseCommandQueue};
    Owned<cl_program> program_{nullptr, clReleaseProgram};
    Owned<cl_kernel> kernel_{nullptr, clReleaseKernel};
};

}  // namespace bench
