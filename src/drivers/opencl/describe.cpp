#include "drivers/opencl/describe.hpp"

#include <algorithm>
#include <charconv>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "drivers/ptx_version.hpp"
#include "os/environment.hpp"

namespace polyglaze::opencl {
namespace {

bool is_nvidia(cl_device_id device) {
    return platform_name_of(device).starts_with("NVIDIA");
}

std::string device_text(cl_device_id device, cl_device_info property) {
    return std::string(base::trim(device_property<std::string>(device, property)));
}

bool has_extension(cl_device_id device, std::string_view name) {
    const std::string extensions = device_text(device, CL_DEVICE_EXTENSIONS);
    return std::ranges::count(base::split(extensions, ' '), name) > 0;
}

/// Reads a text such as "OpenCL C 1.2 Mesa" as 120. Returns 0 if it has no number.
int version_of(cl_device_id device, cl_device_info property) {
    const std::string text = device_text(device, property);
    const char* const end = text.data() + text.size();
    const std::size_t start = std::min(text.find_first_of("0123456789"), text.size());
    int major = 0;
    int minor = 0;
    if (const char* dot = std::from_chars(text.data() + start, end, major).ptr; dot != end) {
        std::from_chars(dot + 1, end, minor);
    }
    return 100 * major + 10 * minor;
}

/// For a property that some drivers do not know. Returns 0 then.
template <class Number>
Number optional_property(cl_device_id device, cl_device_info property) {
    try {
        return device_property<Number>(device, property);
    } catch (const StatusError&) {
        return 0;
    }
}

/// AMD answers the standard query with its preferred size, which a kernel may exceed by declaring
/// its own.
std::size_t max_group_size_of(cl_device_id device) {
    const auto size = device_property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    if (!has_extension(device, "cl_amd_device_attribute_query")) {
        return size;
    }
    return std::max(size,
                    optional_property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD));
}

/// Whether inline PTX may use the instructions for warps, which came with PTX 6.0. A driver of
/// OpenCL 3.0 is newer than that.
bool has_warp_instructions(cl_device_id device) {
    return is_nvidia(device) && version_of(device, CL_DEVICE_VERSION) >= 300;
}

hal::Capabilities capabilities_of(cl_device_id device) {
    return {.int64_atomics = has_extension(device, "cl_khr_int64_base_atomics") &&
                             has_extension(device, "cl_khr_int64_extended_atomics"),
            .float_atomic_add = is_nvidia(device)};
}

DeviceLimits limits_of(cl_device_id device) {
    return {
        .memory = device_property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
        .max_allocation = device_property<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .shared_memory = device_property<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE),
        .max_group_size = max_group_size_of(device),
        .compute_units = device_property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
        .doubles = has_extension(device, "cl_khr_fp64"),
        .unified_memory = device_property<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
        .subgroup_size = has_warp_instructions(device) ? 32U : 0U,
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

/// Returns the version of OpenCL C in which the device has `memory_scope_device`, or 0.
int scoped_fence_version(cl_device_id device) {
    if (version_of(device, CL_DEVICE_VERSION) < 300) {
        return version_of(device, CL_DEVICE_OPENCL_C_VERSION) >= 200 ? 200 : 0;
    }
    const auto common =
        optional_property<cl_bitfield>(device, CL_DEVICE_ATOMIC_FENCE_CAPABILITIES) &
        optional_property<cl_bitfield>(device, CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES);
    return (common & CL_DEVICE_ATOMIC_SCOPE_DEVICE) != 0 ? 300 : 0;
}

/// The architecture whose inline PTX the device takes, such as 90, or 0 if it takes none.
int ptx_architecture_of(cl_device_id device) {
    if (!is_nvidia(device) || !has_extension(device, "cl_nv_device_attribute_query")) {
        return 0;
    }
    const std::string driver = device_text(device, CL_DRIVER_VERSION);
    int release = 0;
    std::from_chars(driver.data(), driver.data() + driver.size(), release);
    constexpr int first_of_cuda_12 = 525;
    return drivers::ptx_architecture(
        device_property<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV),
        device_property<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV),
        release >= first_of_cuda_12);
}

hal::CodeTarget code_target_of(cl_device_id device) {
    // NVIDIA's compiler has a fence of its own, and a CPU's caches are coherent.
    const int fence_version = is_nvidia(device) ? 0 : scoped_fence_version(device);
    return {.format = hal::CodeFormat::opencl_c,
            .version = ptx_architecture_of(device),
            .argument_bytes = device_property<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE),
            .capabilities = capabilities_of(device),
            .has_exact_division = has_exact_division(device),
            .has_device_fence =
                fence_version != 0 || is_nvidia(device) || kind_of(device) == DeviceKind::cpu,
            .fence_version = fence_version};
}

void describe_code(cl_device_id device, hal::Description& info) {
    info.code = code_target_of(device);
    // Beside its inputs, a kernel may take the addresses of an output and of a table.
    const std::uint64_t addresses = info.code.argument_bytes / sizeof(std::uint64_t);
    info.max_inputs = std::min(info.max_inputs + 2, addresses) - 2;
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

void require_usable(cl_device_id device) {
    const auto require = [&](bool condition, std::string_view reason) {
        if (!condition) {
            base::fail(ErrorCode::no_device, "{}: {}", device_text(device, CL_DEVICE_NAME), reason);
        }
    };
    const auto has = [&](cl_device_info property) {
        return device_property<cl_bool>(device, property) != 0;
    };
    require(has(CL_DEVICE_AVAILABLE), "its driver reports it as unavailable");
    require(has(CL_DEVICE_COMPILER_AVAILABLE), "its driver has no compiler");
    for (const cl_device_info property : {CL_DEVICE_VERSION, CL_DEVICE_OPENCL_C_VERSION}) {
        require(version_of(device, property) >= 120,
                fmt::format("it has {}, and 1.2 is needed", device_text(device, property)));
    }
    require(has(CL_DEVICE_ENDIAN_LITTLE), "it is big-endian");

    // Only the embedded profile may lack these.
    const auto floats = device_property<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
    require((floats & CL_FP_ROUND_TO_NEAREST) != 0, "its floats do not round to the nearest");
    require((floats & CL_FP_INF_NAN) != 0, "its floats have no infinity and no NaN");
}

}  // namespace

std::string platform_text(cl_platform_id platform, cl_platform_info property) {
    return query<std::string>(api(platform).clGetPlatformInfo, platform, property);
}

std::string platform_name_of(cl_device_id device) {
    return platform_text(device_property<cl_platform_id>(device, CL_DEVICE_PLATFORM),
                         CL_PLATFORM_NAME);
}

bool may_drop_commands(cl_device_id device) {
    return kind_of(device) != DeviceKind::cpu && !is_nvidia(device);
}

bool has_exact_division(cl_device_id device) {
    const auto floats = device_property<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
    return (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
}

std::vector<cl_device_id> devices_of(cl_platform_id platform) {
    return list_ids<cl_device_id>("clGetDeviceIDs", CL_DEVICE_NOT_FOUND,
                                  api(platform).clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL);
}

bool is_pocl(cl_device_id device) {
    return platform_name_of(device) == "Portable Computing Language";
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
    require_usable(device);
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
