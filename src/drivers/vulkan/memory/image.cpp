#include "drivers/vulkan/memory/image.hpp"

#include <utility>

#include "base/fail.hpp"

namespace polyglaze::vulkan {
namespace {

constexpr VkImageSubresourceRange first_level{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

bool allows_unconverted_views(const VulkanObjectInfo& image) {
    return !image_format(image.format).is_srgb() ||
           (image.flags & VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT) != 0;
}

VkRect2D area_of(const NativeView& view) {
    return {{static_cast<std::int32_t>(view.x), static_cast<std::int32_t>(view.y)},
            {static_cast<std::uint32_t>(view.width), static_cast<std::uint32_t>(view.height)}};
}

/// Our images are sampled, copied and, if the device allows it for the format, written.
VkImageUsageFlags usage_for(const PhysicalDevice& device, VkFormat format) {
    VkFormatProperties properties{};
    device.instance.api.GetPhysicalDeviceFormatProperties(device.handle, format, &properties);
    VkImageUsageFlags usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                              VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    if ((properties.optimalTilingFeatures & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT) != 0) {
        usage |= VK_IMAGE_USAGE_STORAGE_BIT;
    }
    return usage;
}

}  // namespace

bool can_be_written_in_place(const VulkanObjectInfo& image) {
    return (image.usage & VK_IMAGE_USAGE_STORAGE_BIT) != 0 && allows_unconverted_views(image);
}

Image::Image(AllocatorPtr allocator, const ImageFormat& format, VkExtent2D extent)
    : allocator_(std::move(allocator)),
      format_(format),
      area_{{}, extent},
      usage_(usage_for(allocator_->context()->physical(), format.format)) {
    const ContextPtr& context = allocator_->context();
    const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                 .imageType = VK_IMAGE_TYPE_2D,
                                 .format = format.format,
                                 .extent = {extent.width, extent.height, 1},
                                 .mipLevels = 1,
                                 .arrayLayers = 1,
                                 .samples = VK_SAMPLE_COUNT_1_BIT,
                                 .usage = usage_};
    owned_ = POLYGLAZE_VULKAN_CREATE(context, Image, info);
    handle_ = owned_.get();
    VkMemoryRequirements needs{};
    context->vk().GetImageMemoryRequirements(context->device(), handle_, &needs);
    memory_ = allocator_->allocate(needs, Placement::device);
    context->check(
        context->vk().BindImageMemory(context->device(), handle_, memory_->memory, memory_->offset),
        "vkBindImageMemory");
}

Image::Image(AllocatorPtr allocator, const NativeView& view)
    : allocator_(std::move(allocator)),
      format_(image_format(view.vulkan.format)),
      area_(area_of(view)),
      usage_(view.vulkan.usage),
      has_unconverted_views_(allows_unconverted_views(view.vulkan)),
      is_decoded_(format_.is_srgb() && view.format.type >= SampleType::f16),
      is_swapped_(format_.is_bgr() && view.format.order == ChannelOrder::bgr),
      handle_(handle_from<VkImage>(view.handle)) {
    if (view.format.channels > format_.channels) {
        base::fail(ErrorCode::invalid_argument, "the view has {} channels, and the VkImage only {}",
                   view.format.channels, format_.channels);
    }
    set_layouts(view.vulkan.layout, view.vulkan.final_layout);
}

void Image::set_layouts(std::uint32_t layout, std::uint32_t final_layout) {
    if (final_layout == VK_IMAGE_LAYOUT_UNDEFINED) {
        final_layout = layout;
    }
    if (final_layout == VK_IMAGE_LAYOUT_UNDEFINED ||
        final_layout == VK_IMAGE_LAYOUT_PREINITIALIZED) {
        base::fail(ErrorCode::invalid_argument,
                   "the VkImage needs a final layout other than UNDEFINED or PREINITIALIZED");
    }
    layout_ = static_cast<VkImageLayout>(layout);
    final_layout_ = static_cast<VkImageLayout>(final_layout);
}

Owned<VkImageView> Image::make_view(VkFormat format, VkImageUsageFlagBits usage) const {
    const VkImageViewUsageCreateInfo only{VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO, nullptr,
                                          usage};
    VkImageViewCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                               .pNext = &only,
                               .image = handle_,
                               .viewType = VK_IMAGE_VIEW_TYPE_2D,
                               .format = format,
                               .subresourceRange = first_level};
    if (is_swapped_) {
        info.components.r = VK_COMPONENT_SWIZZLE_B;
        info.components.b = VK_COMPONENT_SWIZZLE_R;
    }
    return POLYGLAZE_VULKAN_CREATE(allocator_->context(), ImageView, info);
}

