#include "runtime/task.hpp"

namespace polyglaze::runtime {

void Outcome::set(const DevicePtr& where, hal::FencePtr end, std::exception_ptr failure) {
    const std::scoped_lock lock(mutex_);
    device = where;
    fence = std::move(end);
    error = std::move(failure);
    is_set_ = true;
    changed_.notify_all();
}

const Outcome& Outcome::await() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return is_set_; });
    return *this;
}

void Event::wait_until_issued() const {
    if (outcome_) {
        outcome_->await();
    }
}

void Event::require_issued() const {
    if (outcome_ && outcome_->await().error) {
        std::rethrow_exception(outcome_->error);
    }
}

hal::Fence* Event::fence() const {
    require_issued();
    return outcome_ ? outcome_->fence.get() : nullptr;
}

void Event::wait() const {
    if (hal::Fence* end = fence()) {
        end->wait();
    }
}

double Event::device_seconds() const {
    hal::Fence* end = fence();
    return end != nullptr ? end->timing().seconds() : 0;
}

}  // namespace polyglaze::runtime
