// Coherence: the transfers that bring a buffer's stale replicas up to date.

#include <algorithm>
#include <utility>

#include "runtime/memory/buffer.hpp"
#include "runtime/memory/staging.hpp"
#include "runtime/scheduling/fault.hpp"

namespace polyglaze::runtime {
namespace {

hal::Region region_of(const Allocation& allocation, const Range& range) {
    const std::optional<hal::Texture>& texture = allocation.shape().texture;
    if (!texture) {
        return {.offset = range.begin, .row_bytes = range.size()};
    }
    const std::uint64_t row = texture->row_bytes();
    return {.row_bytes = row, .rows = texture->height, .device_pitch = row, .host_pitch = row};
}

}  // namespace

/// Queues the transfers that make `range` valid in a replica. Bytes that were never written are
/// valid nowhere, and are skipped.
void Buffer::refresh(Replica& stale, const Range& range) {
    refresh_from_peers(stale, range);
    for (const Range& missing : stale.valid.gaps(range)) {
        bring_to_host(missing);
        const auto host = std::ranges::find(replicas_, nullptr, &Replica::device);
        if (!stale.device || host == replicas_.end()) {
            continue;
        }
        for (const Range& held : host->valid.within(missing)) {
            transfer(*host, stale, held);
        }
    }
}

/// Fetches straight from other devices what the host does not have, if the drivers can do that.
void Buffer::refresh_from_peers(Replica& stale, const Range& range) {
    const auto host = std::ranges::find(replicas_, nullptr, &Replica::device);
    for (Replica& peer : replicas_) {
        if (!can_copy_directly(peer, stale)) {
            continue;
        }
        for (const Range& held : peer.valid.within(range)) {
            for (const Range& missing : stale.valid.gaps(held)) {
                if (host == replicas_.end() || !host->valid.covers(missing)) {
                    copy_directly(peer, stale, missing);
                }
            }
        }
    }
}

void Buffer::bring_to_host(const Range& range) {
    for (Replica& replica : replicas_) {
        if (!replica.device) {
            continue;
        }
        for (const Range& held : replica.valid.within(range)) {
            Replica& host = replica_on(nullptr);
            for (const Range& missing : host.valid.gaps(held)) {
                transfer(replica, host, missing);
            }
        }
    }
}

/// Queues an upload or a download. One of the two replicas is the host's.
void Buffer::transfer(Replica& from, Replica& to, const Range& range) const {
    const bool is_upload = to.device != nullptr;
    Device& device = is_upload ? *to.device : *from.device;
    Hazards hazards;
    from.allocation->collect_hazards({.range = range, .needs_contents = true}, hazards);
    if (is_upload && device.info().uploads_read_early) {
        resolve_hazards(std::exchange(hazards, {}), nullptr);
    }
    collect_hazards(to, {.range = range, .writes = true}, hazards);
    const Fences after = resolve_hazards(std::move(hazards), &device);

    Allocation& on_host = is_upload ? *from.allocation : *to.allocation;
    Allocation& on_device = is_upload ? *to.allocation : *from.allocation;
    const Transfer request{is_upload ? Direction::upload : Direction::download, on_device.memory(),
                           region_of(on_device, range), after};
    const auto queue = [&] { return queue_transfer(device, request, on_host, range); };
    on_device.record(is_upload, is_upload ? queue() : attribute_errors_to(device, queue), range);
    to.valid.add(range);
}

/// Drivers copy between devices only from one linear buffer of a device's own to another.
bool Buffer::can_copy_directly(const Replica& from, const Replica& to) {
    const auto is_device_buffer = [](const Replica& replica) {
        return replica.device && !replica.is_callers_memory && !replica.allocation->shape().texture;
    };
    return is_device_buffer(from) && is_device_buffer(to) && from.device != to.device &&
           to.device->driver().can_copy_from(from.device->driver());
}

/// Queues a copy between two devices. The host waits for neither of them.
void Buffer::copy_directly(Replica& from, Replica& to, const Range& range) {
    Hazards on_source;
    from.allocation->collect_hazards({.range = range, .needs_contents = true}, on_source);
    Hazards on_destination;
    to.allocation->collect_hazards({.range = range, .writes = true}, on_destination);
    Fences after = resolve_hazards(std::move(on_source), from.device.get());
    std::ranges::copy(resolve_hazards(std::move(on_destination), to.device.get()),
                      std::back_inserter(after));

    const hal::RowCopy bytes{.to = {range.begin}, .from = {range.begin}, .row_bytes = range.size()};
    hal::FencePtr fence = to.device->driver().copy_from_peer(
        to.allocation->memory(), from.device->driver(), from.allocation->memory(), bytes, after);
    const QueuedWork work = to.device->queued(std::move(fence), "uploads", "peer copy");
    to.allocation->record(true, work, range);
    from.allocation->record(false, work, range);
    from.allocation->note_peer_access();
    to.valid.add(range);
}

}  // namespace polyglaze::runtime
