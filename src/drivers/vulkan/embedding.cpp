#include "drivers/vulkan/embedding.hpp"

#include "base/fail.hpp"
#include "drivers/vulkan/device.hpp"

namespace polyglaze::vulkan {
namespace {

Device& as_ours(hal::Device& device) {
    return dynamic_cast<Device&>(device);
}

SemaphoreValue checked_semaphore(VkSemaphore semaphore, std::uint64_t value) {
    if (semaphore == VK_NULL_HANDLE) {
        base::fail(ErrorCode::invalid_argument, "the VkSemaphore is null");
    }
    return {semaphore, value};
}

}  // namespace

Requirements requirements_for(VulkanLoader loader, VkInstance instance,
                              VkPhysicalDevice physical_device) {
    const Features offered = lent_physical_device(loader, instance, physical_device).offered;
    const auto chain = std::make_shared<FeatureChain>(offered);
    return {{chain, &chain->head()}, offered.extensions()};
}

const VulkanHandles& handles_of(hal::Device& device) {
    return as_ours(device).context().handles();
}

PixelFormat pixel_format_of(std::uint32_t format) {
    const ImageFormat& known = image_format(format);
    return {known.type, known.channels, known.is_bgr() ? ChannelOrder::bgr : ChannelOrder::rgb};
}

/// A view for storage cannot reorder channels, so a kernel that writes a BGRA image in place gives
/// red first. A copy moves the stored bytes, of which blue is the first.
NativeView with_order_for_kernels(NativeView view) {
    if (view.kind == NativeKind::vulkan_image && image_format(view.vulkan.format).is_bgr()) {
        view.format.order =
            can_be_written_in_place(view.vulkan) ? ChannelOrder::rgb : ChannelOrder::bgr;
    }
    return view;
}

void set_layouts(hal::Device& device, hal::Memory& image, std::uint32_t layout,
                 std::uint32_t final_layout) {
    const auto* const memory = dynamic_cast<const ImageMemory*>(&image);
    if (memory == nullptr) {
        base::fail(ErrorCode::invalid_argument, "only a VkImage has a layout");
    }
    as_ours(device).queues().set_layouts(*memory->image(), layout, final_layout);
}

void wait_for_semaphore(hal::Device& device, VkSemaphore semaphore, std::uint64_t value) {
    as_ours(device).queues().submit_semaphores(checked_semaphore(semaphore, value), {});
}

void signal_semaphore(hal::Device& device, VkSemaphore semaphore, std::uint64_t value) {
    as_ours(device).queues().submit_semaphores({}, checked_semaphore(semaphore, value));
}

void begin_recording(hal::Device& device, VkCommandBuffer commands) {
    if (commands == nullptr) {
        base::fail(ErrorCode::invalid_argument, "the VkCommandBuffer is null");
    }
    as_ours(device).queues().begin_recording(commands);
}

void end_recording(hal::Device& device) {
    as_ours(device).queues().end_recording();
}

void finish_recording(hal::Device& device, bool was_submitted) {
    as_ours(device).queues().finish_recording(was_submitted);
}

std::unique_ptr<hal::Memory> share_memory(hal::Device& device, VulkanMemoryFile& file) {
    return as_ours(device).share_memory(file);
}

int export_descriptor(hal::Device& device, hal::Memory& memory, VulkanFileKind kind) {
    return export_memory(as_ours(device).context(), *dynamic_cast<BufferMemory&>(memory).buffer(),
                         kind);
}

}  // namespace polyglaze::vulkan
