// Writes one Vulkan buffer in two submits, with no barrier between them. The validation layer must
// report that, or else its silence in the other tests would mean nothing.

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstdint>
#include <cstdlib>

namespace {

void require_success(VkResult result) {
    if (result != VK_SUCCESS) {
        std::abort();
    }
}

VkDevice create_device() {
    const VkInstanceCreateInfo instance_info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    VkInstance instance = nullptr;
    require_success(vkCreateInstance(&instance_info, nullptr, &instance));
    std::uint32_t count = 1;
    VkPhysicalDevice physical = nullptr;
    require_success(vkEnumeratePhysicalDevices(instance, &count, &physical));

    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                        .queueCount = 1,
                                        .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queue};
    VkDevice device = nullptr;
    require_success(vkCreateDevice(physical, &info, nullptr, &device));
    return device;
}

VkBuffer create_buffer(VkDevice device) {
    const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = 256,
                                  .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer = VK_NULL_HANDLE;
    require_success(vkCreateBuffer(device, &info, nullptr, &buffer));
    VkMemoryRequirements needs{};
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr,
                                          needs.size};
    VkDeviceMemory memory = VK_NULL_HANDLE;
    require_success(vkAllocateMemory(device, &allocation, nullptr, &memory));
    require_success(vkBindBufferMemory(device, buffer, memory, 0));
    return buffer;
}

}  // namespace

int main() {
    VkDevice device = create_device();
    VkBuffer buffer = create_buffer(device);
    VkQueue queue = nullptr;
    vkGetDeviceQueue(device, 0, 0, &queue);

    const VkCommandPoolCreateInfo pool_info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    VkCommandPool pool = VK_NULL_HANDLE;
    require_success(vkCreateCommandPool(device, &pool_info, nullptr, &pool));
    std::array<VkCommandBuffer, 2> writes{};
    const VkCommandBufferAllocateInfo allocation{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = pool,
        .commandBufferCount = writes.size()};
    require_success(vkAllocateCommandBuffers(device, &allocation, writes.data()));

    for (VkCommandBuffer& commands : writes) {
        const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
        require_success(vkBeginCommandBuffer(commands, &begin));
        vkCmdFillBuffer(commands, buffer, 0, VK_WHOLE_SIZE, 0);
        require_success(vkEndCommandBuffer(commands));
        const VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                  .commandBufferCount = 1,
                                  .pCommandBuffers = &commands};
        require_success(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    }
    require_success(vkDeviceWaitIdle(device));
}
