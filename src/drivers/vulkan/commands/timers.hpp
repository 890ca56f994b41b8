#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/trace.hpp"
#include "drivers/vulkan/context.hpp"

// Timestamps around the commands that are timed.

namespace polyglaze::vulkan {

struct Timer {
    Owned<VkQueryPool> queries;  ///< One for the start, and one for the end.

    /// Shared with the command's fence. Until the timer is read, it holds the time of queueing.
    std::shared_ptr<base::Interval> result;
};

/// The timers of one queue. The caller provides the locking.
class Timers {
public:
    Timers(ContextPtr context, std::uint32_t family);

    /// Records the first timestamp. Returns nothing if the queue has no timestamps.
    std::optional<Timer> start(VkCommandBuffer commands);

    void stop(VkCommandBuffer commands, const Timer& timer) const;

    /// Fills in the result of a timer whose commands have ended.
    void read(Timer timer);

private:
    ContextPtr context_;
    std::uint32_t valid_bits_;
    std::vector<Owned<VkQueryPool>> idle_;
    base::Clock::time_point origin_;  // When the device's clock showed `origin_ticks_`.
    std::optional<std::uint64_t> origin_ticks_;
};

}  // namespace polyglaze::vulkan
