#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "base/object_pool.hpp"
#include "base/trace.hpp"

// Fences, which order a device's work and tell the host when it has ended.

namespace polyglaze::hal {

/// The end of one command, or of one replay of a command list.
class Fence {
public:
    virtual ~Fence() = default;

    /// Blocks until the work has ended. Raises an error if it failed.
    virtual void wait() = 0;

    /// Blocks until the work has ended, but not past `deadline`. Never raises.
    virtual void wait_until(base::Clock::time_point deadline);

    /// Whether the work is known to have ended. Never raises, and costs little.
    virtual bool finished() = 0;

    /// Whether `finished` becomes true in time even if nobody calls `wait`.
    virtual bool can_be_polled() const { return false; }

    /// Whether `earlier`, a fence of the same device, is sure to end before this one.
    virtual bool follows(const Fence& /*earlier*/) const { return false; }

    /// Whether a forked child may use it, which it may not if it is a vendor's.
    virtual bool survives_fork() const { return false; }

    /// Waits, then tells when the device did the work, on the host's clock.
    virtual base::Interval timing() = 0;

protected:
    /// Makes `finished` become true once the work has ended, for `wait_until` to poll it. Raises an
    /// error if the work's queue no longer runs commands.
    virtual void start_polling() {}
};

using FencePtr = std::shared_ptr<Fence>;

/// Fences of the same device that must end before a command starts.
using After = std::span<const FencePtr>;

/// Makes a fence in recycled memory, so that queueing work allocates nothing once the pool is warm.
template <class DriverFence, class... Args>
std::shared_ptr<DriverFence> make_fence(Args&&... args) {
    return base::make_pooled<DriverFence>(std::forward<Args>(args)...);
}

/// A fence that is exchanged with the application or with another API.
struct ExternalFence {
    enum class Kind {
        api_object,       ///< The event or sync object of the device's own API.
        file_descriptor,  ///< A sync file.
    };

    Kind kind = Kind::api_object;
    std::uintptr_t handle = 0;

    /// In an exported fence: keeps the handle valid. The last copy releases the handle.
    std::shared_ptr<const void> owner;
};

}  // namespace polyglaze::hal
