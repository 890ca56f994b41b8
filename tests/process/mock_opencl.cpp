// An OpenCL vendor library that wraps PoCL. It reports every source and binary that it is given on
// standard output, and the environment makes it misbehave:
//
//   MOCK_DRIVER_VERSION=TEXT   is reported as the driver's version
//   MOCK_GPU=1                 reports the first device as a GPU
//   MOCK_EMPTY_PLATFORMS=N     puts N platforms with no device before the real one
//   MOCK_HIDE_REAL_PLATFORM=1  leaves only those
//   MOCK_LARGEST_BUFFER=N      reports allocations, and has no memory for one of more bytes
//   MOCK_STALL_LAST_DEVICE=1   never returns from a launch on the last device
//   MOCK_LIE_ON_LAST_DEVICE=1  changes what is read from the last device
//   MOCK_FAULTS=1              reports nothing, and fails as `MockFaults` says
//   MOCK_WATCHDOG=N            reports nothing, and fails each launch of more than N work items on
//                              the first device with CL_OUT_OF_RESOURCES
//   MOCK_WATCHDOG_LATE=1       accepts such a launch, and tells only through its event
//   MOCK_WATCHDOG_KILLS=WHAT   also fails all later work in its `context` or its `queue`
//   MOCK_WATCHDOG_MILLISECONDS=N  lets such a launch take so long before it fails
//
// mock_misbehavior.hpp and mock_limits.cpp have more.

#include "mock_opencl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "mock_misbehavior.hpp"
#include "os/environment.hpp"

namespace {

using polyglaze::os::environment;
using polyglaze::test::mock::misbehave_in;
using polyglaze::test::mock::pocl;
using polyglaze::test::mock::return_text;
using polyglaze::test::mock::wrap;
using polyglaze::test::mock::wrapped;

cl_device_id first_device = nullptr;
cl_device_id last_device = nullptr;

void report(std::string_view event, std::string_view bytes) {
    fmt::print("{} {:016x}\n", event, std::hash<std::string_view>()(bytes));
    static_cast<void>(std::fflush(stdout));
}

[[gnu::constructor]] void on_load() {
    polyglaze::test::mock::note_loading();
}

cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id* devices, cl_uint* count) {
    misbehave_in("list");
    cl_uint found = 0;
    const cl_int status = pocl.clGetDeviceIDs(platform, type, capacity, devices, &found);
    std::for_each_n(devices, std::min(capacity, found),
                    [](cl_device_id device) { last_device = wrap(device); });
    if (count != nullptr) {
        *count = found;
    }
    return status;
}

cl_int get_device_info(cl_device_id device, cl_device_info property, std::size_t capacity,
                       void* value, std::size_t* size) {
    const auto version = environment("MOCK_DRIVER_VERSION");
    if (property == CL_DRIVER_VERSION && version) {
        return return_text(*version, capacity, value, size);
    }
    if (property == CL_DEVICE_TYPE && device == first_device && value != nullptr &&
        environment("MOCK_GPU")) {
        *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
        return pocl.clGetDeviceInfo(device, property, 0, nullptr, size);
    }
    return pocl.clGetDeviceInfo(device, property, capacity, value, size);
}

cl_program create_from_source(cl_context context, cl_uint count, const char** texts,
                              const std::size_t* sizes, cl_int* status) {
    report("source",
           sizes == nullptr ? std::string_view(*texts) : std::string_view(*texts, *sizes));
    return wrap(pocl.clCreateProgramWithSource(context, count, texts, sizes, status));
}

cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id* devices,
                              const std::size_t* sizes, const unsigned char** binaries,
                              cl_int* statuses, cl_int* status) {
    report("binary", {reinterpret_cast<const char*>(*binaries), *sizes});
    return pocl.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses,
                                          status);
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t size, void* host,
                     cl_int* status) {
    if (host == nullptr) {
        report("allocation", "");
    }
    if (size > std::stoul(environment("MOCK_LARGEST_BUFFER").value())) {
        *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return nullptr;
    }
    return pocl.clCreateBuffer(context, flags, size, host, status);
}

