#pragma once

#include <cstdint>
#include <functional>

// Plain values that name the objects of a Vulkan device, usable from any thread. They own nothing.
// Later releases may add fields at the end.

// These are the types behind Vulkan's own handles, so a `VkDevice` and the like need no cast, and
// this header needs none of Vulkan's.
struct VkInstance_T;
struct VkPhysicalDevice_T;
struct VkDevice_T;
struct VkQueue_T;
struct VkCommandBuffer_T;
struct VkSemaphore_T;
struct VkBuffer_T;
struct VkImage_T;
struct VkDeviceCreateInfo;
struct VkPhysicalDeviceFeatures2;

namespace polyglaze {

/// The type of `vkGetInstanceProcAddr`.
using VulkanLoader = void (*(*)(VkInstance_T*, const char*))();

/// A Vulkan device with one of its queues.
struct VulkanHandles {
    VulkanLoader get_instance_proc_addr = nullptr;
    VkInstance_T* instance = nullptr;  ///< Made for Vulkan 1.2 or later.
    VkPhysicalDevice_T* physical_device = nullptr;
    VkDevice_T* device = nullptr;
    VkQueue_T* queue = nullptr;
    std::uint32_t queue_family = 0;  ///< The queue's, which can compute.

    // Whoever submits to the queue calls these around that, on any thread.
    std::function<void()> lock_queue = {};
    std::function<void()> unlock_queue = {};
};

/// What a file descriptor of memory is.
enum class VulkanFileKind {
    opaque,   ///< Only the same driver on the same card understands it, through any API.
    dma_buf,  ///< Linux's own kind, which other drivers and devices take too.
};

/// Memory that is shared with another device, API or process.
struct VulkanMemoryFile {
    int descriptor = -1;
    VulkanFileKind kind = VulkanFileKind::opaque;
    std::uint64_t bytes = 0;  ///< The size of the whole allocation.

    // For the opaque kind, which must be imported as it was allocated.
    std::int32_t memory_type = -1;  ///< Vulkan's index, or -1 for the first type on the device.
    bool is_dedicated = false;      ///< Whether it was allocated for one buffer of that size.
};

}  // namespace polyglaze
