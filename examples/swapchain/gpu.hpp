#pragma once

#define GLFW_INCLUDE_VULKAN
#include <GLFW/glfw3.h>

#include <functional>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "polyglaze/vulkan.hpp"

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, std::function<void(Handle)>>;

inline void check(VkResult result, const std::string& call) {
    if (result < VK_SUCCESS) {
        throw std::runtime_error(call + " failed with the result " + std::to_string(result));
    }
}

/// Calls a function that gives first the length of a list, and then its elements.
template <class Element, class Function, class... Args>
std::vector<Element> list_of(Function function, Args... args) {
    std::uint32_t count = 0;
    function(args..., &count, nullptr);
    std::vector<Element> elements(count);
    function(args..., &count, elements.data());
    elements.resize(count);
    return elements;
}

/// The application's own instance and device, for one window. Polyglaze shares their queue.
class Gpu {
public:
    explicit Gpu(GLFWwindow* window);
    ~Gpu();

    Gpu(const Gpu&) = delete;
    Gpu& operator=(const Gpu&) = delete;

    VkSurfaceKHR surface() const { return surface_.get(); }
    VkPhysicalDevice physical_device() const { return queue_family_.physical_device; }
    VkDevice device() const { return device_.get(); }
    const polyglaze::Device& adopted() const { return adopted_; }

    Owned<VkSemaphore> make_semaphore() const;

    // These take the queue's lock.
    VkResult present(const VkPresentInfoKHR& info);
    void wait_until_idle();

private:
    struct QueueFamily {
        VkPhysicalDevice physical_device = nullptr;
        std::uint32_t index = 0;
    };

    QueueFamily find_queue_family() const;
    polyglaze::Device create_and_lend_device();

    Owned<VkInstance> instance_;
    Owned<VkSurfaceKHR> surface_;
    QueueFamily queue_family_;
    Owned<VkDevice> device_;
    VkQueue queue_ = nullptr;
    std::mutex queue_mutex_;
    polyglaze::Device adopted_;
};
