#include "vulkan_application.hpp"

#include <algorithm>
#include <cstdlib>
#include <ranges>
#include <stdexcept>
#include <string>
#include <utility>

namespace polyglaze::test {
namespace {

constexpr VkImageSubresourceRange whole_image{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

void require_success(VkResult result) {
    if (result != VK_SUCCESS) {
        throw std::runtime_error("a Vulkan call of the test failed with " + std::to_string(result));
    }
}

const char* variable(const char* name) {
    return std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
}

VkBool32 fail_test(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                   VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                   const VkDebugUtilsMessengerCallbackDataEXT* data, void* /*user*/) {
    ADD_FAILURE() << data->pMessage;
    return VK_FALSE;
}

VkBufferImageCopy all_texels_of(const VulkanImage& image) {
    return {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
            .imageExtent = {static_cast<std::uint32_t>(image.width),
                            static_cast<std::uint32_t>(image.height), 1}};
}

}  // namespace

std::span<const std::uint8_t> rows_of(const Bitmap& bitmap) {
    const std::int64_t guard = bitmap.offset(0, 0, 0);
    return std::span(bitmap.bytes()).subspan(guard, bitmap.bytes().size() - 2 * guard);
}

std::span<std::uint8_t> rows_of(Bitmap& bitmap) {
    return bitmap.storage().subspan(bitmap.offset(0, 0, 0), rows_of(std::as_const(bitmap)).size());
}

Device own_vulkan_device() {
    const char* const named = variable("POLYGLAZE_DEVICE");
    const bool is_vulkan = named != nullptr && std::string_view(named).starts_with("vulkan");
    return Device::find(is_vulkan ? named : "vulkan");
}

VulkanApplication::VulkanApplication(Features features) {
    create_instance();
    choose_hardware();
    create_device(features);
    vkGetDeviceQueue(device, queue_family, 0, &queue);
    const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .queueFamilyIndex = queue_family};
    require_success(vkCreateCommandPool(device, &pool, nullptr, &pool_));
}

VulkanApplication::~VulkanApplication() {
    std::ranges::for_each(adopted_, &Device::release);
    vkDeviceWaitIdle(device);
    vkDestroyCommandPool(device, pool_, nullptr);
    for (const auto& cleanup : std::views::reverse(cleanups_)) {
        cleanup();
    }
}

void VulkanApplication::create_instance() {
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .apiVersion = VK_API_VERSION_1_2};
    const auto synchronization = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    const VkValidationFeaturesEXT checks{VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT, nullptr, 1,
                                         &synchronization};
    const char* const layer = "VK_LAYER_KHRONOS_validation";
    const std::array extensions{VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
    VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                              .pApplicationInfo = &application};
    const bool validates = variable("POLYGLAZE_TEST_WITHOUT_LAYERS") == nullptr;
    if (validates) {
        info = {info.sType,        &checks,          0, &application, 1, &layer,
                extensions.size(), extensions.data()};
    }
    require_success(vkCreateInstance(&info, nullptr, &instance));
    cleanups_.emplace_back([this] { vkDestroyInstance(instance, nullptr); });
    if (!validates) {
        return;
    }
    const VkDebugUtilsMessengerCreateInfoEXT listener{
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                       VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        .pfnUserCallback = fail_test};
    VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
    require_success(reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(vkGetInstanceProcAddr(
        instance, "vkCreateDebugUtilsMessengerEXT"))(instance, &listener, nullptr, &messenger));
    cleanups_.emplace_back([this, messenger] {
        reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(vkGetInstanceProcAddr(
            instance, "vkDestroyDebugUtilsMessengerEXT"))(instance, messenger, nullptr);
    });
}

