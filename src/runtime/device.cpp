#include "runtime/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

#include "runtime/weak_list.hpp"

namespace polyglaze::runtime {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;
constexpr std::uint64_t idle_pinned_limit = 256 * mebibyte;

/// Idle memory is taken from the application, more so where the device's memory is the host's.
std::uint64_t idle_device_limit(const DeviceLimits& limits) {
    return std::min(limits.memory / 4, (limits.unified_memory ? 512 : 4096) * mebibyte);
}

std::uint64_t next_serial() {
    static std::atomic<std::uint64_t> serial = 1;
    return serial++;
}

}  // namespace

Device::Device(hal::Adapter adapter)
    : adapter_(std::move(adapter)),
      serial_(next_serial()),
      device_memory_([this](std::uint64_t bytes) { return driver().allocate(bytes); },
                     idle_device_limit(info().limits), info().limits.max_allocation),
      pinned_memory_([this](std::uint64_t bytes) { return driver().allocate_pinned(bytes); },
                     idle_pinned_limit, info().limits.max_allocation) {}

hal::Device& Device::driver() {
    const std::scoped_lock lock(opening_);
    if (!driver_) {
        driver_ = adapter_.open();
    }
    return *driver_;
}

QueuedWork Device::queued(hal::FencePtr fence, std::string_view engine, std::string_view name) {
    if (base::trace().recording()) {
        base::trace().add(fmt::format("{} {}: {}", info().id, info().name, engine),
                          std::string(name), [fence] { return fence->timing(); });
    }
    const std::scoped_lock lock(fences_mutex_);
    append_and_prune(fences_, fence);
    return {this, std::move(fence)};
}

void Device::finish(base::Clock::time_point deadline) {
    std::vector<hal::FencePtr> fences;
    {
        const std::scoped_lock lock(fences_mutex_);
        for (const std::weak_ptr<hal::Fence>& fence : fences_) {
            fences.push_back(fence.lock());
        }
    }
    for (const hal::FencePtr& fence : fences) {
        while (fence && !fence->finished() && base::Clock::now() < deadline) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    }
}

}  // namespace polyglaze::runtime
