#include "drivers/vulkan/driver.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "drivers/vulkan/describe.hpp"
#include "drivers/vulkan/device.hpp"
#include "drivers/vulkan/vendors.hpp"
#include "os/signal_guard.hpp"

namespace polyglaze::vulkan {
namespace {

std::vector<Vendor> vendors_for(const drivers::Search& search) {
    return drivers::vendors_wanted_by(search, find_vendors());
}

std::vector<drivers::Candidate> list_vendors(const drivers::Search& search) {
    std::vector candidates = drivers::candidates_of(vendors_for(search), environment_for_only);
    for (drivers::Candidate& candidate : candidates) {
        candidate.files = {candidate.name};
    }
    return candidates;
}

bool any_vendor_may_offer_gpu() {
    return std::ranges::any_of(find_vendors(), [](const Vendor& vendor) {
        return vendor.error.empty() && !is_software(vendor);
    });
}

hal::Adapter own_adapter(const PhysicalDevice& physical, const std::string& source) {
    if (!physical.offered.timeline_semaphores) {
        base::fail(ErrorCode::no_device, "{} has no timeline semaphores",
                   physical.properties.deviceName);
    }
    hal::Description info = describe(physical, physical.offered);
    info.pinned_memory_outlives_device = true;
    // A strip takes three submits, and gains little: NVIDIA's driver copies one way at a time.
    info.seconds_lost_by_strip = 50e-6;
    info.transfers_rows_singly = true;
    const auto open = [physical] {
        const os::SignalGuard guard;
        return std::make_unique<Device>(std::make_shared<Context>(physical));
    };
    return {std::move(info), open, source};
}

/// A device that cannot be used is left out alone.
void add_devices_of(const Vendor& vendor, hal::Discovery& found) {
    const Instance instance = instance_on(vendor.library);
    const std::vector<VkPhysicalDevice> handles = enumerate<VkPhysicalDevice>(
        "vkEnumeratePhysicalDevices", instance.api.EnumeratePhysicalDevices, instance.handle);
    if (handles.empty()) {
        base::fail(ErrorCode::no_device, "it has no device");
    }
    for (VkPhysicalDevice handle : handles) {
        try {
            found.adapters.push_back(own_adapter(PhysicalDevice(instance, handle), vendor.name));
        } catch (const Error& error) {
            found.unusable.push_back({api_name, vendor.name, error.what()});
        }
    }
}

hal::Discovery discover_trusted(const drivers::Search& search, const drivers::Sources& trusted) {
    const os::SignalGuard guard;
    hal::Discovery found;
    for (const Vendor& vendor : vendors_for(search)) {
        try {
            if (!vendor.error.empty()) {
                found.unusable.push_back({api_name, vendor.name, vendor.error});
            } else if (trusted.contains(vendor.name)) {
                add_devices_of(vendor, found);
            }
        } catch (const Error& error) {
            found.unusable.push_back({api_name, vendor.name, error.what()});
        }
    }
    return found;
}

void require_complete(const ExternalContext& external) {
    const VulkanHandles& lent = external.handles;
    const auto require = [](const void* handle, std::string_view name) {
        if (handle == nullptr) {
            base::fail(ErrorCode::invalid_argument, "the {} is null", name);
        }
    };
    require(lent.device, "VkDevice");
    require(lent.queue, "VkQueue");
    require(external.create_info, "VkDeviceCreateInfo");
    if (static_cast<bool>(lent.lock_queue) != static_cast<bool>(lent.unlock_queue)) {
        base::fail(
            ErrorCode::invalid_argument,
            "the queue needs both a function that locks it and one that unlocks it, or neither");
    }
}

std::optional<std::vector<hal::Adapter>> adopt_external(const std::any& context) {
    const auto* external = std::any_cast<ExternalContext>(&context);
    if (external == nullptr) {
        return std::nullopt;
    }
    const VulkanHandles& lent = external->handles;
    const PhysicalDevice physical =
        lent_physical_device(lent.get_instance_proc_addr, lent.instance, lent.physical_device);
    require_complete(*external);
    if (lent.queue_family >= physical.queue_families.size() ||
        (physical.queue_families[lent.queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) {
        base::fail(ErrorCode::invalid_argument, "queue family {} cannot compute",
                   lent.queue_family);
    }
    const Features enabled = Features::enabled_by(*external->create_info);
    if (!enabled.timeline_semaphores) {
        base::fail(ErrorCode::invalid_argument, "the VkDevice needs the feature timelineSemaphore");
    }
    hal::Description info = describe(physical, enabled);
    info.shares_queue = true;
    const auto open = [physical, enabled, lent] {
        return std::make_unique<Device>(std::make_shared<Context>(physical, enabled, lent));
    };
    return std::vector{hal::Adapter{std::move(info), open}};
}

}  // namespace

drivers::Driver driver() {
    return {.name = api_name,
            .apis = {api_name},
            .discover = discover_trusted,
            .candidates = list_vendors,
            .adopt = adopt_external,
            .may_offer_gpu = any_vendor_may_offer_gpu};
}

}  // namespace polyglaze::vulkan
