#include "devices/device.hpp"

#include <map>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "devices/platform.hpp"
#include "dispatch/entry.hpp"
#include "drivers/opencl/discovery.hpp"

namespace polyglaze::icd {
namespace {

/// How the virtual device combines its peers' values for one query.
enum class MergeRule { first, least, greatest, common_bits };

const std::map<cl_device_info, MergeRule>& merge_rules() {
    using enum MergeRule;
    static base::Immortal<std::map<cl_device_info, MergeRule>> all(
        std::map<cl_device_info, MergeRule>{
            {CL_DEVICE_VENDOR_ID, first},
            {CL_DEVICE_NAME, first},
            {CL_DEVICE_VENDOR, first},
            {CL_DRIVER_VERSION, first},
            {CL_DEVICE_PROFILE, first},
            {CL_DEVICE_MAX_COMPUTE_UNITS, first},
            {CL_DEVICE_MAX_CLOCK_FREQUENCY, first},
            {CL_DEVICE_LOCAL_MEM_TYPE, first},
            {CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, first},
            {CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, first},
            {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, first},
            {CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, least},
            {CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, least},
            {CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, least},
            {CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, least},
            {CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, least},
            {CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, least},
            {CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, least},
            {CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, least},
            {CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, least},
            {CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, least},
            {CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, least},
            {CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, least},
            {CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, least},
            {CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, least},
            {CL_DEVICE_ADDRESS_BITS, least},
            {CL_DEVICE_MAX_WORK_GROUP_SIZE, least},
            {CL_DEVICE_MAX_MEM_ALLOC_SIZE, least},
            {CL_DEVICE_GLOBAL_MEM_SIZE, least},
            {CL_DEVICE_LOCAL_MEM_SIZE, least},
            {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, least},
            {CL_DEVICE_MAX_CONSTANT_ARGS, least},
            {CL_DEVICE_MAX_PARAMETER_SIZE, least},
            {CL_DEVICE_PRINTF_BUFFER_SIZE, least},
            {CL_DEVICE_MAX_READ_IMAGE_ARGS, least},
            {CL_DEVICE_MAX_WRITE_IMAGE_ARGS, least},
            {CL_DEVICE_MAX_SAMPLERS, least},
            {CL_DEVICE_IMAGE2D_MAX_WIDTH, least},
            {CL_DEVICE_IMAGE2D_MAX_HEIGHT, least},
            {CL_DEVICE_IMAGE3D_MAX_WIDTH, least},
            {CL_DEVICE_IMAGE3D_MAX_HEIGHT, least},
            {CL_DEVICE_IMAGE3D_MAX_DEPTH, least},
            {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, least},
            {CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, least},
            {CL_DEVICE_MEM_BASE_ADDR_ALIGN, greatest},
            {CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, greatest},
            {CL_DEVICE_PROFILING_TIMER_RESOLUTION, greatest},
            {CL_DEVICE_IMAGE_SUPPORT, common_bits},
            {CL_DEVICE_ERROR_CORRECTION_SUPPORT, common_bits},
            {CL_DEVICE_HOST_UNIFIED_MEMORY, common_bits},
            {CL_DEVICE_ENDIAN_LITTLE, common_bits},
            {CL_DEVICE_LINKER_AVAILABLE, common_bits},
            {CL_DEVICE_SINGLE_FP_CONFIG, common_bits},
            {CL_DEVICE_DOUBLE_FP_CONFIG, common_bits},
            {CL_DEVICE_HALF_FP_CONFIG, common_bits},
        });
    return *all;
}

/// Whether the platform reports a vendor's extension. It reports those that add no function.
bool is_passed_on(std::string_view extension) {
    constexpr std::array endings{"_atomics",
                                 "_fp16",
                                 "_fp64",
                                 "_byte_addressable_store",
                                 "_3d_image_writes",
                                 "_khr_spir",
                                 "_compiler_options",
                                 "_pragma_unroll",
                                 "_media_ops",
                                 "_media_ops2",
                                 "_popcnt",
                                 "_printf",
                                 "_vec3"};
    return std::ranges::any_of(endings, [&](const char* end) { return extension.ends_with(end); });
}

/// These extensions describe one piece of hardware, so the virtual device cannot have them.
bool is_passed_on_by_real_device(std::string_view extension) {
    return extension.ends_with("_device_attribute_query") || extension == "cl_khr_device_uuid" ||
           extension == "cl_khr_pci_bus_info";
}

std::set<std::string> extensions_of(const runtime::Device& real) {
    const auto list =
        opencl::device_property<std::string>(vendor_handle_of(real), CL_DEVICE_EXTENSIONS);
    const std::vector<std::string_view> names = base::split(list, ' ');
    return {names.begin(), names.end()};
}

/// The extensions that all the devices have, and that the platform reports.
std::set<std::string> extensions_shared_by(const RealDevices& peers, bool is_virtual) {
    std::set<std::string> shared = extensions_of(*peers.front());
    std::erase_if(shared, [&](const std::string& name) {
        return !is_passed_on(name) && (is_virtual || !is_passed_on_by_real_device(name));
    });
    for (const runtime::DevicePtr& peer : std::span(peers).subspan(1)) {
        const std::set<std::string> own = extensions_of(*peer);
        std::erase_if(shared, [&](const std::string& name) { return !own.contains(name); });
    }
    return shared;
}

bool is_extensions_query(cl_device_info what) {
    constexpr cl_device_info first_of_vendors = 0x4000;
    return what >= first_of_vendors ||
           (what >= CL_DEVICE_UUID_KHR && what <= CL_DEVICE_NODE_MASK_KHR);
}

InfoValue ask_vendor(const runtime::Device& real, cl_device_info what) {
    cl_device_id device = vendor_handle_of(real);
    const auto bytes = opencl::query_array<char>(opencl::api(device).clGetDeviceInfo, device, what);
    return InfoValue::array<char>(bytes);
}

/// Reads a number of any width. This assumes that the host is little-endian, as every device is.
std::uint64_t number_in(const InfoValue& info) {
    std::uint64_t number = 0;
    info.copy_to(sizeof number, &number, nullptr);
    return number;
}

std::uint64_t combine(std::uint64_t one, std::uint64_t other, MergeRule rule) {
    switch (rule) {
        case MergeRule::least: return std::min(one, other);
        case MergeRule::greatest: return std::max(one, other);
        case MergeRule::common_bits: return one & other;
        case MergeRule::first: break;
    }
    return one;
}

InfoValue common_info(const RealDevices& peers, cl_device_info what, MergeRule rule) {
    InfoValue all = ask_vendor(*peers.front(), what);
    if (rule == MergeRule::first) {
        return all;
    }
    std::uint64_t number = number_in(all);
    for (const runtime::DevicePtr& peer : std::span(peers).subspan(1)) {
        number = combine(number, number_in(ask_vendor(*peer, what)), rule);
    }
    std::memcpy(all.bytes.data(), &number, all.bytes.size());
    return all;
}

cl_device_type type_of(const runtime::Device& real) {
    const auto type =
        opencl::device_property<cl_device_type>(vendor_handle_of(real), CL_DEVICE_TYPE);
    return type & ~cl_device_type{CL_DEVICE_TYPE_DEFAULT};
}

InfoValue device_info(cl_device_id device, cl_device_info what) {
    return Device::of(device).info(what);
}

/// Retaining and releasing do nothing, since only a sub-device has a reference count.
void check_device(cl_device_id device) {
    Device::of(device);
}

void create_sub_devices(cl_device_id device, const cl_device_partition_property* /*properties*/,
                        cl_uint /*capacity*/, cl_device_id* /*devices*/, cl_uint* /*count*/) {
    Device::of(device);
    fail_with(CL_INVALID_VALUE);  // No device offers a way to be partitioned.
}

}  // namespace

Device::Device(RealDevices members, RealDevices peers, bool is_virtual)
    : members_(std::move(members)),
      peers_(std::move(peers)),
      is_virtual_(is_virtual),
      shared_extensions_(extensions_shared_by(peers_, is_virtual)) {
    limits_.max_allocation = property<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    limits_.alignment = std::max(property<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1U);
    limits_.max_group_size = property<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE);
    limits_.max_group_shape.fill(limits_.max_group_size);
    for (const runtime::DevicePtr& peer : peers_) {
        std::ranges::transform(limits_.max_group_shape, peer->info().max_group_shape,
                               limits_.max_group_shape.begin(),
                               [](std::size_t a, std::size_t b) { return std::min(a, b); });
    }
}

