#include "opencl/device_choice.hpp"

#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "base/text.hpp"
#include "os/environment.hpp"
#include "os/shared_library.hpp"
#include "queue.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::halide {
namespace {

/// A setting whose first value comes from an environment variable.
class Setting {
public:
    explicit Setting(const char* variable) : text_(os::environment(variable).value_or("")) {}

    void set(const char* text) {
        const std::scoped_lock lock(mutex_);
        text_ = text ? text : "";
    }

    /// Valid until the next `set`.
    const char* get() {
        const std::scoped_lock lock(mutex_);
        return text_.c_str();
    }

private:
    std::mutex mutex_;
    std::string text_;
};

struct Settings {
    Setting platform_name{"HL_OCL_PLATFORM_NAME"};
    Setting device_type{"HL_OCL_DEVICE_TYPE"};
    Setting build_options{"HL_OCL_BUILD_OPTIONS"};
};

Settings& settings() {
    static base::Immortal<Settings> instance;
    return *instance;
}

void* symbol_of_loader(const char* name) {
    try {
        return os::SharedLibrary("libOpenCL.so.1").find<void*>(name);
    } catch (const Error&) {
        return nullptr;
    }
}

}  // namespace

POLYGLAZE_HALIDE_HOOK void halide_opencl_set_platform_name(const char* name) {
    settings().platform_name.set(name);
}

POLYGLAZE_HALIDE_HOOK const char* halide_opencl_get_platform_name(void* /*user_context*/) {
    return settings().platform_name.get();
}

POLYGLAZE_HALIDE_HOOK void halide_opencl_set_device_type(const char* type) {
    settings().device_type.set(type);
}

POLYGLAZE_HALIDE_HOOK const char* halide_opencl_get_device_type(void* /*user_context*/) {
    return settings().device_type.get();
}

POLYGLAZE_HALIDE_HOOK void halide_opencl_set_build_options(const char* options) {
    settings().build_options.set(options);
}

POLYGLAZE_HALIDE_HOOK const char* halide_opencl_get_build_options(void* /*user_context*/) {
    return settings().build_options.get();
}

POLYGLAZE_HALIDE_HOOK void* halide_opencl_get_symbol(void* /*user_context*/, const char* name) {
    return symbol_of_loader(name);
}

namespace {

std::string text_or_empty(const char* text) {
    return text ? text : "";
}

/// Calls clGetPlatformIDs or clGetDeviceIDs. Both fail if there is nothing to list.
template <class Handle, class Function, class... Args>
std::vector<Handle> listed(Function function, Args... args) {
    cl_uint count = 0;
    if (function(args..., 0, nullptr, &count) != CL_SUCCESS || count == 0) {
        return {};
    }
    std::vector<Handle> handles(count);
    opencl::check(function(args..., count, handles.data(), nullptr), "listing OpenCL's devices");
    return handles;
}

/// The platforms of an application that loads OpenCL in its own way. Otherwise those that the
/// library has found, with the best device first.
std::vector<cl_platform_id> platforms_for(void* user_context) {
    constexpr const char* name = "clGetPlatformIDs";
    if (void* hooked = halide_opencl_get_symbol(user_context, name);
        hooked != nullptr && hooked != symbol_of_loader(name)) {
        return listed<cl_platform_id>(reinterpret_cast<decltype(&clGetPlatformIDs)>(hooked));
    }
    runtime::devices().find("opencl");  // Raises the reason if there is no device.
    std::vector<cl_platform_id> platforms;
    for (const runtime::DevicePtr& device : runtime::devices().all_of("opencl")) {
        auto* const platform = opencl::device_property<cl_platform_id>(
            static_cast<cl_device_id>(device->native_handle()), CL_DEVICE_PLATFORM);
        if (std::ranges::count(platforms, platform) == 0) {
            platforms.push_back(platform);
        }
    }
    return platforms;
}

cl_device_type type_named(const std::string& name) {
    constexpr std::array<std::pair<const char*, cl_device_type>, 3> kinds{
        {{"cpu", CL_DEVICE_TYPE_CPU},
         {"gpu", CL_DEVICE_TYPE_GPU},
         {"acc", CL_DEVICE_TYPE_ACCELERATOR}}};
    cl_device_type type = name.empty() ? CL_DEVICE_TYPE_ALL : 0;
    for (const auto& [word, kind] : kinds) {
        type |= base::lower_case(name).find(word) != std::string::npos ? kind : 0;
    }
    if (type == 0) {
        base::fail(ErrorCode::invalid_argument,
                   "the OpenCL device type is '{}'; it must be cpu, gpu or acc", name);
    }
    return type;
}

cl_device_id pick(const std::vector<cl_device_id>& devices, int index,
                  const std::string& platform) {
    if (index == -1) {
        return *std::ranges::max_element(devices, {}, [](cl_device_id device) {
            return opencl::device_property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
        });
    }
    if (index < 0 || index >= std::ssize(devices)) {
        base::fail(ErrorCode::no_device, "device {} is selected, and '{}' has {} of that type",
                   index, platform, devices.size());
    }
    return devices[index];
}

}  // namespace

cl_device_id choose_opencl_device(void* user_context) {
    const std::string wanted = text_or_empty(halide_opencl_get_platform_name(user_context));
    const std::string type_name = text_or_empty(halide_opencl_get_device_type(user_context));
    const cl_device_type type = type_named(type_name);
    const int index = halide_get_gpu_device(user_context);
    if (wanted.empty() && type_name.empty() && index == -1) {
        if (const runtime::DevicePtr named = device_from_environment("opencl")) {
            return static_cast<cl_device_id>(named->native_handle());
        }
    }
    std::vector<std::string> names;
    for (cl_platform_id platform : platforms_for(user_context)) {
        const cl_icd_dispatch& cl = opencl::api(platform);
        const std::string& name = names.emplace_back(
            opencl::query<std::string>(cl.clGetPlatformInfo, platform, CL_PLATFORM_NAME));
        const auto devices = listed<cl_device_id>(cl.clGetDeviceIDs, platform, type);
        if (name.find(wanted) != std::string::npos && !devices.empty()) {
            return pick(devices, index, name);
        }
    }
    base::fail(ErrorCode::no_device,
               "no OpenCL platform with '{}' in its name has a device of {} type; there are: {}",
               wanted, type_name.empty() ? "any" : type_name, fmt::join(names, ", "));
}

}  // namespace polyglaze::halide
