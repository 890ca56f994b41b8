#include "runtime/device.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/fail.hpp"
#include "base/immortal.hpp"

namespace polyglaze::runtime {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;
constexpr std::uint64_t idle_pinned_limit = 256 * mebibyte;

/// Idle memory is taken from the application, more so where the device's memory is the host's.
std::uint64_t idle_device_limit(const DeviceLimits& limits) {
    return std::min(limits.memory / 4, (limits.unified_memory ? 512 : 4096) * mebibyte);
}

/// Allocations keep the fence of unfinished work alive, or that of work which follows it.
WeakList<hal::Fence>& all_fences() {
    static base::Immortal<WeakList<hal::Fence>> fences;
    return *fences;
}

std::uint64_t next_serial() {
    static std::atomic<std::uint64_t> serial = 1;
    return serial++;
}

}  // namespace

Device::Use::Use(Device& device) : device_(device) {
    const std::scoped_lock lock(device.users_mutex_);
    if (device.users_ == 0 && device.is_lost()) {
        device.close_unused(Closing::loss);
    }
    ++device.users_;
}

Device::Use::~Use() {
    const std::scoped_lock lock(device_.users_mutex_);
    --device_.users_;
}

Device::Device(hal::Adapter adapter)
    : adapter_(std::move(adapter)),
      serial_(next_serial()),
      device_memory_([this](const Allocation::Shape& shape) { return allocate(shape); },
                     idle_device_limit(info().limits), info().limits.max_allocation),
      pinned_memory_(
          [this](const Allocation::Shape& shape) { return driver().allocate_pinned(shape.bytes); },
          idle_pinned_limit, info().limits.max_allocation) {}

Device::~Device() {
    evict_residents(Closing::release);
}

hal::Device& Device::driver() {
    const std::scoped_lock lock(opening_);
    if (!driver_) {
        driver_ = adapter_.open();
    }
    return *driver_;
}

std::unique_ptr<hal::Memory> Device::allocate(const Allocation::Shape& shape) {
    return shape.texture ? driver().allocate_texture(*shape.texture)
                         : driver().allocate(shape.bytes);
}

bool Device::is_lost() {
    const std::scoped_lock lock(opening_);
    return driver_ && driver_->lost();
}

/// False for a device that is lost. If it cannot be reached from here, this raises that error.
bool Device::can_release() {
    const std::scoped_lock lock(opening_);
    try {
        if (driver_) {
            driver_->require_usable();
        }
        return true;
    } catch (const Error&) {
        if (driver_->lost()) {
            return false;
        }
        throw;
    }
}

void Device::close(Closing closing) {
    const std::scoped_lock lock(users_mutex_);
    if (users_ > 0) {
        base::fail(ErrorCode::invalid_argument, "{} ({}) is in the middle of a render", info().id,
                   info().name);
    }
    close_unused(closing == Closing::release && can_release() ? Closing::release : Closing::loss);
}

void Device::close_unused(Closing closing) {
    serial_ = next_serial();
    evict_residents(closing);
    device_memory_.clear();
    pinned_memory_.clear();
    const std::scoped_lock lock(opening_);
    if (driver_ && closing == Closing::release) {
        driver_->close();
    }
    driver_.reset();
}

void Device::evict_residents(Closing closing) {
    const auto why = std::make_exception_ptr(
        Error(ErrorCode::device_lost,
              fmt::format("an image was only on {} ({}), which has been {}", info().id, info().name,
                          closing == Closing::loss ? "lost" : "released")));
    for (const std::shared_ptr<Resident>& resident : residents_.living()) {
        resident->evict(*this, why);
    }
}

QueuedWork Device::queued(hal::FencePtr fence, std::string_view engine, std::string_view name) {
    if (base::trace().recording()) {
        base::trace().add(fmt::format("{} {}: {}", info().id, info().name, engine),
                          std::string(name), [fence] { return fence->timing(); });
    }
    all_fences().add(fence);
    return {this, std::move(fence)};
}

void Device::finish_all(base::Clock::time_point deadline) {
    for (const hal::FencePtr& fence : all_fences().living()) {
        fence->wait_until(deadline);
    }
}

}  // namespace polyglaze::runtime
