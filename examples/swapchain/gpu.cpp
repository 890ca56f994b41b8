#include "gpu.hpp"

namespace pg = polyglaze;

namespace {

Owned<VkInstance> create_instance() {
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                              .pApplicationInfo = &application};
    info.ppEnabledExtensionNames = glfwGetRequiredInstanceExtensions(&info.enabledExtensionCount);
    VkInstance instance = nullptr;
    check(vkCreateInstance(&info, nullptr, &instance), "vkCreateInstance");
    return {instance, [](VkInstance made) { vkDestroyInstance(made, nullptr); }};
}

Owned<VkSurfaceKHR> create_surface(VkInstance instance, GLFWwindow* window) {
    VkSurfaceKHR surface = VK_NULL_HANDLE;
    check(glfwCreateWindowSurface(instance, window, nullptr, &surface), "glfwCreateWindowSurface");
    return {surface,
            [instance](VkSurfaceKHR made) { vkDestroySurfaceKHR(instance, made, nullptr); }};
}

}  // namespace

Gpu::Gpu(GLFWwindow* window)
    : instance_(create_instance()),
      surface_(create_surface(instance_.get(), window)),
      queue_family_(find_queue_family()),
      adopted_(create_and_lend_device()) {}

Gpu::~Gpu() {
    adopted_.release();  // Polyglaze destroys its objects, which must go before the device.
}

Gpu::QueueFamily Gpu::find_queue_family() const {
    for (VkPhysicalDevice physical :
         list_of<VkPhysicalDevice>(vkEnumeratePhysicalDevices, instance_.get())) {
        const auto families =
            list_of<VkQueueFamilyProperties>(vkGetPhysicalDeviceQueueFamilyProperties, physical);
        for (std::uint32_t index = 0; index < families.size(); ++index) {
            VkBool32 presents = VK_FALSE;
            vkGetPhysicalDeviceSurfaceSupportKHR(physical, index, surface(), &presents);
            if (presents != VK_FALSE && (families[index].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0) {
                return {physical, index};
            }
        }
    }
    throw std::runtime_error("no Vulkan device can both compute and present to the window");
}

pg::Device Gpu::create_and_lend_device() {
    const pg::VulkanRequirements wanted(vkGetInstanceProcAddr, instance_.get(), physical_device());
    std::vector<const char*> extensions(wanted.extensions().begin(), wanted.extensions().end());
    extensions.push_back(VK_KHR_SWAPCHAIN_EXTENSION_NAME);

    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                        .queueFamilyIndex = queue_family_.index,
                                        .queueCount = 1,
                                        .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = wanted.features(),
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = static_cast<std::uint32_t>(extensions.size()),
        .ppEnabledExtensionNames = extensions.data()};
    VkDevice device = nullptr;
    check(vkCreateDevice(physical_device(), &info, nullptr, &device), "vkCreateDevice");
    device_ = {device, [](VkDevice made) { vkDestroyDevice(made, nullptr); }};
    vkGetDeviceQueue(device, queue_family_.index, 0, &queue_);

    return pg::adopt_vulkan_device({.get_instance_proc_addr = vkGetInstanceProcAddr,
                                    .instance = instance_.get(),
                                    .physical_device = physical_device(),
                                    .device = device,
                                    .queue = queue_,
                                    .queue_family = queue_family_.index,
                                    .lock_queue = [this] { queue_mutex_.lock(); },
                                    .unlock_queue = [this] { queue_mutex_.unlock(); }},
                                   info);
}

Owned<VkSemaphore> Gpu::make_semaphore() const {
    const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    VkSemaphore semaphore = VK_NULL_HANDLE;
    check(vkCreateSemaphore(device(), &info, nullptr, &semaphore), "vkCreateSemaphore");
    return {semaphore, [this](VkSemaphore made) { vkDestroySemaphore(device(), made, nullptr); }};
}

VkResult Gpu::present(const VkPresentInfoKHR& info) {
    const std::scoped_lock lock(queue_mutex_);
    return vkQueuePresentKHR(queue_, &info);
}

void Gpu::wait_until_idle() {
    const std::scoped_lock lock(queue_mutex_);
    vkQueueWaitIdle(queue_);  // If the device has been lost, the next call that is checked tells.
}
