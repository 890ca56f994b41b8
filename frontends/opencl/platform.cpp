#include "platform.hpp"

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "drivers/opencl/discovery.hpp"
#include "entry.hpp"
#include "os/environment.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::icd {
namespace {

/// Two drivers of one card would only get in each other's way.
RealDevices without_twins(const RealDevices& devices) {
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

void list_platforms(cl_uint room, cl_platform_id* list, cl_uint* count) {
    require(list ? room > 0 : count != nullptr, CL_INVALID_VALUE);
    deliver_list<cl_platform_id>(std::array{platform().handle()}, room, list, count);
}

Answer platform_info(cl_platform_id handle, cl_platform_info what) {
    platform_of(handle);
    switch (what) {
        case CL_PLATFORM_PROFILE: return Answer::text("FULL_PROFILE");
        case CL_PLATFORM_VERSION: return Answer::text(platform_version());
        case CL_PLATFORM_NAME:
        case CL_PLATFORM_VENDOR: return Answer::text(opencl::platform_name);
        case CL_PLATFORM_EXTENSIONS: return Answer::text(platform_extensions);
        case CL_PLATFORM_ICD_SUFFIX_KHR: return Answer::text("POLYGLAZE");
        default: refuse(CL_INVALID_VALUE);
    }
}

void list_devices(cl_platform_id handle, cl_device_type type, cl_uint room, cl_device_id* list,
                  cl_uint* count) {
    Platform& ours = platform_of(handle);
    require(list ? room > 0 : count != nullptr, CL_INVALID_VALUE);
    std::vector<cl_device_id> handles;
    deliver_list<cl_device_id>(handles, room, list, count);  // In case there are none.
    std::ranges::transform(ours.devices_of_type(type), std::back_inserter(handles),
                           &Device::handle);
    deliver_list<cl_device_id>(handles, room, list, count);
}

void* CL_API_CALL find_function(const char* name) {
    void* found = nullptr;
    serve("clGetExtensionFunctionAddress", [&] {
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

// These are only hints.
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
    const runtime::DeviceList& list = runtime::opencl_devices();
    const std::string selection = os::environment("POLYGLAZE_DEVICE").value_or("all");
    const RealDevices chosen = list.select(selection);
    const bool is_named = base::lower_case(base::trim(selection)) != "all";
    std::deque<Device> found;
    found.emplace_back(is_named ? chosen : without_twins(chosen), chosen);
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
        } catch (const Error&) {
            // OpenCL has no way to say why there are none. `polyglaze devices` does.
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
    POLYGLAZE_SERVE(clGetPlatformIDs, list_platforms);
    POLYGLAZE_SERVE(clGetPlatformInfo, platform_info);
    POLYGLAZE_SERVE(clGetDeviceIDs, list_devices);
    POLYGLAZE_SERVE(clUnloadCompiler, unload_compiler);
    POLYGLAZE_SERVE(clUnloadPlatformCompiler, unload_compiler_of);
    table.clGetExtensionFunctionAddress = find_function;
    table.clGetExtensionFunctionAddressForPlatform = find_function_of;
}

}  // namespace polyglaze::icd
