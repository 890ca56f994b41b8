#include "drivers/vulkan/context.hpp"

#include <algorithm>
#include <array>

#include "base/fail.hpp"

namespace polyglaze::vulkan {
namespace {

using QueueRequests = std::vector<VkDeviceQueueCreateInfo>;

/// Asks for one queue that computes, and for two of a family that only transfers. Those have
/// engines of their own, which copy in both directions while kernels run.
QueueRequests queue_requests_for(const PhysicalDevice& device) {
    static constexpr std::array priorities{0.5F, 0.5F};
    QueueRequests requests;
    const auto request = [&](std::uint32_t count, const auto& suits) {
        const auto& families = device.queue_families;
        const auto found =
            std::ranges::find_if(families, suits, &VkQueueFamilyProperties::queueFlags);
        if (found != families.end()) {
            requests.push_back(
                {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                 .queueFamilyIndex = static_cast<std::uint32_t>(found - families.begin()),
                 .queueCount = std::min(count, found->queueCount),
                 .pQueuePriorities = priorities.data()});
        }
    };
    request(1, [](VkQueueFlags flags) { return (flags & VK_QUEUE_COMPUTE_BIT) != 0; });
    if (requests.empty()) {
        base::fail(ErrorCode::device_failed, "the device has no queue that computes");
    }
    constexpr VkQueueFlags ignored = VK_QUEUE_SPARSE_BINDING_BIT | VK_QUEUE_PROTECTED_BIT;
    request(2, [](VkQueueFlags flags) { return (flags & ~ignored) == VK_QUEUE_TRANSFER_BIT; });
    return requests;
}

/// The queue is left to the caller.
VulkanHandles create_device(const PhysicalDevice& physical) {
    const QueueRequests requests = queue_requests_for(physical);
    const std::vector<const char*> extensions = physical.offered.extensions();
    FeatureChain features(physical.offered);
    const VkDeviceCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &features.head(),
        .queueCreateInfoCount = static_cast<std::uint32_t>(requests.size()),
        .pQueueCreateInfos = requests.data(),
        .enabledExtensionCount = static_cast<std::uint32_t>(extensions.size()),
        .ppEnabledExtensionNames = extensions.data()};
    VkDevice device = nullptr;
    check(physical.instance.api.CreateDevice(physical.handle, &info, nullptr, &device),
          "vkCreateDevice");
    const auto mutex = std::make_shared<std::mutex>();
    return {.get_instance_proc_addr = physical.instance.loader,
            .instance = physical.instance.handle,
            .physical_device = physical.handle,
            .device = device,
            .lock_queue = [mutex] { mutex->lock(); },
            .unlock_queue = [mutex] { mutex->unlock(); }};
}

}  // namespace

Context::Context(const PhysicalDevice& physical_device)
    : physical_(physical_device),
      features_(physical_device.offered),
      is_lent_(false),
      handles_(create_device(physical_device)),
      vk_(physical_.instance.api.GetDeviceProcAddr, device()) {
    for (const VkDeviceQueueCreateInfo& request : queue_requests_for(physical_)) {
        for (std::uint32_t index = 0; index < request.queueCount; ++index) {
            DeviceQueue& queue =
                queues_.emplace_back(DeviceQueue{.family = request.queueFamilyIndex});
            vk_.GetDeviceQueue(device(), queue.family, index, &queue.handle);
        }
    }
    handles_.queue = queues_.front().handle;
    handles_.queue_family = queues_.front().family;
}

Context::Context(PhysicalDevice physical_device, const Features& enabled, VulkanHandles lent)
    : physical_(std::move(physical_device)),
      features_(enabled),
      is_lent_(true),
      handles_(std::move(lent)),
      vk_(physical_.instance.api.GetDeviceProcAddr, device()),
      queues_{{handles_.queue, handles_.queue_family}} {}

Context::~Context() {
    if (!is_lent_) {
        vk_.DestroyDevice(device(), nullptr);
    }
}

void Context::check(VkResult result, std::string_view call) {
    if (result == VK_ERROR_DEVICE_LOST) {
        note_loss();
    }
    vulkan::check(result, call);
}

void Context::require_not_lost() const {
    if (is_lost_) {
        base::fail(ErrorCode::device_lost, "the device has been lost");
    }
}

Context::Deleters::iterator Context::add_object(std::function<void()> deleter) {
    const std::scoped_lock lock(objects_mutex_);
    return deleters_.insert(deleters_.begin(), std::move(deleter));
}

void Context::destroy_object(Deleters::iterator deleter) {
    const std::scoped_lock lock(objects_mutex_);
    if (!has_destroyed_objects_) {
        (*deleter)();
    }
    deleters_.erase(deleter);
}

void Context::destroy_objects() {
    const std::scoped_lock lock(objects_mutex_);
    if (std::exchange(has_destroyed_objects_, true)) {
        return;
    }
    for (const std::function<void()>& deleter : deleters_) {
        deleter();
    }
}

}  // namespace polyglaze::vulkan
