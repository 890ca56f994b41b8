// Renders a filtered image into a window's Vulkan swapchain, on a device that the application makes
// and lends to Polyglaze. The window can be resized. Space inverts the image, and Escape ends.

#include <array>
#include <cstdint>
#include <iostream>
#include <optional>

#include "polyglaze/polyglaze.hpp"
#include "swapchain.hpp"

namespace {

namespace pg = polyglaze;

using Window = std::unique_ptr<GLFWwindow, decltype(&glfwDestroyWindow)>;

Window open_window() {
    Window window(nullptr, glfwDestroyWindow);
    if (glfwInit() == GLFW_TRUE) {
        glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
        window.reset(glfwCreateWindow(320, 240, "swapchain", nullptr, nullptr));
    }
    if (!window) {
        const char* reason = "";
        glfwGetError(&reason);
        throw std::runtime_error(std::string("cannot open a window: ") + reason);
    }
    return window;
}

/// Red grows to the right, and green downward.
pg::Image upload_gradient(const pg::Device& device) {
    constexpr int edge = 256;
    std::vector<std::array<std::uint8_t, 4>> pixels;
    for (int y = 0; y < edge; ++y) {
        for (int x = 0; x < edge; ++x) {
            pixels.push_back(
                {static_cast<std::uint8_t>(x), static_cast<std::uint8_t>(y), 200, 255});
        }
    }
    return pg::Image({pixels.data(), edge, edge, pg::rgba8})
        .render_to_device({.devices = {device}});
}

/// What the window's events have changed.
struct Controls {
    bool is_inverted = false;
    bool needs_new_swapchain = false;

    static Controls& of(GLFWwindow* window) {
        return *static_cast<Controls*>(glfwGetWindowUserPointer(window));
    }

    void follow(GLFWwindow* followed) {
        glfwSetWindowUserPointer(followed, this);
        glfwSetFramebufferSizeCallback(
            followed, [](GLFWwindow* window, int, int) { of(window).needs_new_swapchain = true; });
        glfwSetKeyCallback(followed, [](GLFWwindow* window, int key, int, int action, int) {
            if (action == GLFW_PRESS && key == GLFW_KEY_SPACE) {
                of(window).is_inverted = !of(window).is_inverted;
            } else if (key == GLFW_KEY_ESCAPE) {
                glfwSetWindowShouldClose(window, GLFW_TRUE);
            }
        });
    }
};

VkExtent2D size_of(GLFWwindow* window) {
    int width = 0;
    int height = 0;
    glfwGetFramebufferSize(window, &width, &height);
    return {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)};
}

pg::Image filtered(const pg::Image& source, VkExtent2D size, const Controls& controls) {
    const pg::Image fitted =
        source.apply("resize", {{"width", size.width}, {"height", size.height}});
    return controls.is_inverted ? fitted.apply("invert") : fitted;
}

void run() {
    Controls controls;
    const Window window = open_window();
    controls.follow(window.get());
    Gpu gpu(window.get());
    const pg::Image source = upload_gradient(gpu.adopted());

    std::optional<Swapchain> swapchain;
    while (glfwWindowShouldClose(window.get()) == GLFW_FALSE) {
        const VkExtent2D size = size_of(window.get());
        const bool is_minimized = size.width == 0 || size.height == 0;
        if (!is_minimized) {
            if (!swapchain || controls.needs_new_swapchain) {
                swapchain.emplace(gpu, size);
            }
            controls.needs_new_swapchain =
                !swapchain->show(filtered(source, swapchain->size(), controls));
        }
        glfwWaitEventsTimeout(0.1);
    }
}

}  // namespace

int main() {
    int status = 0;
    try {
        run();
    } catch (const std::exception& error) {
        std::cerr << "swapchain: " << error.what() << '\n';
        status = 1;
    }
    glfwTerminate();
    return status;
}
