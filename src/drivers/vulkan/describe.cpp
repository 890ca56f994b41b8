#include "drivers/vulkan/describe.hpp"

#include <algorithm>
#include <iterator>
#include <span>

#include "base/text.hpp"
#include "drivers/vulkan/driver.hpp"

namespace polyglaze::vulkan {
namespace {

constexpr VkSubgroupFeatureFlags needed_subgroup_operations =
    VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
    VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT |
    VK_SUBGROUP_FEATURE_ARITHMETIC_BIT;

DeviceKind kind_of(VkPhysicalDeviceType type) {
    switch (type) {
        case VK_PHYSICAL_DEVICE_TYPE_CPU: return DeviceKind::cpu;
        case VK_PHYSICAL_DEVICE_TYPE_OTHER: return DeviceKind::accelerator;
        default: return DeviceKind::gpu;
    }
}

std::string vendor_of(const PhysicalDevice& device) {
    switch (device.properties.vendorID) {
        case 0x1002: return "AMD";
        case 0x1010: return "Imagination";
        case 0x106b: return "Apple";
        case 0x10de: return "NVIDIA";
        case 0x13b5: return "Arm";
        case 0x1ae0: return "Google";
        case 0x5143: return "Qualcomm";
        case 0x8086: return "Intel";
        case VK_VENDOR_ID_MESA: return "Mesa";
        default: return device.vulkan12.driverName;
    }
}

std::uint64_t memory_of(const PhysicalDevice& device) {
    std::uint64_t largest = 0;
    for (const VkMemoryHeap& heap :
         std::span(device.memory.memoryHeaps, device.memory.memoryHeapCount)) {
        if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) {
            largest = std::max(largest, heap.size);
        }
    }
    return largest;
}

std::uint32_t subgroup_size_of(const PhysicalDevice& device, const Features& enabled) {
    const VkPhysicalDeviceVulkan11Properties& subgroups = device.vulkan11;
    const bool has_operations =
        (subgroups.subgroupSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0 &&
        (subgroups.subgroupSupportedOperations & needed_subgroup_operations) ==
            needed_subgroup_operations;
    const bool has_other_types = enabled.int8 || enabled.int16 || enabled.int64 || enabled.halves;
    const bool can_be_required =
        enabled.subgroup_size_control &&
        (device.subgroup_sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
    const bool is_usable = has_operations &&
                           (enabled.subgroup_extended_types || !has_other_types) &&
                           (can_be_required || !has_varying_subgroups(device));
    return is_usable ? subgroups.subgroupSize : 0;
}

DeviceLimits limits_of(const PhysicalDevice& device, const Features& enabled) {
    const VkPhysicalDeviceLimits& limits = device.limits();
    const std::uint64_t memory = memory_of(device);
    const auto largest_buffer = std::min<std::uint64_t>(
        {memory, limits.maxStorageBufferRange, device.vulkan11.maxMemoryAllocationSize});
    return {
        .memory = memory,
        .max_allocation = largest_buffer / 256 * 256,
        .shared_memory = limits.maxComputeSharedMemorySize,
        .max_group_size = limits.maxComputeWorkGroupInvocations,
        .compute_units = device.compute_units,
        .doubles = enabled.doubles,
        .unified_memory = device.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
        .max_texture_edge = limits.maxImageDimension2D,
        .subgroup_size = subgroup_size_of(device, enabled),
    };
}

hal::Capabilities capabilities_of(const PhysicalDevice& device, const Features& enabled) {
    // The back end asks for halves to be rounded to the nearest.
    const bool rounds_halves = device.vulkan12.shaderRoundingModeRTEFloat16 != VK_FALSE;
    return {
        .int8 = enabled.int8,
        .int16 = enabled.int16,
        .int64 = enabled.int64,
        .halves = enabled.halves && rounds_halves,
        .storage8 = enabled.storage8,
        .storage16 = enabled.storage16,
        .int64_atomics =
            enabled.int64 && enabled.buffer_int64_atomics && enabled.shared_int64_atomics,
        .float_atomic_add = enabled.float_atomics_extension && enabled.buffer_float_atomic_add &&
                            enabled.shared_float_atomic_add,
        .nan_preservation = device.vulkan12.shaderSignedZeroInfNanPreserveFloat32 != VK_FALSE,
    };
}

void describe_kernels(const VkPhysicalDeviceLimits& limits, hal::Description& info) {
    // Beside its inputs, a kernel may have an output, a table, and the check for loops cut short.
    const std::uint64_t taken = info.max_loop_iterations != 0 ? 3 : 2;
    info.max_inputs = std::min<std::uint64_t>({info.max_inputs,
                                               limits.maxPerStageDescriptorStorageBuffers - taken,
                                               limits.maxPerStageDescriptorSampledImages});
    info.max_targets = std::min(limits.maxPerStageDescriptorStorageImages, 8U);
    // On an H100, all the work groups of a multiprocessor share 48 KiB. CUDA gives them 228.
    info.preferred_shared_memory = 16 << 10;
    // On an H100, a blur with 32 unrolled taps took 30 times as long as with a loop.
    info.compiles_long_kernels_well = false;
    info.texture_types.fill(true);
    std::ranges::copy(limits.maxComputeWorkGroupCount, info.max_groups.begin());
    std::ranges::copy(limits.maxComputeWorkGroupSize, info.max_group_shape.begin());
}

}  // namespace

bool has_varying_subgroups(const PhysicalDevice& device) {
    return device.subgroup_sizes.minSubgroupSize != device.subgroup_sizes.maxSubgroupSize;
}

hal::Description describe(const PhysicalDevice& device, const Features& enabled) {
    hal::Description info;
    info.api = api_name;
    info.name = device.properties.deviceName;
    info.vendor = vendor_of(device);
    info.driver = fmt::format("{} {} ({:#x})", device.vulkan12.driverName,
                              device.vulkan12.driverInfo, device.properties.driverVersion);
    info.kind = kind_of(device.properties.deviceType);
    info.limits = limits_of(device, enabled);
    info.family = fmt::format("{} {}", api_name, device.vulkan12.driverName);
    info.uuid.assign(std::begin(device.vulkan11.deviceUUID), std::end(device.vulkan11.deviceUUID));
    info.code = {.format = hal::CodeFormat::spirv,
                 .argument_bytes = device.limits().maxPushConstantsSize,
                 .capabilities = capabilities_of(device, enabled)};
    if (device.vulkan12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE) {
        info.max_loop_iterations = 65'535;
    }
    describe_kernels(device.limits(), info);
    info.uploads_read_early = true;  // Ordinary memory is copied to staging memory in the call.
    return info;
}

}  // namespace polyglaze::vulkan
