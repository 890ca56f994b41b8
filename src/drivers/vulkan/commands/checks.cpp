#include "drivers/vulkan/commands/checks.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "base/fail.hpp"

namespace polyglaze::vulkan {

void CheckOutcome::note_failure(std::uint64_t batch, const std::string& message) {
    if (!has_failed()) {
        message_ = message;
        failed_batch_ = batch;
    }
}

void CheckOutcome::require_passed(std::uint64_t batch) const {
    if (failed_batch_ <= batch) {
        base::fail(ErrorCode::device_failed, "{}", message_);
    }
}

void Checks::add(Check check) {
    if (!outcome_) {
        outcome_ = std::make_shared<CheckOutcome>();
    }
    pending_.push_back(std::move(check));
}

void Checks::make(std::uint64_t batch) {
    while (!pending_.empty() && pending_.front().batch <= batch) {
        const Check& check = pending_.front();
        const std::span bytes(check.first.address(), check.bytes);
        if (std::ranges::any_of(bytes, [](std::byte one) { return one != std::byte(); })) {
            outcome_->note_failure(check.batch, check.message);
        }
        pending_.pop_front();
    }
}

void Checks::drop_from(std::uint64_t batch) {
    std::erase_if(pending_, [&](const Check& check) { return check.batch >= batch; });
}

void Checks::report_failure() {
    if (outcome_ && outcome_->has_failed()) {
        const auto failed = std::exchange(outcome_, std::make_shared<CheckOutcome>());
        failed->require_passed(std::numeric_limits<std::uint64_t>::max());
    }
}

}  // namespace polyglaze::vulkan
