#pragma once

#include <vector>

#include "gpu.hpp"

/// A window's swapchain of one size, with a Polyglaze surface for each of its images.
class Swapchain {
public:
    /// The window system may choose another size than the window's.
    Swapchain(Gpu& gpu, VkExtent2D window_size);
    ~Swapchain();

    Swapchain(const Swapchain&) = delete;
    Swapchain& operator=(const Swapchain&) = delete;

    VkExtent2D size() const { return size_; }

    /// Renders an image of that size, and presents it. Returns false if the swapchain no longer
    /// fits the window, and must be made anew.
    bool show(const polyglaze::Image& image);

private:
    struct Target {
        polyglaze::Surface surface;
        Owned<VkSemaphore> rendered;
    };

    Gpu& gpu_;
    VkExtent2D size_{};
    Owned<VkSwapchainKHR> handle_;
    Owned<VkSemaphore> acquired_;
    std::vector<Target> targets_;
};
