#pragma once

#include <string_view>
#include <vector>

#include "drivers/vulkan/api.hpp"

// The optional parts of Vulkan that the driver can use. A device offers some, and a `VkDevice` has
// some enabled; both are told in chains of structures, which this file reads and writes.

namespace polyglaze::vulkan {

struct Features {
    bool timeline_semaphores = false;  ///< The only one that is required.
    bool host_query_reset = false;
    bool image_writes_without_format = false;
    bool portable_swizzles = false;  ///< Only the portability subset can lack swizzles.

    bool int8 = false;
    bool int16 = false;
    bool int64 = false;
    bool halves = false;
    bool doubles = false;
    bool storage8 = false;
    bool storage16 = false;
    bool buffer_int64_atomics = false;
    bool shared_int64_atomics = false;
    bool buffer_float_atomics = false;
    bool shared_float_atomics = false;
    bool buffer_float_atomic_add = false;
    bool shared_float_atomic_add = false;
    bool subgroup_extended_types = false;
    bool subgroup_size_control = false;

    // Extensions.
    bool push_descriptors = false;
    bool memory_files = false;
    bool dma_bufs = false;
    bool semaphore_files = false;
    bool float_atomics_extension = false;
    bool subgroup_size_extension = false;
    bool portability_subset = false;

    bool has_swizzles() const { return portable_swizzles || !portability_subset; }

    /// Those that the application has enabled.
    static Features enabled_by(const VkDeviceCreateInfo& info);

    /// Sets the members that stand for these extensions.
    void add_extension(std::string_view name);

    /// Sets the members that a chain of structures has set.
    void add_chain(const void* chain);

    /// The names of the extensions, which last as long as the process.
    std::vector<const char*> extensions() const;
};

/// The structures in which Vulkan takes `Features`, and tells of them. They point to each other.
class FeatureChain {
public:
    /// It has the structures of those extensions that `features` has.
    explicit FeatureChain(const Features& features);

    FeatureChain(const FeatureChain&) = delete;
    FeatureChain& operator=(const FeatureChain&) = delete;

    VkPhysicalDeviceFeatures2& head() { return core_; }

private:
    VkPhysicalDeviceFeatures2 core_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    VkPhysicalDeviceVulkan11Features vulkan11_{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
    VkPhysicalDeviceVulkan12Features vulkan12_{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceShaderAtomicFloatFeaturesEXT float_atomics_{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
    VkPhysicalDeviceSubgroupSizeControlFeatures subgroup_sizes_{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES};
    VkPhysicalDevicePortabilitySubsetFeaturesKHR portability_{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PORTABILITY_SUBSET_FEATURES_KHR};
};

}  // namespace polyglaze::vulkan
