#pragma once

#include <memory>

#include "drivers/vulkan/memory/allocator.hpp"
#include "drivers/vulkan/memory/formats.hpp"
#include "hal/description.hpp"
#include "hal/memory.hpp"

// Images, and the ways in which kernels reach them.

namespace polyglaze::vulkan {

class Image;
using ImagePtr = std::shared_ptr<Image>;

/// An image of ours or of the application's. Only the queue for kernels uses it. Queued work shares
/// this with whoever made it, and the lock of the device's `Queues` guards it.
class Image {
public:
    /// How a kernel reads or writes an image: through a view of the image itself or, if its usage
    /// or its format rules that out, of a stand-in, with a copy between the two.
    struct Route {
        VkImageView view = VK_NULL_HANDLE;
        Image* stand_in = nullptr;
    };

    /// Makes one of our own.
    Image(AllocatorPtr allocator, const ImageFormat& format, VkExtent2D extent);

    /// Wraps the application's.
    Image(AllocatorPtr allocator, const NativeView& view);

    VkImage handle() const { return handle_; }
    const ImageFormat& format() const { return format_; }

    /// The texels that are used.
    const VkRect2D& area() const { return area_; }

    // These raise `invalid_argument` and name what is missing if there is no way.
    Route route_for_reading();
    Route route_for_writing();
    void require_transfers(VkImageUsageFlagBits direction) const;

    /// Records a barrier that changes the layout, unless the image has that layout.
    void transition(VkCommandBuffer commands, VkImageLayout layout);

    /// The layout after the commands that have been recorded so far.
    VkImageLayout layout() const { return layout_; }

    /// The layout that each command must leave.
    VkImageLayout final_layout() const { return final_layout_; }

    /// A `final_layout` of 0 stands for `layout`. Raises `invalid_argument` if no image can be left
    /// in it.
    void set_layouts(std::uint32_t layout, std::uint32_t final_layout);

private:
    bool has(VkImageUsageFlagBits usage) const { return (usage_ & usage) != 0; }
    Owned<VkImageView> make_view(VkFormat format, VkImageUsageFlagBits usage) const;
    Image& stand_in();

    AllocatorPtr allocator_;
    const ImageFormat& format_;
    VkRect2D area_;
    VkImageUsageFlags usage_;
    VkImageLayout layout_ = VK_IMAGE_LAYOUT_UNDEFINED;
    VkImageLayout final_layout_ = VK_IMAGE_LAYOUT_GENERAL;
    bool has_unconverted_views_ = true;
    bool is_decoded_ = false;  // Whether the application wants the device to apply the sRGB curve.
    bool is_swapped_ = false;  // Whether kernels take blue for the first channel of a BGRA format.

    Allocator::Allocation memory_;
    Owned<VkImage> owned_;
    VkImage handle_ = VK_NULL_HANDLE;
    Owned<VkImageView> sampled_view_;
    Owned<VkImageView> storage_view_;
    std::unique_ptr<Image> stand_in_;
};

/// Whether the usage and the format of the application's image let kernels write it.
bool can_be_written_in_place(const VulkanObjectInfo& image);

class ImageMemory final : public hal::Memory {
public:
    explicit ImageMemory(ImagePtr image) : image_(std::move(image)) {}

    const ImagePtr& image() const { return image_; }

    bool may_be_destroyed_in_use() const override { return true; }

    std::uintptr_t native_handle() const override {
        return reinterpret_cast<std::uintptr_t>(image_->handle());
    }

private:
    ImagePtr image_;
};

}  // namespace polyglaze::vulkan
