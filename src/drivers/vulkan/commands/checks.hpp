#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <limits>
#include <memory>
#include <string>

#include "drivers/vulkan/memory/staging.hpp"

// The host's side of `hal::LentQueue::require_zeros`.

namespace polyglaze::vulkan {

/// Whether a check has failed. All commands between two reports of a failure share one of these.
class CheckOutcome {
public:
    /// Only the first failure counts.
    void note_failure(std::uint64_t batch, const std::string& message);

    bool has_failed() const { return failed_batch_ != no_batch; }

    /// Raises the failure, if it came in or before that batch. Safe from any thread.
    void require_passed(std::uint64_t batch) const;

private:
    static constexpr std::uint64_t no_batch = std::numeric_limits<std::uint64_t>::max();

    std::string message_;
    std::atomic<std::uint64_t> failed_batch_ = no_batch;  // It is set after the message.
};

/// The checks of one queue whose batches have yet to end.
class Checks {
public:
    /// Bytes that a batch copies to staging memory, and that must all be zero.
    struct Check {
        std::uint64_t batch = 0;
        Staging::Slice first;
        std::uint64_t bytes = 0;
        std::string message;
    };

    void add(Check check);

    /// The batch of the latest check that has yet to be made, or 0.
    std::uint64_t last_batch() const { return pending_.empty() ? 0 : pending_.back().batch; }

    /// Makes the checks of a batch that has ended.
    void make(std::uint64_t batch);

    /// Forgets the checks of this batch and later ones, which will never run.
    void drop_from(std::uint64_t batch);

    /// Raises a failure that this function has not raised before. Later commands start afresh.
    void report_failure();

    /// For the fence of a new command. It is null until the first check.
    std::shared_ptr<const CheckOutcome> outcome() const { return outcome_; }

private:
    std::deque<Check> pending_;
    std::shared_ptr<CheckOutcome> outcome_;
};

}  // namespace polyglaze::vulkan