std::string Device::extensions() const {
    std::string all = platform_extensions;
    for (const std::string& name : shared_extensions_) {
        all += " " + name;
    }
    return all;
}

std::vector<std::string> Device::extensions_lacking(const runtime::Device& member) const {
    std::vector<std::string> lacking;
    for (const std::string& name : extensions_of(member)) {
        if (is_passed_on(name) && !shared_extensions_.contains(name)) {
            lacking.push_back(name);
        }
    }
    return lacking;
}

InfoValue Device::info(cl_device_info what) const {
    if (is_virtual_) {
        switch (what) {
            case CL_DEVICE_NAME: return InfoValue::text("Polyglaze virtual device");
            case CL_DEVICE_VENDOR: return InfoValue::text(opencl::platform_name);
            case CL_DEVICE_VENDOR_ID: return InfoValue::of<cl_uint>(0);
            case CL_DRIVER_VERSION: return InfoValue::text(base::release());
            default: break;
        }
    }
    if (what == CL_DEVICE_HALF_FP_CONFIG && !shared_extensions_.contains("cl_khr_fp16")) {
        return InfoValue::of<cl_device_fp_config>(0);  // Some vendors fail this query then.
    }
    if (const auto rule = merge_rules().find(what); rule != merge_rules().end()) {
        return common_info(peers_, what, rule->second);
    }
    if (what == CL_DEVICE_SPIR_VERSIONS || (!is_virtual_ && is_extensions_query(what))) {
        return ask_vendor(*members_.front(), what);
    }
    return own_info(what);
}

