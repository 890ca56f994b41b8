// A buffer's replicas, and the accesses to them. buffer_transfers.cpp keeps the replicas coherent,
// buffer_eviction.cpp takes them away, and buffer_sharing.cpp shares them with the application.

#include "runtime/memory/buffer.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"

namespace polyglaze::runtime {
namespace {

MemoryPool::Lease outside_any_pool(std::unique_ptr<hal::Memory> memory, std::uint64_t bytes) {
    return MemoryPool::Lease(
        std::make_unique<Allocation>(std::move(memory), Allocation::Shape{bytes}).release());
}

/// A logical clock, by which the least recently used replica is found.
std::uint64_t next_use_stamp() {
    static std::atomic<std::uint64_t> clock = 0;
    return clock.fetch_add(1, std::memory_order_relaxed) + 1;
}

}  // namespace

Buffer::Buffer(std::uint64_t size, DevicePtr pinned_for, const std::optional<hal::Texture>& pixels)
    : size_(size),
      pinned_for_(std::move(pinned_for)),
      pixels_(pixels),
      needs_callers_thread_(needs_callers_thread(pinned_for_)) {
    note_use_by(pinned_for_);
}

Buffer::~Buffer() {
    if (owner_awaits_work()) {
        release_after_work(take_owned_memory());
    }
}

BufferPtr Buffer::wrap_external(const DevicePtr& device, std::unique_ptr<hal::Memory> memory,
                                std::uint64_t size, std::shared_ptr<void> owner) {
    if (memory->has_user_queue()) {
        device->pinned_memory().avoid_busy_blocks();
    }
    auto buffer = std::make_shared<Buffer>(size);
    buffer->note_use_by(device);
    buffer->external_device_ = device;
    buffer->is_exposed_ = true;
    Replica& replica = buffer->replicas_.emplace_back(
        Replica{.device = device, .allocation = outside_any_pool(std::move(memory), size)});
    buffer->owner_ = std::move(owner);
    replica.valid.add({0, size});
    buffer->register_with(device);
    return buffer;
}

BufferPtr Buffer::wrap_host(std::span<std::byte> bytes, bool keeps_contents, bool in_place) {
    auto buffer = std::make_shared<Buffer>(bytes.size());
    buffer->works_in_place_ = in_place;
    Replica& host = buffer->replicas_.emplace_back(
        Replica{.allocation = outside_any_pool(hal::wrap_host_memory(bytes.data()), 0),
                .is_callers_memory = true});
    if (keeps_contents) {
        host.valid.add({0, bytes.size()});
    }
    return buffer;
}

BufferPtr Buffer::shared_with_host(const DevicePtr& host, std::uint64_t size) {
    auto buffer = std::make_shared<Buffer>(size, host);
    buffer->replica_on(nullptr).is_callers_memory = true;
    buffer->works_in_place_ = true;
    return buffer;
}

void Buffer::normalize(Access& access) const {
    const Range all{0, size_};
    if (pixels_ && access.mode == Mode::overwrite &&
        !access.range.covers({0, pixels_->row_bytes() * pixels_->height})) {
        access.mode = Mode::write;
    }
    access.range = pixels_ ? all : all.intersection(access.range);
}

/// Makes the replica if there is none yet.
Buffer::Replica& Buffer::replica_on(const DevicePtr& device, bool as_texture) {
    for (Replica& replica : replicas_) {
        if (replica.device == device && replica.as_texture == as_texture) {
            return replica;
        }
    }
    if (works_in_place_ && device->info().shares_host_memory) {
        return alias_host_memory_on(device);
    }
    return replicas_.emplace_back(Replica{device, as_texture, allocate_on(device, as_texture)});
}

/// Adds a replica on `device` that is the caller's own memory.
Buffer::Replica& Buffer::alias_host_memory_on(const DevicePtr& device) {
    const Replica& host = replicas_.front();
    // A driver may take a copy of the bytes after all, so downloads to them must have ended.
    Hazards downloads;
    host.allocation->collect_hazards({.needs_contents = true}, downloads);
    resolve_hazards(std::move(downloads), nullptr);
    const hal::HostBytes bytes{host.allocation->memory().host_address()};
    register_with(device);
    return replicas_.emplace_back(
        Replica{.device = device,
                .allocation = outside_any_pool(device->driver().import_memory({bytes, size_}), 0),
                .valid = host.valid,
                .is_callers_memory = true});
}

MemoryPool::Lease Buffer::allocate_on(const DevicePtr& device, bool as_texture) {
    if (external_device_) {
        base::fail(ErrorCode::invalid_argument, "the application's memory stays on its device");
    }
    const DevicePtr& provider = device ? device : pinned_for_;
    if (!provider) {
        return outside_any_pool(hal::allocate_on_heap(size_), size_);
    }
    register_with(provider);
    if (!device) {
        return provider->pinned_memory().take(size_);
    }
    const hal::Description& info = device->info();
    if (info.needs_callers_thread) {
        needs_callers_thread_ = true;
    }
    if (!pixels_ || (info.has_buffers && !as_texture)) {
        const bool may_be_uploaded = pinned_for_ || !replicas_.empty();
        return device->take_memory(
            {size_}, may_be_uploaded ? MemoryPool::Reuse::oldest : MemoryPool::Reuse::newest);
    }
    const hal::Texture texture = as_texture ? *pixels_ : info.texture_for(*pixels_);
    return device->take_memory({texture.row_bytes() * texture.height, texture});
}

/// Records that a vendor's driver is about to get the buffer, if the device has one. Call this
/// before locking, since that driver may fork while the lock is held.
void Buffer::note_use_by(const DevicePtr& device) {
    if (device && !device->info().is_host) {
        has_met_vendor_ = true;
        mutex_.stop_delaying_forks();
    }
}

/// Whether a vendor's driver has held the buffer, and this process was forked since. The buffer may
/// then have been inherited locked.
bool Buffer::is_forbidden() const {
    return has_met_vendor_ && os::are_drivers_forbidden();
}

void Buffer::require_allowed() const {
    if (has_met_vendor_) {
        os::require_drivers_allowed();
    }
}

void Buffer::register_with(const DevicePtr& device) {
    std::erase_if(registered_with_, [](const auto& old) { return old.expired(); });
    if (std::ranges::count(registered_with_, device, &std::weak_ptr<Device>::lock) == 0) {
        device->register_evictable(shared_from_this());
        registered_with_.push_back(device);
    }
}

/// Includes the work on the replica's aliases.
void Buffer::collect_hazards(const Replica& replica, const Allocation::Use& use,
                             Hazards& hazards) const {
    replica.allocation->collect_hazards(use, hazards);
    if (!replica.is_callers_memory) {
        return;
    }
    for (const Replica& alias : replicas_) {
        if (alias.is_callers_memory && &alias != &replica) {
            alias.allocation->collect_hazards({.range = use.range, .writes = use.writes}, hazards);
        }
    }
}

Hazards Buffer::pending_work() {
    const std::scoped_lock lock(mutex_);
    Hazards hazards;
    for (const Replica& replica : replicas_) {
        replica.allocation->collect_hazards({.writes = true}, hazards);
    }
    return hazards;
}

void Buffer::require_valid(const Access& access) {
    if (access.mode == Mode::overwrite || !is_poisoned_) {
        return;
    }
    const std::scoped_lock lock(mutex_);
    if (poisoned_.overlaps(access.range)) {
        std::rethrow_exception(error_);
    }
}

hal::Memory& Buffer::acquire(const DevicePtr& device, const Access& access, Hazards& hazards) {
    note_use_by(device);
    const std::scoped_lock lock(mutex_);
    const bool needs_contents = access.mode != Mode::overwrite;
    if (needs_contents && poisoned_.overlaps(access.range)) {
        std::rethrow_exception(error_);  // A device has closed since `require_valid`.
    }
    Replica& replica = replica_on(device, access.as_texture);
    if (needs_contents && !replica.valid.covers(access.range)) {
        refresh(replica, access.range);
    } else if (!needs_contents && !device) {
        host_is_overwriting_.add(access.range);
    }
    replica.last_used = next_use_stamp();
    collect_hazards(replica, {access.range, needs_contents, access.mode != Mode::read}, hazards);
    return replica.allocation->memory();
}

void Buffer::release(const DevicePtr& device, const Access& access, const QueuedWork& work) {
    const std::scoped_lock lock(mutex_);
    Replica& used = replica_on(device, access.as_texture);
    used.allocation->record(access.mode != Mode::read, work, access.range);
    if (access.mode == Mode::read) {
        return;
    }
    for (Replica& replica : replicas_) {
        if (&replica != &used) {
            replica.valid.remove(access.range);
        }
    }
    used.valid.add(access.range);
    host_is_overwriting_.remove(access.range);
    if (is_poisoned_) {
        poisoned_.remove(access.range);
        is_poisoned_ = !poisoned_.empty();
    }
}

void Buffer::poison(const Range& range, std::exception_ptr error) {
    const std::scoped_lock lock(mutex_);
    host_is_overwriting_.remove(range);
    if (!external_device_) {
        poisoned_.add(range);
        error_ = std::move(error);
        is_poisoned_ = true;
    }
}

void Buffer::clear_error() {
    const std::scoped_lock lock(mutex_);
    poisoned_ = {};
    is_poisoned_ = false;
}

void Buffer::clear() {
    const std::scoped_lock lock(mutex_);
    replicas_.clear();
}

Buffer::FetchCost Buffer::fetch_cost(const DevicePtr& device, const Access& access) {
    const std::scoped_lock lock(mutex_);
    RangeSet missing;
    if (access.mode != Mode::overwrite) {
        missing.add(access.range);
    }
    FetchCost cost;
    const auto fetch_from = [&](const Replica& replica) {
        for (const Range& held : replica.valid.within(access.range)) {
            for (const Range& fetched : missing.within(held)) {
                missing.remove(fetched);
                if (replica.device != device) {
                    cost.bytes += fetched.size();
                    cost.holder = replica.device;
                }
            }
        }
    };
    // The nearest sources come first: the device itself, then the host, then any other.
    for (const DevicePtr& source : {device, DevicePtr()}) {
        if (const auto replica = std::ranges::find(replicas_, source, &Replica::device);
            replica != replicas_.end()) {
            fetch_from(*replica);
        }
    }
    std::ranges::for_each(replicas_, fetch_from);
    return cost;
}

DevicePtr Buffer::last_device() {
    if (is_forbidden()) {
        return nullptr;
    }
    const std::scoped_lock lock(mutex_);
    const auto recency = [](const Replica& replica) {
        return replica.device ? replica.last_used : 0;
    };
    return replicas_.empty() ? nullptr : std::ranges::max_element(replicas_, {}, recency)->device;
}

bool Buffer::involves_other_than(const DevicePtr& device, const Access& access) {
    const std::scoped_lock lock(mutex_);
    const auto is_on_other_device = [&](const Replica& replica) {
        return replica.device && replica.device != device;
    };
    const auto is_valid_here = [&](const Replica& replica) {
        return replica.device == device && replica.valid.covers(access.range);
    };
    return std::ranges::any_of(replicas_, is_on_other_device) &&
           std::ranges::none_of(replicas_, is_valid_here);
}

}  // namespace polyglaze::runtime