void VulkanApplication::choose_hardware() {
    std::array<VkPhysicalDevice, 16> all{};
    std::uint32_t count = all.size();
    vkEnumeratePhysicalDevices(instance, &count, all.data());
    for (VkPhysicalDevice candidate : std::span(all).first(count)) {
        VkPhysicalDeviceProperties properties{};
        vkGetPhysicalDeviceProperties(candidate, &properties);
        if (own_vulkan_device().info().name == properties.deviceName) {
            physical_device = candidate;
        }
    }
    require_success(physical_device == nullptr ? VK_ERROR_INITIALIZATION_FAILED : VK_SUCCESS);

    std::array<VkQueueFamilyProperties, 16> families{};
    count = families.size();
    vkGetPhysicalDeviceQueueFamilyProperties(physical_device, &count, families.data());
    while ((families.at(queue_family).queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) {
        ++queue_family;
    }
}

void VulkanApplication::create_device(Features features) {
    namespace pg = polyglaze;
    static constexpr float priority = 1;
    queue_info_ = {
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, queue_family, 1, &priority};
    VkDeviceCreateInfo& create_info = create_info_;
    create_info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queue_info_};
    if (features == Features::recommended) {
        const pg::VulkanRequirements wanted(vkGetInstanceProcAddr, instance, physical_device);
        create_info.pNext = wanted.features();
        create_info.enabledExtensionCount = wanted.extensions().size();
        create_info.ppEnabledExtensionNames = wanted.extensions().data();
        requirements_ = wanted;
    } else {
        few_features_.shaderStorageImageWriteWithoutFormat =
            features == Features::few ? VK_TRUE : VK_FALSE;
        timelines_ = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES, nullptr,
                      VK_TRUE};
        create_info.pNext = &timelines_;
        create_info.pEnabledFeatures = &few_features_;
    }
    require_success(vkCreateDevice(physical_device, &create_info, nullptr, &device));
    cleanups_.emplace_back([this] { vkDestroyDevice(device, nullptr); });
}

VulkanHandles VulkanApplication::handles() {
    namespace pg = polyglaze;
    const pg::VulkanHandles handles{.get_instance_proc_addr = vkGetInstanceProcAddr,
                                    .instance = instance,
                                    .physical_device = physical_device,
                                    .device = device,
                                    .queue = queue,
                                    .queue_family = queue_family,
                                    .lock_queue = [&] { queue_mutex.lock(); },
                                    .unlock_queue = [&] { queue_mutex.unlock(); }};
    return handles;
}

Device VulkanApplication::adopt() {
    return adopted_.emplace_back(adopt_vulkan_device(handles(), create_info_));
}

bool VulkanApplication::can_store_to(VkFormat format) const {
    VkFormatProperties properties{};
    vkGetPhysicalDeviceFormatProperties(physical_device, format, &properties);
    return (properties.optimalTilingFeatures & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT) != 0;
}

VkDeviceMemory VulkanApplication::allocate(const VkMemoryRequirements& needs,
                                           VkMemoryPropertyFlags properties) {
    VkPhysicalDeviceMemoryProperties offered{};
    vkGetPhysicalDeviceMemoryProperties(physical_device, &offered);
    VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size};
    while ((needs.memoryTypeBits & (1U << info.memoryTypeIndex)) == 0 ||
           (offered.memoryTypes[info.memoryTypeIndex].propertyFlags & properties) != properties) {
        ++info.memoryTypeIndex;
    }
    VkDeviceMemory memory = VK_NULL_HANDLE;
    require_success(vkAllocateMemory(device, &info, nullptr, &memory));
    cleanups_.emplace_back([this, memory] { vkFreeMemory(device, memory, nullptr); });
    return memory;
}

VulkanApplication::Buffer VulkanApplication::make_buffer(std::span<const std::uint8_t> contents) {
    const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = (contents.size() + 3) / 4 * 4,
                                  .usage = buffer_usage};
    VkBuffer buffer = VK_NULL_HANDLE;
    require_success(vkCreateBuffer(device, &info, nullptr, &buffer));
    VkMemoryRequirements needs{};
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    VkDeviceMemory memory =
        allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    cleanups_.emplace_back([this, buffer] { vkDestroyBuffer(device, buffer, nullptr); });
    require_success(vkBindBufferMemory(device, buffer, memory, 0));
    void* address = nullptr;
    require_success(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &address));
    const std::span bytes(static_cast<std::uint8_t*>(address), contents.size());
    std::ranges::copy(contents, bytes.begin());
    return {buffer, bytes};
}

VulkanImage VulkanApplication::make_image(const Bitmap& pixels, VkFormat format,
                                          VkImageUsageFlags usage, VkImageLayout layout,
                                          VkImageCreateFlags flags) {
    VulkanImage image{
        VK_NULL_HANDLE, pixels.size().width, pixels.size().height, format, usage, flags, layout};
    const VkBufferImageCopy texels = all_texels_of(image);
    const VkImageCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .flags = flags,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = format,
        .extent = texels.imageExtent,
        .mipLevels = 1,
        .arrayLayers = 1,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    require_success(vkCreateImage(device, &info, nullptr, &image.handle));
    VkMemoryRequirements needs{};
    vkGetImageMemoryRequirements(device, image.handle, &needs);
    require_success(vkBindImageMemory(device, image.handle,
                                      allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0));
    cleanups_.emplace_back([this, image] { vkDestroyImage(device, image.handle, nullptr); });

    constexpr VkImageLayout filling = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
    VkCommandBuffer commands = begin_commands();
    change_layout(commands, image.handle, VK_IMAGE_LAYOUT_UNDEFINED, filling);
    vkCmdCopyBufferToImage(commands, make_buffer(rows_of(pixels)).handle, image.handle, filling, 1,
                           &texels);
    change_layout(commands, image.handle, filling, layout);
    submit(commands);
    return image;
}

