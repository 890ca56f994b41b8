#pragma once

#include <vulkan/vulkan.h>

#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "device/harness.hpp"
#include "polyglaze/vulkan.hpp"

// An application with a Vulkan device of its own. It runs under the validation layers, with their
// checks of synchronization, and any message of theirs fails the test. For a machine that lacks the
// layers, set POLYGLAZE_TEST_WITHOUT_LAYERS.

namespace polyglaze::test {

/// Polyglaze's own device on the hardware that the application uses: the one that POLYGLAZE_DEVICE
/// names if that is a Vulkan device, or else the best.
Device own_vulkan_device();

/// A bitmap's rows, without the guard bytes around them.
std::span<const std::uint8_t> rows_of(const Bitmap& bitmap);
std::span<std::uint8_t> rows_of(Bitmap& bitmap);

class VulkanApplication {
public:
    enum class Features {
        recommended,
        few,    ///< No extension, and only what is needed to write images.
        least,  ///< Only timeline semaphores.
    };

    /// A buffer that the host can reach.
    struct Buffer {
        VkBuffer handle = VK_NULL_HANDLE;
        std::span<std::uint8_t> bytes;
    };

    static constexpr VkBufferUsageFlags buffer_usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                                       VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                                       VK_BUFFER_USAGE_TRANSFER_DST_BIT;

    explicit VulkanApplication(Features features = Features::recommended);

    /// The layers report any object that is left on the device.
    ~VulkanApplication();

    VulkanApplication(const VulkanApplication&) = delete;
    VulkanApplication& operator=(const VulkanApplication&) = delete;

    VulkanHandles handles();
    const VkDeviceCreateInfo& create_info() const { return create_info_; }

    /// Adopts the device, and releases it before that is destroyed.
    Device adopt();

    bool can_store_to(VkFormat format) const;

    Buffer make_buffer(std::span<const std::uint8_t> contents);

    /// Makes an image that holds the pixels, in `layout`. It is created with the transfer usages
    /// too, but the description that is returned has only `usage`.
    VulkanImage make_image(const Bitmap& pixels, VkFormat format, VkImageUsageFlags usage,
                           VkImageLayout layout, VkImageCreateFlags flags = 0);

    /// Returns the pixels of an image that is in its final layout, and leaves it in that.
    Bitmap read(const VulkanImage& image, const PixelFormat& format);

    /// A semaphore that is binary unless it has a value.
    VkSemaphore make_semaphore(std::optional<std::uint64_t> value);
    void signal(VkSemaphore timeline, std::uint64_t value) const;
    bool reaches(VkSemaphore timeline, std::uint64_t value, double seconds) const;

    VkCommandBuffer begin_commands();

    /// Ends and submits the commands, if there are any, between two optional binary semaphores.
    void submit(VkCommandBuffer commands, VkSemaphore wait = VK_NULL_HANDLE,
                VkSemaphore signal = VK_NULL_HANDLE);
    void wait_until_idle();

    static void change_layout(VkCommandBuffer commands, VkImage image, std::uint32_t from,
                              std::uint32_t to);

    VkInstance instance = nullptr;
    VkPhysicalDevice physical_device = nullptr;
    VkDevice device = nullptr;
    VkQueue queue = nullptr;
    std::uint32_t queue_family = 0;
    std::mutex queue_mutex;

private:
    void create_instance();
    void choose_hardware();
    void create_device(Features features);
    VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags properties);

    std::optional<VulkanRequirements> requirements_;
    VkPhysicalDeviceFeatures few_features_{};
    VkPhysicalDeviceTimelineSemaphoreFeatures timelines_{};
    VkDeviceQueueCreateInfo queue_info_{};
    VkDeviceCreateInfo create_info_{};
    VkCommandPool pool_ = VK_NULL_HANDLE;
    std::vector<std::function<void()>> cleanups_;  // They run in reverse order.
    std::vector<Device> adopted_;
};

/// A test on an adopted device.
class VulkanCase : public testing::Test {
protected:
    static constexpr Size size{37, 21};
    static constexpr VkImageUsageFlags sampled = VK_IMAGE_USAGE_SAMPLED_BIT;
    static constexpr VkImageUsageFlags storage = VK_IMAGE_USAGE_STORAGE_BIT;
    static constexpr VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;

    /// An RGBA image for kernels to read and write.
    VulkanImage image_of(const Bitmap& pixels, VkImageLayout layout = general) {
        return app.make_image(pixels, VK_FORMAT_R8G8B8A8_UNORM, sampled | storage, layout);
    }

    Surface surface_of(const VulkanImage& image) const { return {device, vulkan_image(image)}; }

    /// Wraps tightly packed pixels of `size`.
    Surface surface_of(const VulkanApplication::Buffer& buffer) const {
        return {device, vulkan_buffer(buffer.handle, VulkanApplication::buffer_usage, size.width,
                                      size.height)};
    }

    /// A filter without loops, which llvmpipe need not check, and its reference.
    static Image darkened(const Image& image) { return image.apply("exposure", {{"stops", -1}}); }
    static Picture darkened(const Bitmap& pixels) {
        return reference::exposure(reference::decode(pixels), -1);
    }

    VulkanApplication app;
    Device device = app.adopt();
    const Bitmap noise = Bitmap::noise(size, rgba8);
    const Bitmap blank{size, rgba8};
};

}  // namespace polyglaze::test
