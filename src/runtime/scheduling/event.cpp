#include "runtime/scheduling/event.hpp"

#include <algorithm>

#include "runtime/scheduling/fault.hpp"
#include "runtime/scheduling/job.hpp"

namespace polyglaze::runtime {

void Event::wait_until_issued() const {
    if (job_ && !job_->outcome.is_orphaned()) {
        job_->outcome.await();
    }
}

void Event::require_issued() const {
    if (job_ && job_->outcome.await().error) {
        std::rethrow_exception(job_->outcome.error);
    }
}

void Event::wait() const {
    if (!job_) {
        return;
    }
    require_issued();
    try {
        for (const QueuedWork& work : job_->outcome.work) {
            work.fence->wait();
        }
    } catch (const Error&) {
        if (const DevicePtr failed = device()) {
            note_failure(std::current_exception(), *failed);
        }
        throw;
    }
}

void Event::wait_until_ended() const {
    if (job_ && !job_->outcome.is_orphaned()) {
        std::ranges::for_each(job_->outcome.await().work, wait_ignoring_errors);
    }
}

bool Event::has_ended() const {
    if (!job_ || job_->outcome.is_orphaned()) {
        return true;
    }
    if (!job_->outcome.known.is_set()) {
        return false;
    }
    bool has_ended = true;
    for (const QueuedWork& work : job_->outcome.work) {
        has_ended &= poll_for_end(work);
    }
    return has_ended;
}

base::Interval Event::timing() const {
    if (!job_) {
        return {};
    }
    require_issued();
    const Outcome& outcome = job_->outcome;
    return outcome.work.empty() ? outcome.host_time : outcome.work.back().fence->timing();
}

DevicePtr Event::device() const {
    return job_ ? job_->outcome.await().device.lock() : nullptr;
}

}  // namespace polyglaze::runtime
