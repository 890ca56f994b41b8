#include "drivers/opencl/describe.hpp"

#include "base/fail.hpp"
#include "base/text.hpp"
#include "os/environment.hpp"

namespace polyglaze::opencl {
namespace {

std::string device_text(cl_device_id device, cl_device_info property) {
    return std::string(base::trim(device_property<std::string>(device, property)));
}

bool has_extension(cl_device_id device, std::string_view name) {
    const std::string extensions = device_text(device, CL_DEVICE_EXTENSIONS);
    return std::ranges::count(base::split(extensions, ' '), name) > 0;
}

DeviceLimits limits_of(cl_device_id device) {
    return {
        .memory = device_property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
        .max_allocation = device_property<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .shared_memory = device_property<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE),
        .max_group_size = device_property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        .compute_units = device_property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
        .doubles = has_extension(device, "cl_khr_fp64"),
        .unified_memory = device_property<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
    };
}

/// The options that various vendors read from the environment and add to every build.
std::string imposed_options() {
    std::string all;
    for (const char* name :
         {"POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND",
          "CLOVER_EXTRA_BUILD_OPTIONS", "OCLGRIND_BUILD_OPTIONS"}) {
        all += os::environment(name).value_or("") + '\n';
    }
    return all;
}

void describe_code(cl_device_id device, hal::Description& info) {
    info.code = {.format = hal::CodeFormat::opencl_c};
    if (has_extension(device, "cl_khr_spir")) {
        info.extra_formats.push_back(hal::CodeFormat::spir);
    }
    if (info.kind != DeviceKind::cpu) {
        return;
    }
    info.keeps_locals_on_stack = true;
    if (info.name.find("llvmpipe") != std::string::npos) {  // Behind rusticl or Clover.
        info.max_loop_iterations = 65'535;
    }
}

}  // namespace

std::string platform_text(cl_platform_id platform, cl_platform_info property) {
    return query<std::string>(api(platform).clGetPlatformInfo, platform, property);
}

std::vector<cl_device_id> devices_of(cl_platform_id platform) {
    return list_ids<cl_device_id>("clGetDeviceIDs", CL_DEVICE_NOT_FOUND,
                                  api(platform).clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL);
}

DeviceKind kind_of(cl_device_id device) {
    const auto type = device_property<cl_device_type>(device, CL_DEVICE_TYPE);
    // Simulators claim every type at once, and should not be preferred to real hardware.
    if ((type & CL_DEVICE_TYPE_CPU) != 0) {
        return DeviceKind::cpu;
    }
    return (type & CL_DEVICE_TYPE_GPU) != 0 ? DeviceKind::gpu : DeviceKind::accelerator;
}

unsigned duplicate_index(cl_device_id device) {
    auto* const platform = device_property<cl_platform_id>(device, CL_DEVICE_PLATFORM);
    const std::vector<cl_device_id> all = devices_of(platform);
    const auto position = std::ranges::find(all, device);
    if (kind_of(device) != DeviceKind::cpu || position == all.end()) {
        return 0;
    }
    const std::string name = device_text(device, CL_DEVICE_NAME);
    return std::count_if(all.begin(), position, [&](cl_device_id other) {
        return device_text(other, CL_DEVICE_NAME) == name;
    });
}

hal::Description describe(cl_device_id device) {
    if (device_property<cl_bool>(device, CL_DEVICE_AVAILABLE) == 0) {
        base::fail(ErrorCode::no_device, "its driver reports it as unavailable");
    }
    if (device_property<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == 0) {
        base::fail(ErrorCode::no_device, "its driver has no compiler");
    }
    auto* const platform = device_property<cl_platform_id>(device, CL_DEVICE_PLATFORM);
    hal::Description info;
    info.api = api_name;
    info.name = device_text(device, CL_DEVICE_NAME);
    info.vendor = device_text(device, CL_DEVICE_VENDOR);
    info.driver = fmt::format("{} {} ({})", platform_text(platform, CL_PLATFORM_NAME),
                              device_text(device, CL_DRIVER_VERSION),
                              platform_text(platform, CL_PLATFORM_VERSION));
    info.kind = kind_of(device);
    info.limits = limits_of(device);
    info.shares_host_memory = info.kind == DeviceKind::cpu;
    info.pinned_memory_outlives_device = true;
    info.imposed_options = imposed_options();
    info.family = platform_text(platform, CL_PLATFORM_NAME);
    if (has_extension(device, "cl_khr_device_uuid")) {
        const auto uuid =
            device_property<std::array<char, CL_UUID_SIZE_KHR>>(device, CL_DEVICE_UUID_KHR);
        info.uuid.assign(uuid.begin(), uuid.end());
    }
    info.duplicate_index = duplicate_index(device);
    // NVIDIA's driver reads pageable memory when an upload is enqueued, whatever it waits for.
    info.uploads_read_early = info.vendor.starts_with("NVIDIA");
    describe_code(device, info);
    auto shape = query_array<std::size_t>(api(device).clGetDeviceInfo, device,
                                          CL_DEVICE_MAX_WORK_ITEM_SIZES);
    shape.resize(3, 1);
    std::ranges::copy(shape, info.max_group_shape.begin());
    return info;
}

}  // namespace polyglaze::opencl
