#pragma once

#include "drivers/vulkan/physical_device.hpp"
#include "hal/description.hpp"

namespace polyglaze::vulkan {

/// Describes what the device can do when only the `enabled` features may be used.
hal::Description describe(const PhysicalDevice& device, const Features& enabled);

/// Whether the device picks a size of subgroups for each kernel, unless it is told one.
bool has_varying_subgroups(const PhysicalDevice& device);

}  // namespace polyglaze::vulkan
