#include "runtime/scheduling/job.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace polyglaze::runtime {
namespace {

bool implies_end_of(const QueuedWork& later, const QueuedWork& earlier) {
    return later.device == earlier.device && later.fence->follows(*earlier.fence);
}

}  // namespace

bool Outcome::is_orphaned() const {
    const auto survives = [](const QueuedWork& queued) { return queued.fence->survives_fork(); };
    return fork_generation != os::fork_generation() &&
           !(known.is_set() && std::ranges::all_of(work, survives));
}

void Outcome::require_not_orphaned() const {
    if (is_orphaned()) {
        base::fail(ErrorCode::unsupported,
                   "this process was forked while that work was with another thread or a GPU's "
                   "driver, so it cannot wait for it");
    }
}

void Outcome::end_with(const QueuedWork& other) {
    for (QueuedWork& kept : work) {
        if (implies_end_of(kept, other)) {
            return;
        }
        if (implies_end_of(other, kept)) {
            kept = other;
            return;
        }
    }
    if (!other.fence->finished()) {
        work.push_back(other);
    }
}

bool Outcome::ends_after(const Outcome& other) const {
    const auto ends_no_later = [&](const QueuedWork& others) {
        return (!work.empty() && implies_end_of(work.back(), others)) || others.fence->finished();
    };
    return known.is_set() && other.known.is_set() && std::ranges::all_of(other.work, ends_no_later);
}

}  // namespace polyglaze::runtime