InfoValue Device::own_info(cl_device_info what) const {
    switch (what) {
        case CL_DEVICE_TYPE: return InfoValue::of<cl_device_type>(type_of(*members_.front()));
        case CL_DEVICE_PLATFORM: return InfoValue::of<cl_platform_id>(platform().handle());
        case CL_DEVICE_VERSION: return InfoValue::text(platform_version());
        case CL_DEVICE_OPENCL_C_VERSION: return InfoValue::text("OpenCL C 1.2 Polyglaze");
        case CL_DEVICE_EXTENSIONS: return InfoValue::text(extensions());
        case CL_DEVICE_BUILT_IN_KERNELS: return InfoValue::text("");
        case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return InfoValue::of<cl_uint>(3);
        case CL_DEVICE_MAX_WORK_ITEM_SIZES:
            return InfoValue::array<std::size_t>(limits_.max_group_shape);
        case CL_DEVICE_AVAILABLE:
        case CL_DEVICE_COMPILER_AVAILABLE:
        case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC: return InfoValue::of<cl_bool>(CL_TRUE);
        case CL_DEVICE_EXECUTION_CAPABILITIES:
            return InfoValue::of<cl_device_exec_capabilities>(CL_EXEC_KERNEL |
                                                              CL_EXEC_NATIVE_KERNEL);
        case CL_DEVICE_QUEUE_PROPERTIES:
            return InfoValue::of<cl_command_queue_properties>(
                CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
        case CL_DEVICE_REFERENCE_COUNT: return InfoValue::of<cl_uint>(1);
        case CL_DEVICE_PARENT_DEVICE: return InfoValue::of<cl_device_id>(nullptr);
        case CL_DEVICE_PARTITION_MAX_SUB_DEVICES: return InfoValue::of<cl_uint>(0);
        case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
            return InfoValue::of<cl_device_affinity_domain>(0);
        case CL_DEVICE_PARTITION_PROPERTIES:
        case CL_DEVICE_PARTITION_TYPE: return InfoValue::of<cl_device_partition_property>(0);
        default: fail_with(CL_INVALID_VALUE);
    }
}

void add_device_calls(cl_icd_dispatch& table) {
    POLYGLAZE_DISPATCH(clGetDeviceInfo, device_info);
    POLYGLAZE_DISPATCH(clRetainDevice, check_device);
    POLYGLAZE_DISPATCH(clReleaseDevice, check_device);
    POLYGLAZE_DISPATCH(clCreateSubDevices, create_sub_devices);
}

}  // namespace polyglaze::icd
