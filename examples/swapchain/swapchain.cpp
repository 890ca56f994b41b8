#include "swapchain.hpp"

#include <cstdint>

namespace pg = polyglaze;

namespace {

/// Polyglaze writes sRGB-encoded bytes into an image of any of these formats.
VkSurfaceFormatKHR choose_format(const Gpu& gpu) {
    for (const VkSurfaceFormatKHR offered : list_of<VkSurfaceFormatKHR>(
             vkGetPhysicalDeviceSurfaceFormatsKHR, gpu.physical_device(), gpu.surface())) {
        for (const VkFormat format : {VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_R8G8B8A8_UNORM,
                                      VK_FORMAT_B8G8R8A8_SRGB, VK_FORMAT_R8G8B8A8_SRGB}) {
            if (offered.format == format &&
                offered.colorSpace == VK_COLOR_SPACE_SRGB_NONLINEAR_KHR) {
                return offered;
            }
        }
    }
    throw std::runtime_error("the window takes no 8-bit sRGB pixels");
}

VkSwapchainCreateInfoKHR describe_swapchain(const Gpu& gpu, VkExtent2D window_size) {
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the call fills it in.
    VkSurfaceCapabilitiesKHR offered{};
    check(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gpu.physical_device(), gpu.surface(), &offered),
          "vkGetPhysicalDeviceSurfaceCapabilitiesKHR");
    const bool is_size_fixed = offered.currentExtent.width != UINT32_MAX;
    const VkSurfaceFormatKHR format = choose_format(gpu);
    return {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
            .surface = gpu.surface(),
            .minImageCount = offered.minImageCount,
            .imageFormat = format.format,
            .imageColorSpace = format.colorSpace,
            .imageExtent = is_size_fixed ? offered.currentExtent : window_size,
            .imageArrayLayers = 1,
            .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT,
            .preTransform = offered.currentTransform,
            .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
            .presentMode = VK_PRESENT_MODE_FIFO_KHR,
            .clipped = VK_TRUE};
}

}  // namespace

Swapchain::Swapchain(Gpu& gpu, VkExtent2D window_size)
    : gpu_(gpu), acquired_(gpu.make_semaphore()) {
    const VkSwapchainCreateInfoKHR info = describe_swapchain(gpu, window_size);
    VkDevice device = gpu.device();
    VkSwapchainKHR swapchain = VK_NULL_HANDLE;
    check(vkCreateSwapchainKHR(device, &info, nullptr, &swapchain), "vkCreateSwapchainKHR");
    handle_ = {swapchain,
               [device](VkSwapchainKHR made) { vkDestroySwapchainKHR(device, made, nullptr); }};
    size_ = info.imageExtent;

    for (VkImage image : list_of<VkImage>(vkGetSwapchainImagesKHR, device, swapchain)) {
        const pg::NativeView view =
            pg::vulkan_image({.handle = image,
                              .width = size_.width,
                              .height = size_.height,
                              .format = info.imageFormat,
                              .usage = info.imageUsage,
                              .layout = VK_IMAGE_LAYOUT_UNDEFINED,
                              .final_layout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR});
        targets_.push_back({pg::Surface(gpu.adopted(), view), gpu.make_semaphore()});
    }
}

Swapchain::~Swapchain() {
    gpu_.wait_until_idle();
}

bool Swapchain::show(const pg::Image& image) {
    gpu_.wait_until_idle();  // With one frame in flight, one semaphore serves every acquisition.
    std::uint32_t index = 0;
    const VkResult acquisition = vkAcquireNextImageKHR(gpu_.device(), handle_.get(), UINT64_MAX,
                                                       acquired_.get(), VK_NULL_HANDLE, &index);
    if (acquisition == VK_ERROR_OUT_OF_DATE_KHR) {
        return false;
    }
    check(acquisition, "vkAcquireNextImageKHR");

    const Target& target = targets_.at(index);
    VkSemaphore rendered = target.rendered.get();
    pg::vulkan_wait(gpu_.adopted(), acquired_.get());
    image.render(target.surface);
    pg::vulkan_signal(gpu_.adopted(), rendered);

    VkSwapchainKHR swapchain = handle_.get();
    const VkResult presentation = gpu_.present({.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                                                .waitSemaphoreCount = 1,
                                                .pWaitSemaphores = &rendered,
                                                .swapchainCount = 1,
                                                .pSwapchains = &swapchain,
                                                .pImageIndices = &index});
    if (presentation != VK_ERROR_OUT_OF_DATE_KHR) {
        check(presentation, "vkQueuePresentKHR");
    }
    return presentation == VK_SUCCESS;
}
