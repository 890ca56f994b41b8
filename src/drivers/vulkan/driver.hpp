#pragma once

#include "drivers/registry.hpp"
#include "polyglaze/vulkan_handles.hpp"

// The Vulkan driver's entry in the registry. This header includes none of Vulkan's.

namespace polyglaze::vulkan {

inline constexpr const char* api_name = "vulkan";

drivers::Driver driver();

/// For `drivers::adopt`: the application's device and queue, and what the device was made with.
/// That is read only during the call.
struct ExternalContext {
    VulkanHandles handles;
    const VkDeviceCreateInfo* create_info = nullptr;
};

}  // namespace polyglaze::vulkan
