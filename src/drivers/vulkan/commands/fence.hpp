#pragma once

#include <memory>
#include <utility>

#include "drivers/vulkan/commands/queues.hpp"
#include "hal/fence.hpp"

namespace polyglaze::vulkan {

/// The end of a command, as its position in a queue.
class Fence final : public hal::Fence {
public:
    Fence(std::shared_ptr<Queues> queues, const Position& position, base::Clock::time_point queued,
          std::shared_ptr<const base::Interval> timing, std::shared_ptr<const CheckOutcome> checks)
        : queues_(std::move(queues)),
          position_(position),
          queued_(queued),
          timing_(std::move(timing)),
          checks_(std::move(checks)) {}

    const Position& position() const { return position_; }

    /// Raises the failure of a check, if one is known that came before this command.
    void require_checks_passed() const;

    /// Returns at once for a command in a buffer that the application has yet to submit.
    void wait() override;
    void wait_until(base::Clock::time_point deadline) override;
    bool finished() override { return queues_->has_ended(position_); }
    bool can_be_polled() const override { return true; }
    bool follows(const hal::Fence& earlier) const override;
    base::Interval timing() override;

private:
    std::shared_ptr<Queues> queues_;
    Position position_;
    base::Clock::time_point queued_;
    std::shared_ptr<const base::Interval> timing_;  // Null if the command is not timed.
    std::shared_ptr<const CheckOutcome> checks_;    // Null if no check came before.
};

}  // namespace polyglaze::vulkan
