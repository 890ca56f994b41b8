#include "device.hpp"

#include <map>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "drivers/opencl/discovery.hpp"
#include "entry.hpp"
#include "platform.hpp"

namespace polyglaze::icd {
namespace {

/// How one answer is made of several drivers'.
enum class Rule { first, least, greatest, common_bits };

const std::map<cl_device_info, Rule>& rules() {
    using enum Rule;
    static base::Immortal<std::map<cl_device_info, Rule>> all(std::map<cl_device_info, Rule>{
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

/// Those that need no call that we lack.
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

/// These describe one piece of hardware.
bool is_passed_on_by_real_device(std::string_view extension) {
    return extension.ends_with("_device_attribute_query") || extension == "cl_khr_device_uuid" ||
           extension == "cl_khr_pci_bus_info";
}

bool is_extensions_query(cl_device_info what) {
    constexpr cl_device_info first_of_vendors = 0x4000;
    return what >= first_of_vendors ||
           (what >= CL_DEVICE_UUID_KHR && what <= CL_DEVICE_NODE_MASK_KHR);
}

Answer ask_vendor(const runtime::Device& real, cl_device_info what) {
    cl_device_id device = vendor_handle_of(real);
    const auto bytes = opencl::query_array<char>(opencl::api(device).clGetDeviceInfo, device, what);
    return Answer::array<char>(bytes);
}

/// For a number of any width. It takes the host to be little-endian, as every device is.
std::uint64_t number_in(const Answer& answer) {
    std::uint64_t number = 0;
    answer.deliver(sizeof number, &number, nullptr);
    return number;
}

std::uint64_t combine(std::uint64_t one, std::uint64_t other, Rule rule) {
    switch (rule) {
        case Rule::least: return std::min(one, other);
        case Rule::greatest: return std::max(one, other);
        case Rule::common_bits: return one & other;
        case Rule::first: break;
    }
    return one;
}

Answer common_answer(const RealDevices& peers, cl_device_info what, Rule rule) {
    Answer all = ask_vendor(*peers.front(), what);
    if (rule == Rule::first) {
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

Answer device_info(cl_device_id device, cl_device_info what) {
    return Device::of(device).answer(what);
}

/// Only a sub-device has a count.
void keep_device(cl_device_id device) {
    Device::of(device);
}

void create_sub_devices(cl_device_id device, const cl_device_partition_property* /*properties*/,
                        cl_uint /*room*/, cl_device_id* /*devices*/, cl_uint* /*count*/) {
    Device::of(device);
    refuse(CL_INVALID_VALUE);  // It offers no way to partition.
}

}  // namespace

Device::Device(RealDevices members, RealDevices peers, bool is_virtual)
    : members_(std::move(members)), peers_(std::move(peers)), is_virtual_(is_virtual) {
    for (const runtime::DevicePtr& member : members_) {
        uses_.emplace_back(*member);
    }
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
    std::map<std::string, std::size_t> holders;
    for (const runtime::DevicePtr& peer : peers_) {
        const auto list =
            opencl::device_property<std::string>(vendor_handle_of(*peer), CL_DEVICE_EXTENSIONS);
        for (const std::string_view name : base::split(list, ' ')) {
            if (is_passed_on(name) || (!is_virtual_ && is_passed_on_by_real_device(name))) {
                ++holders[std::string(name)];
            }
        }
    }
    std::string common = platform_extensions;
    for (const auto& [name, count] : holders) {
        if (count >= peers_.size()) {
            common += " " + name;
        }
    }
    return common;
}

Answer Device::answer(cl_device_info what) const {
    if (is_virtual_) {
        switch (what) {
            case CL_DEVICE_NAME: return Answer::text("Polyglaze virtual device");
            case CL_DEVICE_VENDOR: return Answer::text(opencl::platform_name);
            case CL_DEVICE_VENDOR_ID: return Answer::of<cl_uint>(0);
            case CL_DRIVER_VERSION: return Answer::text(base::release());
            default: break;
        }
    }
    if (what == CL_DEVICE_HALF_FP_CONFIG && extensions().find("cl_khr_fp16") == std::string::npos) {
        return Answer::of<cl_device_fp_config>(0);  // Some vendors refuse the question then.
    }
    if (const auto rule = rules().find(what); rule != rules().end()) {
        return common_answer(peers_, what, rule->second);
    }
    if (what == CL_DEVICE_SPIR_VERSIONS || (!is_virtual_ && is_extensions_query(what))) {
        return ask_vendor(*members_.front(), what);
    }
    return own_answer(what);
}

Answer Device::own_answer(cl_device_info what) const {
    switch (what) {
        case CL_DEVICE_TYPE: return Answer::of<cl_device_type>(type_of(*members_.front()));
        case CL_DEVICE_PLATFORM: return Answer::of<cl_platform_id>(platform().handle());
        case CL_DEVICE_VERSION: return Answer::text(platform_version());
        case CL_DEVICE_OPENCL_C_VERSION: return Answer::text("OpenCL C 1.2 Polyglaze");
        case CL_DEVICE_EXTENSIONS: return Answer::text(extensions());
        case CL_DEVICE_BUILT_IN_KERNELS: return Answer::text("");
        case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return Answer::of<cl_uint>(3);
        case CL_DEVICE_MAX_WORK_ITEM_SIZES:
            return Answer::array<std::size_t>(limits_.max_group_shape);
        case CL_DEVICE_AVAILABLE:
        case CL_DEVICE_COMPILER_AVAILABLE:
        case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC: return Answer::of<cl_bool>(CL_TRUE);
        case CL_DEVICE_EXECUTION_CAPABILITIES:
            return Answer::of<cl_device_exec_capabilities>(CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL);
        case CL_DEVICE_QUEUE_PROPERTIES:
            return Answer::of<cl_command_queue_properties>(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE |
                                                           CL_QUEUE_PROFILING_ENABLE);
        case CL_DEVICE_REFERENCE_COUNT: return Answer::of<cl_uint>(1);
        case CL_DEVICE_PARENT_DEVICE: return Answer::of<cl_device_id>(nullptr);
        case CL_DEVICE_PARTITION_MAX_SUB_DEVICES: return Answer::of<cl_uint>(0);
        case CL_DEVICE_PARTITION_AFFINITY_DOMAIN: return Answer::of<cl_device_affinity_domain>(0);
        case CL_DEVICE_PARTITION_PROPERTIES:
        case CL_DEVICE_PARTITION_TYPE: return Answer::of<cl_device_partition_property>(0);
        default: refuse(CL_INVALID_VALUE);
    }
}

void add_device_calls(cl_icd_dispatch& table) {
    POLYGLAZE_SERVE(clGetDeviceInfo, device_info);
    POLYGLAZE_SERVE(clRetainDevice, keep_device);
    POLYGLAZE_SERVE(clReleaseDevice, keep_device);
    POLYGLAZE_SERVE(clCreateSubDevices, create_sub_devices);
}

}  // namespace polyglaze::icd
