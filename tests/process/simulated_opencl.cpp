// An OpenCL vendor library that adapts Oclgrind to the tests. It serializes all calls, since
// Oclgrind is not thread-safe. Oclgrind claims to be a CPU; with SIMULATE_GPU=1 it is reported as a
// GPU.

#include <mutex>

#include "mock_opencl.hpp"
#include "os/environment.hpp"

namespace {

using Table = cl_icd_dispatch;

Table original;
std::recursive_mutex calls_mutex;

template <auto... functions>
void serialize(Table& table) {
    const auto replace = [&]<auto function>() {
        table.*function = [](auto... args) {
            const std::scoped_lock lock(calls_mutex);
            return (original.*function)(args...);
        };
    };
    (replace.template operator()<functions>(), ...);
}

cl_int describe_as_gpu(cl_device_id device, cl_device_info property, std::size_t capacity,
                       void* value, std::size_t* size) {
    const cl_int status = original.clGetDeviceInfo(device, property, capacity, value, size);
    if (property == CL_DEVICE_TYPE && value != nullptr) {
        *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
    }
    return status;
}

/// Changes Oclgrind's table in place, since Oclgrind recognizes its objects by the table's address.
cl_platform_id changed_platform() {
    cl_platform_id platform = polyglaze::test::mock::platform_of(OCLGRIND_LIBRARY);
    Table& table = **reinterpret_cast<Table**>(platform);
    original = table;
    serialize<
        &Table::clBuildProgram, &Table::clCreateProgramWithSource,
        &Table::clCreateProgramWithBinary, &Table::clGetProgramInfo, &Table::clRetainProgram,
        &Table::clReleaseProgram, &Table::clCreateKernel, &Table::clSetKernelArg,
        &Table::clReleaseKernel, &Table::clCreateBuffer, &Table::clRetainMemObject,
        &Table::clReleaseMemObject, &Table::clEnqueueNDRangeKernel, &Table::clEnqueueReadBuffer,
        &Table::clEnqueueWriteBuffer, &Table::clEnqueueCopyBuffer, &Table::clEnqueueMapBuffer,
        &Table::clEnqueueUnmapMemObject, &Table::clEnqueueMarkerWithWaitList, &Table::clFlush,
        &Table::clFinish, &Table::clWaitForEvents, &Table::clGetEventInfo, &Table::clRetainEvent,
        &Table::clReleaseEvent, &Table::clRetainContext, &Table::clReleaseContext>(table);
    if (polyglaze::os::environment("SIMULATE_GPU")) {
        table.clGetDeviceInfo = describe_as_gpu;
    }
    return platform;
}

}  // namespace

std::vector<cl_platform_id> polyglaze::test::mock::make_platforms() {
    return {changed_platform()};
}
