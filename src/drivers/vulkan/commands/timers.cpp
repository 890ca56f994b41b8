#include "drivers/vulkan/commands/timers.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "base/object_pool.hpp"

namespace polyglaze::vulkan {

Timers::Timers(ContextPtr context, std::uint32_t family)
    : context_(std::move(context)),
      valid_bits_(context_->physical().queue_families.at(family).timestampValidBits) {}

std::optional<Timer> Timers::start(VkCommandBuffer commands) {
    if (valid_bits_ == 0 || !context_->features().host_query_reset) {
        return std::nullopt;
    }
    if (idle_.empty()) {
        const VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                         .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                         .queryCount = 2};
        idle_.push_back(POLYGLAZE_VULKAN_CREATE(context_, QueryPool, info));
    }
    const base::Clock::time_point now = base::Clock::now();
    Timer timer{std::move(idle_.back()),
                base::make_pooled<base::Interval>(base::Interval{now, now})};
    idle_.pop_back();
    const DeviceApi& vk = context_->vk();
    vk.ResetQueryPool(context_->device(), timer.queries.get(), 0, 2);
    vk.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timer.queries.get(), 0);
    return timer;
}

void Timers::stop(VkCommandBuffer commands, const Timer& timer) const {
    context_->vk().CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                     timer.queries.get(), 1);
}

/// The work started after it was queued, and has ended by now. The two clocks stay in step for as
/// long as that holds, and are shifted when it does not.
void Timers::read(Timer timer) {
    using Nanoseconds = std::chrono::duration<double, std::nano>;
    std::array<std::uint64_t, 2> ticks{};
    const VkResult result = context_->vk().GetQueryPoolResults(
        context_->device(), timer.queries.get(), 0, 2, sizeof ticks, ticks.data(),
        sizeof(std::uint64_t), VK_QUERY_RESULT_64_BIT);
    idle_.push_back(std::move(timer.queries));
    if (result != VK_SUCCESS) {
        return;
    }
    const auto time_between = [&](std::uint64_t first, std::uint64_t second) {
        const std::uint64_t count = (second - first) & (~std::uint64_t{0} >> (64 - valid_bits_));
        const Nanoseconds time(static_cast<double>(count) *
                               context_->physical().limits().timestampPeriod);
        return std::chrono::duration_cast<base::Clock::duration>(
            std::min<Nanoseconds>(time, std::chrono::hours(24)));
    };
    const base::Clock::duration duration = time_between(ticks[0], ticks[1]);
    const base::Clock::time_point queued = timer.result->start;
    const base::Clock::time_point expected =
        origin_ticks_ ? origin_ + time_between(*origin_ticks_, ticks[0]) : queued;
    origin_ = std::max(std::min(expected, base::Clock::now() - duration), queued);
    origin_ticks_ = ticks[0];
    *timer.result = {origin_, origin_ + duration};
}

}  // namespace polyglaze::vulkan