cl_command_queue create_queue_with_last_wrapped(cl_context context, cl_device_id device,
                                                cl_command_queue_properties properties,
                                                cl_int* status) {
    cl_command_queue queue = pocl.clCreateCommandQueue(context, device, properties, status);
    return device == last_device ? wrap(queue) : queue;
}

template <class... Rest>
cl_int read_wrongly(cl_command_queue queue, cl_mem buffer, cl_bool /*blocks*/, std::size_t offset,
                    std::size_t size, void* host, Rest... rest) {
    const cl_int status =
        pocl.clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, size, host, rest...);
    static_cast<unsigned char*>(host)[size / 2] ^= 4;
    return status;
}

cl_platform_id wrapped_pocl() {
    cl_platform_id platform = polyglaze::test::mock::platform_of("libpocl.so.2");
    if (platform == nullptr) {
        return nullptr;
    }
    pocl = polyglaze::opencl::api(platform);
    wrapped = pocl;
    wrapped.clGetDeviceIDs = get_device_ids;
    wrapped.clGetDeviceInfo = get_device_info;
    wrapped.clCreateContext = [](auto... args) { return wrap(pocl.clCreateContext(args...)); };
    wrapped.clCreateProgramWithSource = create_from_source;
    wrapped.clCreateProgramWithBinary = create_from_binary;
    wrapped.clBuildProgram = [](auto... args) {
        misbehave_in("build");
        return pocl.clBuildProgram(args...);
    };
    if (environment("MOCK_LARGEST_BUFFER")) {
        wrapped.clCreateBuffer = create_buffer;
    }
    if (environment("MOCK_STALL_LAST_DEVICE")) {
        wrapped.clCreateCommandQueue = create_queue_with_last_wrapped;
        wrapped.clEnqueueNDRangeKernel = [](auto...) -> cl_int { polyglaze::test::mock::hang(); };
    }
    if (environment("MOCK_LIE_ON_LAST_DEVICE")) {
        wrapped.clCreateCommandQueue = create_queue_with_last_wrapped;
        wrapped.clEnqueueReadBuffer = read_wrongly;
    }
    pocl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &first_device, nullptr);
    if (environment("MOCK_FAULTS") || environment("MOCK_WATCHDOG")) {
        polyglaze::test::mock::add_faults(first_device);
    }
    polyglaze::test::mock::add_limits();
    return wrap(platform);
}

cl_icd_dispatch empty_platform_table() {
    cl_icd_dispatch table{};
    table.clGetPlatformInfo = [](cl_platform_id, cl_platform_info, auto... destination) {
        return return_text("Empty platform", destination...);
    };
    table.clGetDeviceIDs = [](auto...) { return CL_DEVICE_NOT_FOUND; };
    return table;
}

}  // namespace

cl_int polyglaze::test::mock::return_text(const std::string& text, std::size_t capacity,
                                          void* value, std::size_t* size) {
    if (size != nullptr) {
        *size = text.size() + 1;
    }
    if (value == nullptr) {
        return CL_SUCCESS;
    }
    if (capacity <= text.size()) {
        return CL_INVALID_VALUE;
    }
    std::copy_n(text.c_str(), text.size() + 1, static_cast<char*>(value));
    return CL_SUCCESS;
}

std::vector<cl_platform_id> polyglaze::test::mock::make_platforms() {
    static const cl_icd_dispatch empty_table = empty_platform_table();
    static std::vector<const cl_icd_dispatch*> empty_platforms(
        std::stoul(environment("MOCK_EMPTY_PLATFORMS").value_or("0")), &empty_table);

    std::vector<cl_platform_id> platforms;
    platforms.reserve(empty_platforms.size() + 1);
    for (const cl_icd_dispatch*& platform : empty_platforms) {
        platforms.push_back(reinterpret_cast<cl_platform_id>(&platform));
    }
    if (cl_platform_id real = environment("MOCK_HIDE_REAL_PLATFORM") ? nullptr : wrapped_pocl()) {
        platforms.push_back(real);
    }
    return platforms;
}
