#pragma once

#define VK_NO_PROTOTYPES
#define VK_ENABLE_BETA_EXTENSIONS  // For the portability subset.
#include <vulkan/vulkan.h>

#include <cstdint>
#include <string_view>
#include <vector>

// The Vulkan functions that the driver calls, which are looked up at run time, and their errors.

// clang-format off
#define POLYGLAZE_VULKAN_INSTANCE_FUNCTIONS(F) \
    F(CreateDevice) F(EnumerateDeviceExtensionProperties) F(EnumeratePhysicalDevices) \
    F(GetDeviceProcAddr) F(GetPhysicalDeviceExternalBufferProperties) \
    F(GetPhysicalDeviceFeatures2) F(GetPhysicalDeviceFormatProperties) \
    F(GetPhysicalDeviceMemoryProperties) F(GetPhysicalDeviceProperties) \
    F(GetPhysicalDeviceProperties2) F(GetPhysicalDeviceQueueFamilyProperties)

#define POLYGLAZE_VULKAN_DEVICE_FUNCTIONS(F) \
    F(AllocateCommandBuffers) F(AllocateDescriptorSets) F(AllocateMemory) F(BeginCommandBuffer) \
    F(BindBufferMemory) F(BindImageMemory) F(CmdBindDescriptorSets) F(CmdBindPipeline) \
    F(CmdCopyBuffer) F(CmdCopyBufferToImage) F(CmdCopyImage) F(CmdCopyImageToBuffer) \
    F(CmdDispatch) F(CmdPipelineBarrier) F(CmdPushConstants) F(CmdWriteTimestamp) \
    F(CreateBuffer) F(CreateCommandPool) F(CreateComputePipelines) F(CreateDescriptorPool) \
    F(CreateDescriptorSetLayout) F(CreateImage) F(CreateImageView) F(CreatePipelineCache) \
    F(CreatePipelineLayout) F(CreateQueryPool) F(CreateSemaphore) F(CreateShaderModule) \
    F(DestroyBuffer) F(DestroyCommandPool) F(DestroyDescriptorPool) \
    F(DestroyDescriptorSetLayout) F(DestroyDevice) F(DestroyImage) F(DestroyImageView) \
    F(DestroyPipeline) F(DestroyPipelineCache) F(DestroyPipelineLayout) F(DestroyQueryPool) \
    F(DestroySemaphore) F(DestroyShaderModule) F(EndCommandBuffer) F(FreeMemory) \
    F(GetBufferMemoryRequirements) F(GetDeviceQueue) F(GetImageMemoryRequirements) \
    F(GetPipelineCacheData) F(GetQueryPoolResults) F(GetSemaphoreCounterValue) F(MapMemory) \
    F(QueueSubmit) F(QueueWaitIdle) F(ResetDescriptorPool) F(ResetQueryPool) \
    F(UpdateDescriptorSets) F(WaitSemaphores)

#define POLYGLAZE_VULKAN_EXTENSION_FUNCTIONS(F) \
    F(CmdPushDescriptorSetKHR) F(GetMemoryFdKHR) F(GetMemoryFdPropertiesKHR)
// clang-format on

#define POLYGLAZE_VULKAN_DECLARE(name) PFN_vk##name name = nullptr;

namespace polyglaze::vulkan {

inline constexpr std::uint32_t needed_version = VK_API_VERSION_1_2;

struct InstanceApi {
    /// Raises `no_device` if a function is missing.
    InstanceApi(PFN_vkGetInstanceProcAddr loader, VkInstance instance);

    POLYGLAZE_VULKAN_INSTANCE_FUNCTIONS(POLYGLAZE_VULKAN_DECLARE)
};

struct DeviceApi {
    /// Raises `no_device` if a function of Vulkan 1.2 is missing. An extension's may stay null.
    DeviceApi(PFN_vkGetDeviceProcAddr loader, VkDevice device);

    POLYGLAZE_VULKAN_DEVICE_FUNCTIONS(POLYGLAZE_VULKAN_DECLARE)
    POLYGLAZE_VULKAN_EXTENSION_FUNCTIONS(POLYGLAZE_VULKAN_DECLARE)
};

/// Raises the error that stands for `result`, and names the call.
[[noreturn]] void fail_call(VkResult result, std::string_view call);

inline void check(VkResult result, std::string_view call) {
    if (result < VK_SUCCESS) {
        fail_call(result, call);
    }
}

/// Calls a function that gives first the length of a list and then its elements.
template <class Element, class Function, class... Args>
std::vector<Element> enumerate(std::string_view call, Function function, Args... args) {
    std::uint32_t count = 0;
    check(function(args..., &count, nullptr), call);
    std::vector<Element> elements(count);
    check(function(args..., &count, elements.data()), call);
    elements.resize(count);
    return elements;
}

/// Puts a structure into the `pNext` chain of another.
template <class Head, class Link>
void add_to_chain(Head& head, Link& link) {
    link.pNext = const_cast<void*>(static_cast<const void*>(head.pNext));
    head.pNext = &link;
}

/// Turns the number of a `NativeView` into the handle that it stands for.
template <class Handle>
Handle handle_from(std::uintptr_t number) {
    return reinterpret_cast<Handle>(number);  // NOLINT(performance-no-int-to-ptr)
}

constexpr std::uint64_t round_up(std::uint64_t number, std::uint64_t unit) {
    return (number + unit - 1) / unit * unit;
}

}  // namespace polyglaze::vulkan
