// How a device group chooses among its members. preparation.cpp makes them ready.

#include "runtime/placement/device_group.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/fail.hpp"

namespace polyglaze::runtime {
namespace {

// Guesses, until there are measurements.
constexpr double unmeasured_chunk_seconds = 1e-3;
constexpr double slowdown_per_rank = 3;

/// A device that is this much slower than the fastest costs the fastest more, in the host's cores
/// and memory, than it adds.
constexpr double negligible_slowdown = 16;

/// Work that takes less than this goes by the fast path. Handing a chunk to a worker and hearing of
/// its end costs a good part of it.
constexpr double fast_path_seconds = 200e-6;
constexpr std::size_t fast_paths_per_timing = 256;

std::string message_of(const std::exception_ptr& reason) {
    try {
        std::rethrow_exception(reason);
    } catch (const std::exception& error) {
        return error.what();
    }
}

}  // namespace

DeviceGroup::WorkTimer::WorkTimer(std::shared_ptr<DeviceGroup> group, std::size_t member,
                                  double units)
    : group_(std::move(group)),
      member_(member),
      units_(units),
      expected_seconds_(group_->expected_seconds(member, units)) {
    group_->device(member_)->load().add(expected_seconds_);
}

// NOLINTNEXTLINE(*-exception-escape): a stored estimate is unpacked only if it has the right size.
DeviceGroup::WorkTimer::~WorkTimer() {
    const double seconds = group_->device(member_)->load().remove(expected_seconds_);
    if (succeeded_) {
        group_->throughput_.add_sample(group_->members_[member_].throughput_key, seconds, units_);
    }
}

DeviceGroup::DeviceGroup(ThroughputModel& throughput, WorkerPool& workers, Policy policy,
                         Prepare prepare)
    : throughput_(throughput), workers_(workers), policy_(policy), prepare_(std::move(prepare)) {}

/// Estimates each member's time for so many units. For a member that has not been measured, the
/// time of the fastest measured one is scaled by the difference in their ranks.
std::vector<DeviceGroup::TimeEstimate> DeviceGroup::estimate_times(double units) {
    std::vector<TimeEstimate> times(members_.size());
    double fastest = std::numeric_limits<double>::infinity();
    int rank_of_fastest = speed_rank(device(primary_)->info());
    for (std::size_t member = 0; member < members_.size(); ++member) {
        const auto estimate = throughput_.estimate(members_[member].throughput_key);
        if (!estimate) {
            continue;
        }
        times[member] = {.seconds = estimate->seconds_per_unit * units,
                         .is_known = true,
                         .is_confirmed = estimate->is_confirmed};
        if (members_[member].state == State::ready && times[member].seconds < fastest) {
            fastest = times[member].seconds;
            rank_of_fastest = speed_rank(device(member)->info());
        }
    }
    for (std::size_t member = 0; member < members_.size(); ++member) {
        TimeEstimate& time = times[member];
        if (!time.is_known) {
            const int ranks_below = speed_rank(device(member)->info()) - rank_of_fastest;
            time.seconds = (std::isinf(fastest) ? unmeasured_chunk_seconds : fastest) *
                           std::pow(slowdown_per_rank, ranks_below);
        }
        time.is_negligible = time.is_known && time.seconds > negligible_slowdown * fastest;
    }
    return times;
}

/// Returns the ready members that are not too slow to help. A measurement from an earlier process
/// may have been a fluke, so only a confirmed one rules a member out.
std::vector<std::size_t> DeviceGroup::worthwhile(std::span<const TimeEstimate> times) const {
    std::vector<std::size_t> chosen;
    for (std::size_t member = 0; member < members_.size(); ++member) {
        const bool is_ruled_out = policy_ == Policy::balanced && times[member].is_negligible &&
                                  times[member].is_confirmed;
        if (members_[member].state == State::ready && !is_ruled_out) {
            chosen.push_back(member);
        }
    }
    return chosen;
}

std::vector<std::size_t> DeviceGroup::contributors(double units) {
    constexpr double chunks = 64;
    const std::scoped_lock lock(mutex_);
    const std::vector<TimeEstimate> times = estimate_times(units / chunks);
    std::vector<std::size_t> chosen = worthwhile(times);
    std::vector<FinishEstimate> estimates;
    estimates.reserve(chosen.size());
    for (const std::size_t member : chosen) {
        estimates.push_back({device(member)->load().seconds_left(), times[member].seconds});
    }
    prepare_those_in_time(times, std::move(estimates), chunks);
    return chosen;
}

std::optional<std::size_t> DeviceGroup::choose(double units, double backlog,
                                               const AvailabilityOf& availability_of) {
    const std::scoped_lock lock(mutex_);
    const std::vector<TimeEstimate> times = estimate_times(units);
    const std::vector<std::size_t> eligible = worthwhile(times);
    if (policy_ == Policy::in_turn) {
        const std::size_t member = eligible[turn_ % eligible.size()];
        if (!availability_of(member).can_take_more) {
            return std::nullopt;
        }
        ++turn_;
        return member;
    }
    std::vector<FinishEstimate> estimates;
    for (const std::size_t member : eligible) {
        const auto [can_take_more, fetch_seconds, blocked_seconds] = availability_of(member);
        const double free_in = std::max(device(member)->load().seconds_left(), blocked_seconds);
        estimates.push_back({free_in + fetch_seconds, times[member].seconds, can_take_more});
    }
    const double chunks =
        policy_ == Policy::greedy ? std::numeric_limits<double>::infinity() : backlog / units;
    prepare_those_in_time(times, estimates, chunks);
    const std::optional<std::size_t> best = earliest_finisher(estimates, chunks);
    return best ? std::optional(eligible[*best]) : std::nullopt;
}

double DeviceGroup::expected_seconds(std::size_t member, double units) {
    const std::scoped_lock lock(mutex_);
    return estimate_times(units)[member].seconds;
}

std::optional<DeviceGroup::FastPath> DeviceGroup::fast_path_for(double units,
                                                                const DevicePtr& holder) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(members_, [&](const Member& member) {
        return units <= member.fast_path_units && (!holder || holder == member.device);
    });
    if (policy_ != Policy::balanced || found == members_.end()) {
        return std::nullopt;
    }
    return FastPath{static_cast<std::size_t>(found - members_.begin()),
                    ++fast_paths_taken_ % fast_paths_per_timing == 0};
}

void DeviceGroup::note_device_time(const DevicePtr& device, double units, double seconds) {
    const std::scoped_lock lock(mutex_);
    if (seconds > 0) {
        std::ranges::find(members_, device, &Member::device)->fast_path_units =
            units * fast_path_seconds / seconds;
    }
}

std::vector<Fault> DeviceGroup::faults() {
    const std::scoped_lock lock(mutex_);
    std::vector<Fault> found;
    for (const Member& member : members_) {
        if (const auto fault =
                member.reason ? as_device_fault(member.reason, *member.device) : std::nullopt) {
            found.push_back(*fault);
        }
    }
    return found;
}

std::string DeviceGroup::describe_member(std::size_t member, std::string_view millions_of_units) {
    const std::scoped_lock lock(mutex_);
    if (members_[member].state == State::declined) {
        return "declined: " + message_of(members_[member].reason);
    }
    const TimeEstimate time = estimate_times(1e6)[member];
    std::string speed = "its speed is not known yet";
    if (time.is_known) {
        speed = fmt::format("{:.3g} {} a second", 1 / time.seconds, millions_of_units);
    }
    const bool took_part = members_[member].state == State::ready;
    return took_part ? speed : "not started, as the job would end first; " + speed;
}

}  // namespace polyglaze::runtime
