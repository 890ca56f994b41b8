#pragma once

#include <vulkan/vulkan.h>

#include "polyglaze/vulkan.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Renders into an image like a swapchain's, between two binary semaphores.
pgz_status render_frame(const pgz_device* device, const pgz_image* frame, VkImage image, int width,
                        int height, VkSemaphore acquired, VkSemaphore rendered);

#ifdef __cplusplus
}
#endif
