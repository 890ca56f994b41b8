// How the members of a device group become ready: at the start, and later in the background.

#include <algorithm>
#include <condition_variable>
#include <map>
#include <utility>

#include "base/fail.hpp"
#include "runtime/placement/device_group.hpp"

namespace polyglaze::runtime {
namespace {

// Guesses for how long it takes to open a device and load its programs, or to build them if the
// device has never done such work.
constexpr double warm_start_seconds = 0.5;
constexpr double cold_start_seconds = 5;

constexpr std::chrono::milliseconds poll_interval{50};

/// Whether another device might accept the work that raised this.
bool is_specific_to_device(const std::exception_ptr& reason) {
    try {
        std::rethrow_exception(reason);
    } catch (const Error& error) {
        return error.code() != ErrorCode::invalid_argument &&
               error.code() != ErrorCode::invalid_filter;
    } catch (...) {
        return false;
    }
}

/// Like `std::latch`, but a stop request can end the wait.
class StoppableLatch {
public:
    explicit StoppableLatch(std::size_t count) : count_(count) {}

    void count_down() {
        const std::scoped_lock lock(mutex_);
        --count_;
        changed_.notify_all();
    }

    /// Returns whether the count has reached zero.
    bool wait_for(std::chrono::milliseconds time, const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        return changed_.wait_for(lock, stop, time, [this] { return count_ == 0; });
    }

private:
    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::size_t count_;
};

bool prepares_on_this_thread(const DevicePtr& device, const DeviceGroup::WaitOptions& options) {
    const bool can_be_interrupted = options.stop.stop_possible() || options.poll;
    return !can_be_interrupted || needs_callers_thread(device) ||
           (options.is_quick && options.is_quick(device));
}

}  // namespace

/// No other thread changes the members here: each round waits for all that it prepares.
void DeviceGroup::start(const Candidates& candidates, const base::Digest& kind,
                        const WaitOptions& options) {
    bool is_falling_back = false;
    add_members(candidates.devices, kind);
    while (!has_member(State::ready)) {
        if (!has_member(State::unprepared) && candidates.fallback_devices && !is_falling_back &&
            is_specific_to_device(members_.front().reason)) {
            add_members(candidates.fallback_devices(), kind);
            is_falling_back = true;
        }
        if (!has_member(State::unprepared)) {
            std::rethrow_exception(members_.front().reason);
        }
        prepare_together(next_to_prepare(is_falling_back), options);
    }
    primary_ = std::ranges::find(members_, State::ready, &Member::state) - members_.begin();
    const std::size_t declined = std::ranges::count(members_, State::declined, &Member::state);
    is_shared_ = !is_falling_back && declined + 1 < members_.size();
    if (is_falling_back) {
        members_.resize(primary_ + 1);
    }
}

bool DeviceGroup::has_member(State state) const {
    return std::ranges::count(members_, state, &Member::state) > 0;
}

void DeviceGroup::add_members(const std::vector<DevicePtr>& devices, const base::Digest& kind) {
    for (const DevicePtr& candidate : devices) {
        if (std::ranges::count(members_, candidate, &Member::device) == 0) {
            members_.push_back({candidate, ThroughputModel::key_for(candidate->info(), kind)});
        }
    }
}

/// Returns unprepared members: just the first, or under the balanced policy those of the best
/// rank, or else all.
std::vector<std::size_t> DeviceGroup::next_to_prepare(bool just_one) const {
    std::map<int, std::vector<std::size_t>> by_rank;
    for (std::size_t member = 0; member < members_.size(); ++member) {
        if (members_[member].state != State::unprepared) {
            continue;
        }
        if (just_one) {
            return {member};
        }
        const int rank = policy_ == Policy::balanced ? speed_rank(device(member)->info()) : 0;
        by_rank[rank].push_back(member);
    }
    return std::move(by_rank.begin()->second);
}

/// Prepares members side by side and waits for them all. The calling thread takes the first itself,
/// unless it must stay free to notice a stop request.
void DeviceGroup::prepare_together(std::span<const std::size_t> chosen,
                                   const WaitOptions& options) {
    const bool takes_first = prepares_on_this_thread(device(chosen.front()), options);
    const std::span for_workers = chosen.subspan(takes_first ? 1 : 0);
    if (for_workers.empty()) {
        prepare_member(chosen.front());
        return;
    }
    const auto pending = std::make_shared<StoppableLatch>(for_workers.size());
    std::exception_ptr start_error;
    for (const std::size_t member : for_workers) {
        try {
            // Each member is a worker group of its own, so that a build which nobody waits for any
            // longer takes no thread from the device's tasks.
            workers_.post(&members_[member], [group = shared_from_this(), member,
                                              pending]() mutable {
                group->prepare_member(member);
                group.reset();  // Before the waiter goes on, so that it holds the last reference.
                pending->count_down();
            });
        } catch (const Error&) {
            start_error = std::current_exception();
            pending->count_down();
        }
    }
    if (takes_first && !start_error) {
        prepare_member(chosen.front());
    }
    while (!pending->wait_for(poll_interval, options.stop)) {
        if (options.stop.stop_requested()) {
            base::fail(ErrorCode::cancelled, "cancelled while waiting for a device to be prepared");
        }
        if (options.poll) {
            options.poll();
        }
    }
    if (start_error) {
        std::rethrow_exception(start_error);
    }
}

void DeviceGroup::prepare_member(std::size_t member) noexcept {
    std::exception_ptr reason;
    try {
        const Device::Use use(*device(member), Device::Use::By::task);
        prepare_(device(member));
    } catch (...) {
        reason = std::current_exception();
        note_failure(reason, *device(member));
    }
    const std::scoped_lock lock(mutex_);
    members_[member].state = reason ? State::declined : State::ready;
    members_[member].reason = reason;
}

/// Starts to prepare each unprepared member that would still be in time to help with so many
/// `chunks`. `estimates` are those of the members that are at work. The caller holds the mutex.
void DeviceGroup::prepare_those_in_time(std::span<const TimeEstimate> times,
                                        std::vector<FinishEstimate> estimates, double chunks) {
    estimates.emplace_back();
    for (std::size_t member = 0; member < members_.size(); ++member) {
        const TimeEstimate& time = times[member];
        const bool is_promising = time.is_known && !time.is_negligible;
        const bool is_ruled_out = time.is_negligible && time.is_confirmed;
        estimates.back() = {is_promising ? warm_start_seconds : cold_start_seconds, time.seconds};
        if (members_[member].state == State::unprepared && !is_ruled_out &&
            finishes_in_time(estimates, estimates.size() - 1, chunks)) {
            prepare_in_background(member);
        }
    }
}

/// If no thread can be started, that error is the member's reason for declining.
void DeviceGroup::prepare_in_background(std::size_t member) {
    try {
        workers_.post(device(member).get(),
                      [group = shared_from_this(), member] { group->prepare_member(member); });
        members_[member].state = State::preparing;
    } catch (const Error&) {
        members_[member].state = State::declined;
        members_[member].reason = std::current_exception();
    }
}

}  // namespace polyglaze::runtime
