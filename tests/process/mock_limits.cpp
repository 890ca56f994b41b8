// Makes the mock report the properties of other vendors' devices, and keep to them:
//
//   MOCK_PLATFORM_NAME=TEXT   is the name of the platform
//   MOCK_VERSION=X.Y          is the version of OpenCL and of OpenCL C, and the latest that builds
//   MOCK_AMD_GROUP_SIZES=1    prefers work groups of 256, and tells of 1024 only in AMD's query
//   MOCK_KERNEL_GROUP_SIZE=N  allows each kernel only work groups of N
//   MOCK_ARGUMENT_BYTES=N     has only that much room for a kernel's arguments
//   MOCK_FLOAT_CONFIG=N       is CL_DEVICE_SINGLE_FP_CONFIG. Without the bit for correct rounding,
//                             quotients are a little too small
//   MOCK_BIG_ENDIAN=1         claims to be big-endian
//   MOCK_PRINT_CODE=1         prints each kernel's body, and the options of each build

#include <fmt/format.h>

#include <cstring>
#include <functional>
#include <numeric>
#include <optional>
#include <string>

#include "mock_opencl.hpp"
#include "os/environment.hpp"

namespace polyglaze::test::mock {
namespace {

using os::environment;

/// The functions of the mock without these limits.
cl_icd_dispatch unlimited;

std::optional<std::uint64_t> number_in(const char* variable) {
    const auto text = environment(variable);
    return text ? std::optional(std::stoull(*text)) : std::nullopt;
}

/// Each of these properties has 64 bits.
std::optional<std::uint64_t> changed_number(cl_device_info property) {
    const bool is_amd = environment("MOCK_AMD_GROUP_SIZES").has_value();
    switch (property) {
        case CL_DEVICE_MAX_WORK_GROUP_SIZE: return is_amd ? std::optional(256) : std::nullopt;
        case CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD: return is_amd ? std::optional(1024) : std::nullopt;
        case CL_DEVICE_MAX_PARAMETER_SIZE: return number_in("MOCK_ARGUMENT_BYTES");
        case CL_DEVICE_SINGLE_FP_CONFIG: return number_in("MOCK_FLOAT_CONFIG");
        default: return std::nullopt;
    }
}

std::optional<std::string> changed_text(cl_device_info property) {
    const auto version = environment("MOCK_VERSION");
    if (version && property == CL_DEVICE_VERSION) {
        return "OpenCL " + *version + " Mock 23.1";
    }
    if (version && property == CL_DEVICE_OPENCL_C_VERSION) {
        return "OpenCL C " + *version + ' ';
    }
    if (environment("MOCK_AMD_GROUP_SIZES") && property == CL_DEVICE_EXTENSIONS) {
        return "cl_khr_fp64 cl_amd_device_attribute_query";
    }
    return std::nullopt;
}

template <class Number>
cl_int return_number(Number number, std::size_t capacity, void* value, std::size_t* size) {
    if (value != nullptr && capacity < sizeof number) {
        return CL_INVALID_VALUE;
    }
    if (value != nullptr) {
        std::memcpy(value, &number, sizeof number);
    }
    if (size != nullptr) {
        *size = sizeof number;
    }
    return CL_SUCCESS;
}

template <class... Destination>
cl_int describe_device(cl_device_id device, cl_device_info property, Destination... destination) {
    if (const auto number = changed_number(property)) {
        return return_number(*number, destination...);
    }
    if (const auto text = changed_text(property)) {
        return return_text(*text, destination...);
    }
    if (property == CL_DEVICE_ENDIAN_LITTLE && environment("MOCK_BIG_ENDIAN")) {
        return return_number<cl_bool>(CL_FALSE, destination...);
    }
    return unlimited.clGetDeviceInfo(device, property, destination...);
}

template <class... Destination>
cl_int describe_platform(cl_platform_id platform, cl_platform_info property,
                         Destination... destination) {
    const auto name = environment("MOCK_PLATFORM_NAME");
    return name && property == CL_PLATFORM_NAME
               ? return_text(*name, destination...)
               : unlimited.clGetPlatformInfo(platform, property, destination...);
}

bool divides_exactly() {
    const auto config = number_in("MOCK_FLOAT_CONFIG");
    return !config || (*config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
}

/// In generated code, only a division of floats has a variable or a literal as its divisor.
std::string with_inexact_division(std::string source) {
    for (std::size_t at = source.rfind(" / "); at != std::string::npos;
         at = source.rfind(" / ", at - 1)) {
        if (std::strchr("v0123456789", source.at(at + 3)) != nullptr) {
            source.insert(at, " * 0.9999999f");
        }
    }
    return source;
}

cl_program create_from_changed_source(cl_context context, cl_uint count, const char** texts,
                                      const std::size_t* sizes, cl_int* status) {
    if (count != 1 || sizes != nullptr) {
        return unlimited.clCreateProgramWithSource(context, count, texts, sizes, status);
    }
    const std::string source = divides_exactly() ? *texts : with_inexact_division(*texts);
    if (environment("MOCK_PRINT_CODE")) {
        fmt::print("{}\n", source.substr(source.rfind("\nvoid ")));
    }
    const char* text = source.c_str();
    return unlimited.clCreateProgramWithSource(context, 1, &text, nullptr, status);
}

bool are_supported(std::string_view options) {
    constexpr std::string_view standard = "-cl-std=CL";
    const std::size_t at = options.find(standard);
    if (at != std::string_view::npos &&
        options.substr(at + standard.size(), 3) > environment("MOCK_VERSION").value_or("3.0")) {
        return false;
    }
    return divides_exactly() || options.find("correctly-rounded") == std::string_view::npos;
}

template <class... Rest>
cl_int build_within_limits(cl_program program, cl_uint count, const cl_device_id* devices,
                           const char* options, Rest... rest) {
    const std::string_view given = options == nullptr ? "" : options;
    if (environment("MOCK_PRINT_CODE")) {
        fmt::print("options {}\n", given);
    }
    return are_supported(given)
               ? unlimited.clBuildProgram(program, count, devices, options, rest...)
               : CL_INVALID_BUILD_OPTIONS;
}

template <class... Destination>
cl_int describe_kernel(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info property,
                       Destination... destination) {
    const auto limit = number_in("MOCK_KERNEL_GROUP_SIZE");
    return limit && property == CL_KERNEL_WORK_GROUP_SIZE
               ? return_number(*limit, destination...)
               : unlimited.clGetKernelWorkGroupInfo(kernel, device, property, destination...);
}

template <class... Rest>
cl_int launch_within_limits(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                            const std::size_t* offset, const std::size_t* global,
                            const std::size_t* local, Rest... rest) {
    const auto limit = number_in("MOCK_KERNEL_GROUP_SIZE");
    if (limit && local != nullptr &&
        std::reduce(local, local + dimensions, std::size_t{1}, std::multiplies()) > *limit) {
        return CL_INVALID_WORK_GROUP_SIZE;
    }
    return unlimited.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                            rest...);
}

/// The library sets all the arguments of a launch on one thread, and in their order.
cl_int set_argument(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
    thread_local std::size_t total = 0;
    total = index == 0 ? size : total + size;
    return total > number_in("MOCK_ARGUMENT_BYTES").value_or(total)
               ? CL_INVALID_ARG_SIZE
               : unlimited.clSetKernelArg(kernel, index, size, value);
}

}  // namespace

void add_limits() {
    unlimited = wrapped;
    wrapped.clGetPlatformInfo = describe_platform;
    wrapped.clGetDeviceInfo = describe_device;
    wrapped.clCreateProgramWithSource = create_from_changed_source;
    wrapped.clBuildProgram = build_within_limits;
    if (environment("MOCK_KERNEL_GROUP_SIZE") || environment("MOCK_ARGUMENT_BYTES")) {
        wrapped.clCreateCommandQueue = [](auto... args) {
            return wrap(unlimited.clCreateCommandQueue(args...));
        };
        wrapped.clCreateKernel = [](auto... args) {
            return wrap(unlimited.clCreateKernel(args...));
        };
        wrapped.clGetKernelWorkGroupInfo = describe_kernel;
        wrapped.clEnqueueNDRangeKernel = launch_within_limits;
        wrapped.clSetKernelArg = set_argument;
    }
}

}  // namespace polyglaze::test::mock
