#include "drivers/vulkan/api.hpp"

#include <algorithm>
#include <array>

#include "base/fail.hpp"

namespace polyglaze::vulkan {
namespace {

struct KnownResult {
    VkResult result;
    std::string_view meaning;
    ErrorCode code;
};

constexpr auto known_results = std::to_array<KnownResult>({
    {VK_ERROR_OUT_OF_HOST_MEMORY, "the host is out of memory", ErrorCode::out_of_memory},
    {VK_ERROR_OUT_OF_DEVICE_MEMORY, "the device is out of memory", ErrorCode::out_of_memory},
    {VK_ERROR_TOO_MANY_OBJECTS, "there are too many objects", ErrorCode::out_of_memory},
    {VK_ERROR_MEMORY_MAP_FAILED, "the memory cannot be mapped", ErrorCode::out_of_memory},
    {VK_ERROR_OUT_OF_POOL_MEMORY, "a pool is full", ErrorCode::out_of_memory},
    {VK_ERROR_DEVICE_LOST, "the device has been lost", ErrorCode::device_lost},
    {VK_ERROR_INITIALIZATION_FAILED, "the driver cannot start", ErrorCode::device_failed},
    {VK_ERROR_INCOMPATIBLE_DRIVER, "the driver does not fit this system", ErrorCode::device_failed},
    {VK_ERROR_LAYER_NOT_PRESENT, "a layer is not installed", ErrorCode::device_failed},
    {VK_ERROR_INVALID_EXTERNAL_HANDLE, "the driver does not take that file descriptor",
     ErrorCode::invalid_argument},
});

PFN_vkVoidFunction required_function(PFN_vkVoidFunction found, std::string_view name) {
    if (found == nullptr) {
        base::fail(ErrorCode::no_device, "it has no {}; Vulkan 1.2 is needed", name);
    }
    return found;
}

}  // namespace

#define POLYGLAZE_VULKAN_REQUIRE(name) \
    name = reinterpret_cast<PFN_vk##name>(required_function(find("vk" #name), "vk" #name));
#define POLYGLAZE_VULKAN_FIND(name) name = reinterpret_cast<PFN_vk##name>(find("vk" #name));

InstanceApi::InstanceApi(PFN_vkGetInstanceProcAddr loader, VkInstance instance) {
    const auto find = [&](const char* name) { return loader(instance, name); };
    POLYGLAZE_VULKAN_INSTANCE_FUNCTIONS(POLYGLAZE_VULKAN_REQUIRE)
}

DeviceApi::DeviceApi(PFN_vkGetDeviceProcAddr loader, VkDevice device) {
    const auto find = [&](const char* name) { return loader(device, name); };
    POLYGLAZE_VULKAN_DEVICE_FUNCTIONS(POLYGLAZE_VULKAN_REQUIRE)
    POLYGLAZE_VULKAN_EXTENSION_FUNCTIONS(POLYGLAZE_VULKAN_FIND)
}

void fail_call(VkResult result, std::string_view call) {
    const auto* const known = std::ranges::find(known_results, result, &KnownResult::result);
    if (known == known_results.end()) {
        base::fail(ErrorCode::device_failed, "{} failed with the result {}", call,
                   static_cast<int>(result));
    }
    base::fail(known->code, "{} failed: {}", call, known->meaning);
}

}  // namespace polyglaze::vulkan