/// It has the same coordinates as the image, and shows kernels the same values in the same order.
Image& Image::stand_in() {
    if (!stand_in_) {
        const VkExtent2D extent{area_.offset.x + area_.extent.width,
                                area_.offset.y + area_.extent.height};
        const VkFormat format = is_swapped_ ? format_.plain : format_.unconverted;
        stand_in_ = std::make_unique<Image>(allocator_, image_format(format), extent);
    }
    return *stand_in_;
}

Image::Route Image::route_for_reading() {
    const bool lacks_swizzle = is_swapped_ && !allocator_->context()->features().has_swizzles();
    if (has(VK_IMAGE_USAGE_SAMPLED_BIT) && (has_unconverted_views_ || is_decoded_) &&
        !lacks_swizzle) {
        if (sampled_view_.get() == VK_NULL_HANDLE) {
            sampled_view_ = make_view(is_decoded_ ? format_.format : format_.unconverted,
                                      VK_IMAGE_USAGE_SAMPLED_BIT);
        }
        return {sampled_view_.get()};
    }
    if (has(VK_IMAGE_USAGE_TRANSFER_SRC_BIT) && !is_decoded_) {
        return {stand_in().route_for_reading().view, &stand_in()};
    }
    if (lacks_swizzle) {
        base::fail(ErrorCode::invalid_argument,
                   "reading this BGRA VkImage needs the feature imageViewFormatSwizzle, or "
                   "VK_IMAGE_USAGE_TRANSFER_SRC_BIT");
    }
    if (has(VK_IMAGE_USAGE_SAMPLED_BIT)) {
        base::fail(
            ErrorCode::invalid_argument,
            "reading an sRGB VkImage as it is stored needs VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT "
            "or VK_IMAGE_USAGE_TRANSFER_SRC_BIT; or give its view the format rgba16f, to "
            "have the device decode it");
    }
    base::fail(ErrorCode::invalid_argument,
               "reading this VkImage needs VK_IMAGE_USAGE_SAMPLED_BIT{}",
               is_decoded_ ? "" : " or VK_IMAGE_USAGE_TRANSFER_SRC_BIT");
}

Image::Route Image::route_for_writing() {
    if (is_decoded_) {
        base::fail(ErrorCode::invalid_argument,
                   "an sRGB VkImage is written as it is stored, so its view needs 8-bit samples");
    }
    if (has(VK_IMAGE_USAGE_STORAGE_BIT) && has_unconverted_views_ && !is_swapped_) {
        if (storage_view_.get() == VK_NULL_HANDLE) {
            storage_view_ = make_view(format_.unconverted, VK_IMAGE_USAGE_STORAGE_BIT);
        }
        return {storage_view_.get()};
    }
    if (memory_) {
        base::fail(ErrorCode::unsupported,
                   "the device's kernels cannot write images of VkFormat {}",
                   static_cast<int>(format_.format));
    }
    if (has(VK_IMAGE_USAGE_TRANSFER_DST_BIT)) {
        return {stand_in().route_for_writing().view, &stand_in()};
    }
    base::fail(ErrorCode::invalid_argument,
               "writing this VkImage needs VK_IMAGE_USAGE_TRANSFER_DST_BIT, or "
               "VK_IMAGE_USAGE_STORAGE_BIT{}",
               has_unconverted_views_ ? "" : " with VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT");
}

void Image::require_transfers(VkImageUsageFlagBits direction) const {
    if (!has(direction)) {
        base::fail(ErrorCode::invalid_argument,
                   "the VkImage needs VK_IMAGE_USAGE_TRANSFER_{}_BIT for this",
                   direction == VK_IMAGE_USAGE_TRANSFER_SRC_BIT ? "SRC" : "DST");
    }
}

void Image::transition(VkCommandBuffer commands, VkImageLayout layout) {
    if (layout == layout_) {
        return;
    }
    const VkImageMemoryBarrier barrier{
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        .oldLayout = std::exchange(layout_, layout),
        .newLayout = layout,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = handle_,
        .subresourceRange = first_level};
    allocator_->context()->vk().CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                                   VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                                                   nullptr, 0, nullptr, 1, &barrier);
}

}  // namespace polyglaze::vulkan
