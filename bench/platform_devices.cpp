#include "platform_devices.hpp"

#include <string_view>

namespace bench {
namespace {

constexpr std::string_view our_name = "Polyglaze";
constexpr std::string_view socl_name = "SOCL Platform";

template <class Query, class Handle>
std::string text_of(Query query, Handle handle, cl_uint what) {
    std::array<char, 1024> text{};
    check(query(handle, what, text.size() - 1, text.data(), nullptr));
    return text.data();
}

std::string platform_name(cl_platform_id platform) {
    return text_of(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
}

std::vector<cl_platform_id> platforms() {
    cl_uint count = 0;
    check(clGetPlatformIDs(0, nullptr, &count));
    std::vector<cl_platform_id> all(count);
    check(clGetPlatformIDs(count, all.data(), nullptr));
    return all;
}

cl_platform_id find_platform(std::string_view name) {
    for (cl_platform_id platform : platforms()) {
        if (platform_name(platform) == name) {
            return platform;
        }
    }
    return nullptr;
}

std::vector<cl_device_id> devices_of(cl_platform_id platform) {
    cl_uint count = 0;
    if (!platform ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) {
        return {};
    }
    std::vector<cl_device_id> all(count);
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, all.data(), nullptr));
    return all;
}

}  // namespace

std::string name_of(cl_device_id device) {
    return text_of(clGetDeviceInfo, device, CL_DEVICE_NAME);
}

cl_device_id vendors_own(cl_device_id ours) {
    for (cl_platform_id platform : platforms()) {
        if (platform_name(platform) == our_name || platform_name(platform) == socl_name) {
            continue;
        }
        for (cl_device_id device : devices_of(platform)) {
            if (name_of(device) == name_of(ours)) {
                return device;
            }
        }
    }
    throw std::runtime_error("no vendor's own platform shows " + name_of(ours));
}

std::vector<cl_device_id> devices_of_socl() {
    return devices_of(find_platform(socl_name));
}

OurPlatform find_our_platform() {
    cl_platform_id id = find_platform(our_name);
    require(id != nullptr, "OCL_ICD_VENDORS does not show the Polyglaze platform");
    const std::vector<cl_device_id> devices = devices_of(id);
    require(!devices.empty(), "the Polyglaze platform has no device");
    return {id, devices.front(), {devices.begin() + 1, devices.end()}};
}

Owned<cl_context> make_context(cl_device_id device) {
    cl_int status = CL_SUCCESS;
    Owned<cl_context> context(clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status),
                              clReleaseContext);
    check(status);
    return context;
}

}  // namespace bench
