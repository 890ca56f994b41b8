// Shares one launch among all devices. Run it as: polyglaze exec -- example_split

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <array>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "polyglaze/cl_polyglaze.h"

namespace {

constexpr const char* source = R"(
kernel void add_neighbors(global const int* in, global int* out, int count) {
    const int i = get_global_id(0);
    out[i] = in[(i > 0) ? i - 1 : i] + in[(i < count - 1) ? i + 1 : i];
})";

void declare_splittable(const cl::Platform& platform, const cl::Kernel& kernel) {
    const auto set_split = reinterpret_cast<clSetKernelSplitPOLYGLAZE_fn>(
        clGetExtensionFunctionAddressForPlatform(platform(), "clSetKernelSplitPOLYGLAZE"));
    // An item reads its own int and one on each side, and writes its own.
    const std::array<cl_split_part_polyglaze, 2> parts{{
        {.arg_index = 0, .bytes_per_item = sizeof(cl_int), .halo = sizeof(cl_int)},
        {.arg_index = 1, .bytes_per_item = sizeof(cl_int), .halo = 0},
    }};
    if (!set_split || set_split(kernel(), 0, parts.size(), parts.data()) != CL_SUCCESS) {
        throw std::runtime_error("this platform cannot split the kernel");
    }
}

void print_devices(const cl::Event& launch) {
    std::vector<cl::Device> devices;
    launch.getInfo(CL_EVENT_DEVICES_POLYGLAZE, &devices);
    for (const cl::Device& device : devices) {
        std::cout << "Ran on " << device.getInfo<CL_DEVICE_NAME>() << '\n';
    }
}

}  // namespace

int main() try {
    const cl::Platform platform = cl::Platform::getDefault();
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    const cl::Device virtual_device = devices.at(0);

    // The default policy would keep so little work on one device.
    const std::array<cl_context_properties, 3> properties{CL_CONTEXT_POLICY_POLYGLAZE,
                                                          CL_POLICY_IN_TURN_POLYGLAZE, 0};
    const cl::Context context(virtual_device, properties.data());
    const cl::CommandQueue queue(context, virtual_device);
    cl::Kernel kernel(cl::Program(context, source, true), "add_neighbors");
    declare_splittable(platform, kernel);

    constexpr cl_int count = 1 << 20;
    constexpr std::size_t bytes = count * sizeof(cl_int);
    std::vector<cl_int> values(count);
    std::iota(values.begin(), values.end(), 0);
    const cl::Buffer in(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes, values.data());
    const cl::Buffer out(context, CL_MEM_WRITE_ONLY, bytes);
    kernel.setArg(0, in);
    kernel.setArg(1, out);
    kernel.setArg(2, count);

    cl::Event launch;
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, count, 256, nullptr, &launch);
    queue.enqueueReadBuffer(out, CL_TRUE, 0, bytes, values.data());
    for (cl_int i = 1; i < count - 1; ++i) {
        if (values[i] != 2 * i) {
            throw std::runtime_error("the result is wrong");
        }
    }
    print_devices(launch);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
