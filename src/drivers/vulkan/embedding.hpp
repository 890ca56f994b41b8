#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "hal/driver.hpp"
#include "polyglaze/vulkan_handles.hpp"

// What the public API needs of the Vulkan driver; polyglaze/vulkan.hpp says what each thing is for.
// This header includes none of Vulkan's. Each `hal::Device` must be a Vulkan device.

namespace polyglaze::vulkan {

struct Requirements {
    std::shared_ptr<VkPhysicalDeviceFeatures2> features;
    std::vector<const char*> extensions;
};

Requirements requirements_for(VulkanLoader loader, VkInstance_T* instance,
                              VkPhysicalDevice_T* physical_device);

const VulkanHandles& handles_of(hal::Device& device);

/// The pixels of a `VkFormat`, as they are stored.
PixelFormat pixel_format_of(std::uint32_t format);

/// Gives a view of an image the order of channels in which kernels will see its texels. For a BGRA
/// format that depends on how they reach it. Any other view is returned as it is.
NativeView with_order_for_kernels(NativeView view);

/// Raises `invalid_argument` if the memory is no image.
void set_layouts(hal::Device& device, hal::Memory& image, std::uint32_t layout,
                 std::uint32_t final_layout);

void wait_for_semaphore(hal::Device& device, VkSemaphore_T* semaphore, std::uint64_t value);
void signal_semaphore(hal::Device& device, VkSemaphore_T* semaphore, std::uint64_t value);

void begin_recording(hal::Device& device, VkCommandBuffer_T* commands);
void end_recording(hal::Device& device);
void finish_recording(hal::Device& device, bool was_submitted);

/// Imports the memory of a file. Without a descriptor it allocates memory that can be exported as
/// that kind, and fills in the other fields.
std::unique_ptr<hal::Memory> share_memory(hal::Device& device, VulkanMemoryFile& file);

/// Returns a new descriptor for memory that `share_memory` has allocated.
int export_descriptor(hal::Device& device, hal::Memory& memory, VulkanFileKind kind);

}  // namespace polyglaze::vulkan
