// This file is C, so that the header is known to work there, with Vulkan's own types.

#include "vulkan_frame.h"

pgz_status render_frame(const pgz_device* device, const pgz_image* frame, VkImage image, int width,
                        int height, VkSemaphore acquired, VkSemaphore rendered) {
    const pgz_native_view view = pgz_vulkan_image(
        image, width, height, VK_FORMAT_B8G8R8A8_SRGB, VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    pgz_surface* surface = NULL;
    pgz_status status = pgz_surface_new(device, &view, &surface);
    if (status == PGZ_OK) {
        status = pgz_vulkan_wait(device, acquired, 0);
    }
    if (status == PGZ_OK) {
        status = pgz_image_render_to_surface(frame, surface, NULL);
    }
    if (status == PGZ_OK) {
        status = pgz_vulkan_signal(device, rendered, 0);
    }
    pgz_surface_unref(surface);
    return status;
}
