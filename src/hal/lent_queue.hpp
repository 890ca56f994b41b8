#pragma once

#include <cstddef>
#include <string>

#include "hal/driver.hpp"

namespace polyglaze::hal {

/// A second interface of a `Device` whose work can be held up by what the application has yet to
/// do, such as signaling a semaphore or submitting a command buffer. Waiting for such work could
/// take forever, so these commands stand in for those that the host would have to wait for. The
/// memory of such a device may be destroyed in use.
class LentQueue {
public:
    virtual ~LentQueue() = default;

    /// Whether the application may hold up work that is queued now.
    virtual bool may_be_held_up() = 0;

    /// As `Device::upload`, but it is done with the host's bytes when it returns.
    virtual FencePtr upload_snapshot(Memory& to, const std::byte* from, const Region& region,
                                     After after) = 0;

    /// Queues a check that all bytes of the region are zero. If one is not, `device_failed` is
    /// raised with `message` by this fence and by those of all later commands, until the device has
    /// raised it once too: from its first command after the check, or else from `finish_checks`.
    virtual FencePtr require_zeros(Memory& memory, const Region& region, const std::string& message,
                                   After after) = 0;

    /// Waits for all checks, and raises a failure that no command has raised.
    virtual void finish_checks() = 0;
};

/// Returns null if the host can safely wait for work that the device is given now.
inline LentQueue* held_up_queue_of(Device& device) {
    auto* const queue = dynamic_cast<LentQueue*>(&device);
    return queue != nullptr && queue->may_be_held_up() ? queue : nullptr;
}

}  // namespace polyglaze::hal
