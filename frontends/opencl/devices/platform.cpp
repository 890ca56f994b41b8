#include "devices/platform.hpp"

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "dispatch/entry.hpp"
#include "drivers/opencl/discovery.hpp"
#include "drivers/opencl/driver.hpp"
#include "os/warning.hpp"
#include "runtime/devices/process.hpp"
#include "runtime/devices/selection.hpp"

namespace polyglaze::icd {
namespace {

/// Keeps one device for each piece of hardware: two drivers of one card would only compete for it.
RealDevices without_duplicates(const RealDevices& devices) {
    RealDevices distinct;
    for (const runtime::DevicePtr& device : devices) {
        if (std::ranges::none_of(distinct, [&](const runtime::DevicePtr& earlier) {
                return runtime::is_same_hardware(earlier->info(), device->info());
            })) {
            distinct.push_back(device);
        }
    }
    return distinct;
}

/// For the calls in which a null platform means ours.
Platform& platform_of(cl_platform_id handle) {
    return handle ? Platform::of(handle) : platform();
}

void list_platforms(cl_uint capacity, cl_platform_id* list, cl_uint* count) {
    require(list ? capacity > 0 : count != nullptr, CL_INVALID_VALUE);
    copy_list_to<cl_platform_id>(std::array{platform().handle()}, capacity, list, count);
}

InfoValue platform_info(cl_platform_id handle, cl_platform_info what) {
    platform_of(handle);
    switch (what) {
        case CL_PLATFORM_PROFILE: return InfoValue::text("FULL_PROFILE");
        case CL_PLATFORM_VERSION: return InfoValue::text(platform_version());
        case CL_PLATFORM_NAME:
        case CL_PLATFORM_VENDOR: return InfoValue::text(opencl::platform_name);
        case CL_PLATFORM_EXTENSIONS: return InfoValue::text(platform_extensions);
        case CL_PLATFORM_ICD_SUFFIX_KHR: return InfoValue::text("POLYGLAZE");
        default: fail_with(CL_INVALID_VALUE);
    }
}

void list_devices(cl_platform_id handle, cl_device_type type, cl_uint capacity, cl_device_id* list,
                  cl_uint* count) {
    Platform& ours = platform_of(handle);
    require(list ? capacity > 0 : count != nullptr, CL_INVALID_VALUE);
    std::vector<cl_device_id> handles;
    copy_list_to<cl_device_id>(handles, capacity, list,
                               count);  // Sets the count to 0, in case the next call raises.
    std::ranges::transform(ours.devices_of_type(type), std::back_inserter(handles),
                           &Device::handle);
    copy_list_to<cl_device_id>(handles, capacity, list, count);
}

void* CL_API_CALL find_function(const char* name) {
    void* found = nullptr;
    run_api_call("clGetExtensionFunctionAddress", [&] {
        const std::string_view wanted = name ? name : "";
        if (wanted == "clIcdGetPlatformIDsKHR") {
            found = reinterpret_cast<void*>(dispatch_table().clGetPlatformIDs);
        } else if (wanted == "clGetPlatformInfo") {  // Loaders ask for it in this way.
            found = reinterpret_cast<void*>(dispatch_table().clGetPlatformInfo);
        } else if (wanted == "clSetKernelSplitPOLYGLAZE") {
            found = kernel_split_entry();
        }
    });
    return found;
}

void* CL_API_CALL find_function_of(cl_platform_id handle, const char* name) {
    return handle == platform().handle() ? find_function(name) : nullptr;
}

// Unloading the compiler is only a hint, which we ignore.
void unload_compiler() {}

void unload_compiler_of(cl_platform_id handle) {
    Platform::of(handle);
}

}  // namespace

std::string platform_version() {
    return fmt::format("OpenCL 1.2 Polyglaze {}", base::release());
}

Platform& platform() {
    static base::Immortal<Platform> instance;
    return *instance;
}

void Platform::find_devices() {
    const runtime::DeviceList& list = runtime::devices_without_loader(opencl::api_name);
    const auto selection = runtime::selection_from_environment(list, opencl::api_name);
    const RealDevices chosen = selection ? selection->devices : list.all();
    if (chosen.empty()) {
        return;  // `polyglaze devices` says why.
    }
    const bool is_named = selection && selection->kind == runtime::Selection::Kind::named;
    std::deque<Device> found;
    found.emplace_back(is_named ? chosen : without_duplicates(chosen), chosen);
    for (const runtime::DevicePtr& real : list.all()) {
        found.emplace_back(real);
    }
    devices_.swap(found);
}

std::vector<const Device*> Platform::devices_of_type(cl_device_type type) {
    constexpr cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU |
                                     CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR |
                                     CL_DEVICE_TYPE_CUSTOM;
    require(type == CL_DEVICE_TYPE_ALL || (type != 0 && (type & ~known) == 0),
            CL_INVALID_DEVICE_TYPE);
    std::call_once(found_, [this] {
        try {
            find_devices();
        } catch (const Error& error) {
            // OpenCL has no way to return the cause, such as a wrong POLYGLAZE_DEVICE.
            os::print_warning(fmt::format("the OpenCL platform has no device: {}", error.what()));
        }
    });
    std::vector<const Device*> matching;
    for (const Device& device : devices_) {
        const cl_device_type also = device.is_virtual() ? CL_DEVICE_TYPE_DEFAULT : 0;
        if (((device.property<cl_device_type>(CL_DEVICE_TYPE) | also) & type) != 0) {
            matching.push_back(&device);
        }
    }
    require(!matching.empty(), CL_DEVICE_NOT_FOUND);
    return matching;
}

const Device& Platform::device_for(const runtime::DevicePtr& real) const {
    return *std::ranges::find_if(devices_, [&](const Device& device) {
        return !device.is_virtual() && device.members().front() == real;
    });
}

void add_platform_calls(cl_icd_dispatch& table) {
    POLYGLAZE_DISPATCH(clGetPlatformIDs, list_platforms);
    POLYGLAZE_DISPATCH(clGetPlatformInfo, platform_info);
    POLYGLAZE_DISPATCH(clGetDeviceIDs, list_devices);
    POLYGLAZE_DISPATCH(clUnloadCompiler, unload_compiler);
    POLYGLAZE_DISPATCH(clUnloadPlatformCompiler, unload_compiler_of);
    table.clGetExtensionFunctionAddress = find_function;
    table.clGetExtensionFunctionAddressForPlatform = find_function_of;
}

}  // namespace polyglaze::icd
