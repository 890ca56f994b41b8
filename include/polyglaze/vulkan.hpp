#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "polyglaze/device.hpp"
#include "polyglaze/embedding.hpp"
#include "polyglaze/export.hpp"
#include "polyglaze/native.hpp"
#include "polyglaze/vulkan_handles.hpp"

// Working on the application's Vulkan device, buffers and images (docs/embedding.md). Vulkan's
// handles and constants can be passed as they are, but its headers are not needed. Any thread may
// call these functions, though not while it holds the lock of the queue.

namespace polyglaze {

/// What to enable when creating a `VkDevice` that Polyglaze is to adopt: all that it can use of
/// what the physical device offers. Only `timelineSemaphore` is required. Copies share the data.
class POLYGLAZE_API VulkanRequirements {
public:
    VulkanRequirements(VulkanLoader get_instance_proc_addr, VkInstance_T* instance,
                       VkPhysicalDevice_T* physical_device);

    /// For `VkDeviceCreateInfo::pNext`. The chain goes on with the features of Vulkan 1.1 and 1.2,
    /// and those of some extensions. You may set features of your own in it, and append to it.
    VkPhysicalDeviceFeatures2* features() const noexcept;

    std::span<const char* const> extensions() const noexcept;

private:
    struct Data;

    std::shared_ptr<Data> data_;
};

/// A device that submits all its work to the application's queue, in order with the application's
/// own. It uses only the features and extensions that `create_info` enables, which must be those
/// that the `VkDevice` was made with. Call `Device::release` before destroying the `VkDevice`.
POLYGLAZE_API Device adopt_vulkan_device(const VulkanHandles& handles,
                                         const VkDeviceCreateInfo& create_info);

/// The Vulkan objects that a device uses. It opens the device, and they last until that is released
/// or lost. They may not have come from the system's loader, so call only functions that you have
/// found through their own `get_instance_proc_addr`.
POLYGLAZE_API VulkanHandles vulkan_handles(const Device& device);

// Views, for `Surface` and `Buffer::wrap`. `usage` is the buffer's `VkBufferUsageFlags`.

inline NativeView vulkan_buffer(VkBuffer_T* buffer, std::uint32_t usage, std::int64_t width,
                                std::int64_t height, const PixelFormat& format = rgba8) noexcept {
    NativeView view{NativeKind::vulkan_buffer, reinterpret_cast<std::uintptr_t>(buffer), width,
                    height, format};
    view.vulkan.usage = usage;
    return view;
}

inline NativeArray vulkan_array(VkBuffer_T* buffer, std::uint32_t usage, const Extent& shape,
                                std::uint64_t element_size) noexcept {
    NativeArray array{NativeKind::vulkan_buffer, reinterpret_cast<std::uintptr_t>(buffer), shape,
                      element_size};
    array.vulkan.usage = usage;
    return array;
}

/// The first level and layer of a 2D image with one sample for each pixel.
struct VulkanImage {
    VkImage_T* handle = nullptr;
    std::int64_t width = 0;
    std::int64_t height = 0;
    std::uint32_t format = 0;  ///< Its `VkFormat`.
    std::uint32_t usage = 0;   ///< Its `VkImageUsageFlags`.
    std::uint32_t flags = 0;   ///< Its `VkImageCreateFlags`.

    /// The `VkImageLayout` that it is in at the first use of the surface.
    std::uint32_t layout = 0;

    /// The one that each use leaves it in, and that each later use expects. 0 stands for `layout`.
    std::uint32_t final_layout = 0;
};

/// The view's pixel format follows from the image's. Raises `unsupported` for a `VkFormat` that
/// Polyglaze does not take.
POLYGLAZE_API NativeView vulkan_image(const VulkanImage& image);

/// States an image's layouts again, as in `VulkanImage`, after the application has changed its
/// layout. It holds for the surface's copies and images too.
POLYGLAZE_API void set_vulkan_layouts(const Surface& surface, std::uint32_t layout,
                                      std::uint32_t final_layout = 0);

// Ordering by semaphores. Neither function waits for the device. A binary semaphore ignores
// `value`.

/// Makes the device's later work wait for the semaphore.
POLYGLAZE_API void vulkan_wait(const Device& device, VkSemaphore_T* semaphore,
                               std::uint64_t value = 0);

/// Has the semaphore signaled once the work that the device has been given so far has ended.
POLYGLAZE_API void vulkan_signal(const Device& device, VkSemaphore_T* semaphore,
                                 std::uint64_t value = 0);

/// Puts an adopted device's work into the application's command buffer, in place of submitting it.
/// The steps are: construct, give the device work, `end`, submit the buffer once to the lent queue,
/// `submitted`. From `end` until then, the device refuses work.
///
/// Sources on the host are copied at once. Nothing can be brought back to the host, and waiting for
/// recorded work returns at once, until `submitted`.
class POLYGLAZE_API VulkanRecording {
public:
    /// The buffer must be recording, outside a render pass. Record nothing into it yourself until
    /// `end`. Its compute pipeline, descriptor sets and push constants are not restored.
    VulkanRecording(const Device& device, VkCommandBuffer_T* commands);

    VulkanRecording(VulkanRecording&& other) noexcept;
    VulkanRecording& operator=(VulkanRecording&& other) noexcept;

    /// Without `submitted`, the buffer must never be submitted, and the work is not done.
    ~VulkanRecording();

    /// Call this before recording commands of your own, or ending the buffer.
    void end();

    /// Says that the buffer has been submitted. Polyglaze keeps what it needs until that has run.
    void submitted();

private:
    class State;

    State& state() const;

    std::unique_ptr<State> state_;
};

/// A buffer on a Vulkan device whose memory is shared through a file descriptor. Copies are cheap.
/// The memory lasts as long as they do, or any surface or buffer that wraps it, but no longer than
/// until the device is released.
class POLYGLAZE_API VulkanSharedMemory {
public:
    /// Allocates at least so many bytes, for `export_file`.
    VulkanSharedMemory(const Device& device, std::uint64_t bytes,
                       VulkanFileKind kind = VulkanFileKind::opaque);

    /// Imports memory. The descriptor stays the caller's.
    VulkanSharedMemory(const Device& device, const VulkanMemoryFile& file);

    /// Returns a new descriptor, which the caller must close, for memory that was allocated here.
    [[nodiscard]] VulkanMemoryFile export_file() const;

    NativeView view(std::int64_t width, std::int64_t height,
                    const PixelFormat& format = rgba8) const;
    NativeArray array(const Extent& shape, std::uint64_t element_size) const;

private:
    struct Data;

    std::shared_ptr<const Data> data_;
};

}  // namespace polyglaze
