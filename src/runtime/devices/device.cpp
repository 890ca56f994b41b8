#include "runtime/devices/device.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <tuple>
#include <utility>

#include "base/fail.hpp"
#include "base/lazy.hpp"
#include "hal/lent_queue.hpp"
#include "os/resource_limits.hpp"
#include "runtime/memory/retired_memory.hpp"
#include "runtime/scheduling/fault.hpp"

namespace polyglaze::runtime {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;

std::uint64_t idle_host_limit(std::uint64_t most) {
    return std::min(os::usable_memory() / 8, most);
}

/// The application cannot use what lies idle in our pool. That matters more, so the limit is lower,
/// where the device's memory is the host's.
std::uint64_t idle_device_limit(const DeviceLimits& limits) {
    return std::min(limits.memory / 4,
                    limits.unified_memory ? idle_host_limit(512 * mebibyte) : 4096 * mebibyte);
}

/// The fences of all devices that work asynchronously. Weak references are enough: an `Allocation`
/// keeps alive the fence of any unfinished work, or that of later work which follows it.
WeakList<hal::Fence>& all_fences() {
    static base::Lazy<WeakList<hal::Fence>> fences;
    return fences.get();
}

std::uint64_t next_serial() {
    static std::atomic<std::uint64_t> serial = 1;
    return serial++;
}

/// Waits for the checks that the driver has deferred. Returns null unless one has failed.
std::exception_ptr unreported_failure_of(hal::Device* driver) {
    try {
        if (auto* const queue = dynamic_cast<hal::LentQueue*>(driver)) {
            queue->finish_checks();
        }
        return nullptr;
    } catch (const Error&) {
        return std::current_exception();
    }
}

}  // namespace

int speed_rank(const DeviceInfo& device) {
    if (device.kind == DeviceKind::gpu) {
        return device.limits.unified_memory ? 1 : 0;
    }
    return device.kind == DeviceKind::accelerator ? 2 : 3;
}

Device::Use::Use(Device& device, By user) : device_(device), user_(user) {
    device.require_allowed();
    Evictables discarded;
    std::unique_lock lock(device.users_mutex_);
    if (user == By::render && device.is_lost()) {
        // The device's users are about to fail. If new users kept joining them, it would never be
        // unused, and could never be opened afresh.
        device.use_ended_.wait_for(lock, std::chrono::seconds(1), [&] {
            return device.renders_ + device.tasks_ == 0 || !device.is_lost();
        });
    }
    if (device.renders_ + device.tasks_ == 0 && device.is_lost()) {
        discarded = device.close_unused(Closing::loss);
    }
    ++(user == By::render ? device.renders_ : device.tasks_);
}

Device::Use::~Use() {
    if (fork_generation_ != os::fork_generation()) {
        return;
    }
    const std::scoped_lock lock(device_.users_mutex_);
    --(user_ == By::render ? device_.renders_ : device_.tasks_);
    device_.use_ended_.notify_all();
}

Device::Device(hal::Adapter adapter)
    : adapter_(std::move(adapter)),
      serial_(next_serial()),
      device_memory_([this](const Allocation::Shape& shape) { return allocate(shape); },
                     idle_device_limit(info().limits), info().limits.max_allocation),
      pinned_memory_(
          [this](const Allocation::Shape& shape) { return driver().allocate_pinned(shape.bytes); },
          idle_host_limit(256 * mebibyte), info().limits.max_allocation) {
    set_memory_limit(0);
}

Device::~Device() {
    if (!info().is_host && os::are_drivers_forbidden()) {
        std::ignore = driver_.release();
        return;
    }
    discard_all(Closing::release);
}

void Device::require_allowed() const {
    if (!info().is_host) {
        os::require_drivers_allowed();
    }
}

/// In a forked child, the device's users are gone. A fork cannot wait for these locks, which are
/// held while a driver is called.
void Device::forget_users() {
    os::abandon(users_mutex_, use_ended_, driver_mutex_, renders_, tasks_);
}

hal::Device& Device::driver() {
    require_allowed();
    if (hal::Device* open = open_driver_) {
        return *open;
    }
    const std::scoped_lock lock(driver_mutex_);
    if (!driver_) {
        driver_ = adapter_.open();
        open_driver_ = driver_.get();
    }
    return *driver_;
}

std::unique_ptr<hal::Memory> Device::allocate(const Allocation::Shape& shape) {
    return shape.texture ? driver().allocate_texture(*shape.texture)
                         : driver().allocate(shape.bytes);
}

void Device::set_memory_limit(std::uint64_t bytes) {
    require_allowed();
    const std::uint64_t all = info().limits.memory;
    device_memory_.set_capacity(bytes == 0 ? all - all / 8 : std::min(bytes, all));
}

