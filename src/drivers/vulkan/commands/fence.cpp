#include "drivers/vulkan/commands/fence.hpp"

#include "polyglaze/error.hpp"

namespace polyglaze::vulkan {

void Fence::wait() {
    queues_->wait_for(position_, base::Clock::time_point::max());
    require_checks_passed();
}

void Fence::require_checks_passed() const {
    if (checks_) {
        checks_->require_passed(position_.batch);
    }
}

void Fence::wait_until(base::Clock::time_point deadline) {
    try {
        queues_->wait_for(position_, deadline);
    } catch (const Error&) {
        // Work that has failed has ended too.
    }
}

bool Fence::follows(const hal::Fence& earlier) const {
    const Position& other = static_cast<const Fence&>(earlier).position_;
    return other.queue == position_.queue && other.command <= position_.command;
}

base::Interval Fence::timing() {
    wait();
    return timing_ ? *timing_ : base::Interval{queued_, queued_};
}

}  // namespace polyglaze::vulkan
