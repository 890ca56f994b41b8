// How a buffer gives up a replica: when its device is short of memory, is released, or is lost.

#include <algorithm>

#include "polyglaze/error.hpp"
#include "runtime/memory/buffer.hpp"

namespace polyglaze::runtime {

/// Frees the device's memory, pinned memory included, and poisons the bytes that only it held.
void Buffer::discard(const Device& device, const std::exception_ptr& why) {
    if (is_forbidden()) {
        return;
    }
    const std::scoped_lock lock(mutex_);
    if (owner_awaits_work()) {
        replicas_.front().allocation->drain();  // Nothing will know of that work afterward.
    }
    RangeSet lost;
    for (const Replica& replica : replicas_) {
        for (const Range& range : replica.valid.ranges()) {
            lost.add(range);
        }
    }
    std::erase_if(replicas_, [&](const Replica& replica) {
        return (replica.device ? replica.device : pinned_for_).get() == &device;
    });
    needs_callers_thread_ = needs_callers_thread(pinned_for_) ||
                            std::ranges::any_of(replicas_, needs_callers_thread, &Replica::device);
    for (Replica& replica : replicas_) {
        if (!replica.device || replica.allocation->has_peer_access()) {
            // The replicas that remain must not refer to the closing device's fences.
            for (const Range& failed : replica.allocation->drain()) {
                replica.valid.remove(failed);
            }
        }
        for (const Range& range : replica.valid.ranges()) {
            lost.remove(range);
        }
    }
    if (!lost.empty() && !is_poisoned_.exchange(true)) {
        error_ = why;
    }
    for (const Range& range : lost.ranges()) {
        poisoned_.add(range);
    }
}

/// Locks the buffer if its replicas may be evicted now. The caller holds the lock of the buffer
/// that needs the memory, so this lock is only tried, to rule out a deadlock.
std::unique_lock<os::ForkSafeMutex> Buffer::lock_if_idle(const Device& device) {
    // Work for the host's own device delays forks, so it must not wait for a vendor's driver.
    if (active_jobs_ > 0 || (device.info().is_host && has_met_vendor_)) {
        return {};
    }
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || active_jobs_ > 0 || is_exposed_) {
        return {};
    }
    return lock;
}

std::optional<std::uint64_t> Buffer::idle_since(const Device& device) {
    std::optional<std::uint64_t> since;
    if (const std::unique_lock lock = lock_if_idle(device)) {
        for (const Replica& replica : replicas_) {
            if (replica.device.get() == &device) {
                since = std::max(since.value_or(0), replica.last_used);
            }
        }
    }
    return since;
}

/// Queues the downloads of what the device holds and the host lacks. Returns false on an error.
bool Buffer::bring_to_host_from(const Device& device) {
    try {
        for (const Replica& replica : replicas_) {
            if (replica.device.get() != &device) {
                continue;
            }
            for (const Range& range : host_is_overwriting_.gaps({0, size_})) {
                for (const Range& held : replica.valid.within(range)) {
                    bring_to_host(held);
                }
            }
        }
        return true;
    } catch (const Error&) {
        return false;
    }
}

bool Buffer::evict_to_host(const Device& device) {
    const std::unique_lock lock = lock_if_idle(device);
    const auto is_there = [&](const Replica& replica) { return replica.device.get() == &device; };
    return lock && bring_to_host_from(device) && std::erase_if(replicas_, is_there) > 0;
}

/// Unlike `evict_to_host`, this cannot decline while the host or another device uses the buffer,
/// since the device is about to close.
void Buffer::write_back(const Device& device) {
    if (writes_back_on_release_ && !is_forbidden()) {
        const std::scoped_lock lock(mutex_);
        bring_to_host_from(device);
    }
}

}  // namespace polyglaze::runtime