Bitmap VulkanApplication::read(const VulkanImage& image, const PixelFormat& format) {
    Bitmap pixels({static_cast<int>(image.width), static_cast<int>(image.height)}, format);
    const Buffer buffer = make_buffer(rows_of(pixels));
    const VkBufferImageCopy texels = all_texels_of(image);
    const std::uint32_t layout = image.final_layout != 0 ? image.final_layout : image.layout;
    constexpr VkImageLayout reading = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
    VkCommandBuffer commands = begin_commands();
    change_layout(commands, image.handle, layout, reading);
    vkCmdCopyImageToBuffer(commands, image.handle, reading, buffer.handle, 1, &texels);
    change_layout(commands, image.handle, reading, layout);
    submit(commands);
    wait_until_idle();
    std::ranges::copy(buffer.bytes, rows_of(pixels).begin());
    return pixels;
}

VkSemaphore VulkanApplication::make_semaphore(std::optional<std::uint64_t> value) {
    const VkSemaphoreTypeCreateInfo type{
        VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
        value ? VK_SEMAPHORE_TYPE_TIMELINE : VK_SEMAPHORE_TYPE_BINARY, value.value_or(0)};
    const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
    VkSemaphore semaphore = VK_NULL_HANDLE;
    require_success(vkCreateSemaphore(device, &info, nullptr, &semaphore));
    cleanups_.emplace_back([this, semaphore] { vkDestroySemaphore(device, semaphore, nullptr); });
    return semaphore;
}

void VulkanApplication::signal(VkSemaphore timeline, std::uint64_t value) const {
    const VkSemaphoreSignalInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, timeline,
                                     value};
    require_success(vkSignalSemaphore(device, &info));
}

bool VulkanApplication::reaches(VkSemaphore timeline, std::uint64_t value, double seconds) const {
    const VkSemaphoreWaitInfo info{
        VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &timeline, &value};
    return vkWaitSemaphores(device, &info, static_cast<std::uint64_t>(1e9 * seconds)) == VK_SUCCESS;
}

VkCommandBuffer VulkanApplication::begin_commands() {
    const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = pool_,
                                           .commandBufferCount = 1};
    VkCommandBuffer commands = nullptr;
    require_success(vkAllocateCommandBuffers(device, &info, &commands));
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    require_success(vkBeginCommandBuffer(commands, &begin));
    return commands;
}

void VulkanApplication::submit(VkCommandBuffer commands, VkSemaphore wait, VkSemaphore signal) {
    if (commands != nullptr) {
        require_success(vkEndCommandBuffer(commands));
    }
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .waitSemaphoreCount = wait == VK_NULL_HANDLE ? 0U : 1U,
                            .pWaitSemaphores = &wait,
                            .pWaitDstStageMask = &stage,
                            .commandBufferCount = commands == nullptr ? 0U : 1U,
                            .pCommandBuffers = &commands,
                            .signalSemaphoreCount = signal == VK_NULL_HANDLE ? 0U : 1U,
                            .pSignalSemaphores = &signal};
    const std::scoped_lock lock(queue_mutex);
    require_success(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE));
}

/// It also makes the device's writes visible to the host.
void VulkanApplication::wait_until_idle() {
    const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                  VK_ACCESS_MEMORY_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
    VkCommandBuffer commands = begin_commands();
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                         0, 1, &barrier, 0, nullptr, 0, nullptr);
    submit(commands);
    const std::scoped_lock lock(queue_mutex);
    require_success(vkQueueWaitIdle(queue));
}

void VulkanApplication::change_layout(VkCommandBuffer commands, VkImage image, std::uint32_t from,
                                      std::uint32_t to) {
    const VkImageMemoryBarrier barrier{
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        .oldLayout = static_cast<VkImageLayout>(from),
        .newLayout = static_cast<VkImageLayout>(to),
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image,
        .subresourceRange = whole_image};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr, 0, nullptr, 1,
                         &barrier);
}

}  // namespace polyglaze::test
