#pragma once

#include <string>
#include <vector>

#include "drivers/vulkan/api.hpp"
#include "drivers/vulkan/features.hpp"

// Instances, and what they tell about their devices.

namespace polyglaze::vulkan {

/// It does not own the handle.
struct Instance {
    Instance(PFN_vkGetInstanceProcAddr its_loader, VkInstance its_handle)
        : loader(its_loader), handle(its_handle), api(its_loader, its_handle) {}

    PFN_vkGetInstanceProcAddr loader;
    VkInstance handle;
    InstanceApi api;
};

/// Returns our instance on a vendor's library or on the system's loader. It is made on first use,
/// which can take a third of a second, and lasts as long as the process.
Instance instance_on(const std::string& library);

struct PhysicalDevice {
    /// Raises `no_device` if the device lacks Vulkan 1.2.
    PhysicalDevice(const Instance& its_instance, VkPhysicalDevice its_handle);

    const VkPhysicalDeviceLimits& limits() const { return properties.limits; }

    Instance instance;
    VkPhysicalDevice handle;
    Features offered;

    // The `pNext` of each is null. That of an extension which the device lacks holds zeros.
    VkPhysicalDeviceProperties properties{};
    VkPhysicalDeviceVulkan11Properties vulkan11{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver fills in its id.
    VkPhysicalDeviceVulkan12Properties vulkan12{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
    VkPhysicalDevicePushDescriptorPropertiesKHR push_descriptors{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PUSH_DESCRIPTOR_PROPERTIES_KHR};
    VkPhysicalDeviceSubgroupSizeControlProperties subgroup_sizes{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};

    std::uint32_t compute_units = 0;  ///< 0 if no vendor's extension tells.
    VkPhysicalDeviceMemoryProperties memory{};
    std::vector<VkQueueFamilyProperties> queue_families;
};

/// One of the application's. Raises `invalid_argument` if a handle is null.
PhysicalDevice lent_physical_device(PFN_vkGetInstanceProcAddr loader, VkInstance instance,
                                    VkPhysicalDevice handle);

}  // namespace polyglaze::vulkan