MemoryPool::Lease Device::take_memory(const Allocation::Shape& shape, MemoryPool::Reuse reuse) {
    const std::uint64_t bytes = MemoryPool::size_class(shape.bytes);
    // The buffers of running tasks cannot be evicted. If they alone exceed the limit, the driver
    // decides whether the allocation succeeds.
    while (device_memory_.leased_bytes() + bytes > device_memory_.capacity() &&
           evict_least_recently_used()) {
    }
    return device_memory_.take(shape, reuse);
}

bool Device::reclaim_memory() {
    if (device_memory_.free_idle_blocks()) {
        return true;
    }
    const bool evicted = evict_least_recently_used();
    device_memory_.free_idle_blocks();
    return evicted;
}

bool Device::evict_least_recently_used() {
    std::multimap<std::uint64_t, std::shared_ptr<Evictable>> idle;
    for (const std::shared_ptr<Evictable>& object : evictables_.living()) {
        if (const std::optional<std::uint64_t> since = object->idle_since(*this)) {
            idle.emplace(*since, object);
        }
    }
    return std::ranges::any_of(
        idle, [&](const auto& entry) { return entry.second->evict_to_host(*this); });
}

/// The caller holds `users_mutex_`, so the driver's device cannot be dropped meanwhile.
bool Device::is_lost() const {
    const hal::Device* open = open_driver_;
    return open != nullptr && open->lost();
}

void Device::check_for_loss() {
    const std::scoped_lock lock(driver_mutex_);
    if (driver_) {
        driver_->check_for_loss();
    }
}

/// Returns false for a device that is lost. Raises an error if this thread cannot use the device.
bool Device::can_release() {
    const std::scoped_lock lock(driver_mutex_);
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
    require_allowed();
    finish_releases_on(*this);
    Evictables discarded;
    std::unique_lock lock(users_mutex_);
    use_ended_.wait(lock, [&] { return tasks_ == 0 || renders_ > 0; });
    if (renders_ > 0) {
        base::fail(ErrorCode::invalid_argument, "{} is in the middle of a render", title());
    }
    if (closing != Closing::release || !can_release()) {
        discarded = close_unused(Closing::loss);
        return;
    }
    const std::exception_ptr failure = unreported_failure_of(open_driver_);
    discarded = close_unused(Closing::release);
    if (failure) {
        std::rethrow_exception(failure);
    }
}

void Device::wait_for_tasks() {
    require_allowed();
    std::unique_lock lock(users_mutex_);
    use_ended_.wait(lock, [&] { return tasks_ == 0; });
}

/// Returns the objects that it has emptied. Drop them only after `users_mutex_` is unlocked: if
/// that destroys one, its owner runs the application's code.
Device::Evictables Device::close_unused(Closing closing) {
    serial_ = next_serial();
    Evictables discarded = discard_all(closing);
    device_memory_.clear();
    pinned_memory_.clear();
    const std::scoped_lock lock(driver_mutex_);
    if (driver_ && closing == Closing::release) {
        driver_->close();
    }
    open_driver_ = nullptr;
    driver_.reset();
    return discarded;
}

Device::Evictables Device::discard_all(Closing closing) {
    const Error gone(ErrorCode::device_lost,
                     fmt::format("the data was only on {}, which has been {}", title(),
                                 closing == Closing::loss ? "lost" : "released"));
    const auto why = std::make_exception_ptr(Fault(*this, gone));
    Evictables living = evictables_.living();
    for (const std::shared_ptr<Evictable>& object : living) {
        if (closing == Closing::release) {
            object->write_back(*this);
        }
        object->discard(*this, why);
    }
    return living;
}

std::string Device::title() const {
    return fmt::format("{} ({})", info().id, info().name);
}

std::string Device::track(std::string_view engine) const {
    return fmt::format("{} {}: {}", info().id, info().name, engine);
}

QueuedWork Device::queued(hal::FencePtr fence, std::string_view engine, std::string_view name) {
    if (base::trace().recording()) {
        base::trace().add(track(engine), std::string(name), [fence] { return fence->timing(); });
    }
    if (!info().is_host) {
        all_fences().add(fence);
    }
    if (info().exchanges_fence_descriptors) {
        return {this, std::move(fence), weak_from_this(), serial_};
    }
    return {this, std::move(fence)};
}

hal::FencePtr Device::import_fence(const QueuedWork& work) {
    const DevicePtr exporter = work.exporter.lock();
    if (!exporter || work.fence->finished()) {
        return nullptr;
    }
    const Use use(*exporter, Use::By::task);
    if (exporter->serial() != work.exporter_serial) {
        return nullptr;
    }
    try {
        return driver().import_fence(exporter->driver().export_fence(
            *work.fence, hal::ExternalFence::Kind::file_descriptor));
    } catch (const Error&) {
        return nullptr;
    }
}

void Device::finish_all(base::Clock::time_point deadline) {
    if (os::are_drivers_forbidden()) {
        return;
    }
    for (const hal::FencePtr& fence : all_fences().living()) {
        fence->wait_until(deadline);
    }
}

}  // namespace polyglaze::runtime
