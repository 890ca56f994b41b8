#include "runtime/placement/device_group.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <limits>

#include "base/fail.hpp"

namespace polyglaze::runtime {
namespace {

// Guesses, until there are measurements.
constexpr double unmeasured_piece_seconds = 1e-3;
constexpr double slowdown_per_rank = 3;

// To open a device and load its programs; or to build them, if it has never done such work.
constexpr double warm_start_seconds = 0.5;
constexpr double cold_start_seconds = 5;

/// A device this much slower than the fastest takes more from it, in the host's cores and memory,
/// than it adds.
constexpr double negligible_slowdown = 16;

/// Handing a piece to a worker and hearing of its end costs a good part of this.
constexpr double brief_seconds = 200e-6;
constexpr std::size_t shortcuts_per_timing = 256;

std::string message_of(const std::exception_ptr& reason) {
    try {
        std::rethrow_exception(reason);
    } catch (const std::exception& error) {
        return error.what();
    }
}

/// Whether another device might do what raised this.
bool is_refusal(const std::exception_ptr& reason) {
    try {
        std::rethrow_exception(reason);
    } catch (const Error& error) {
        return error.code() != ErrorCode::invalid_argument &&
               error.code() != ErrorCode::invalid_filter;
    } catch (...) {
        return false;
    }
}

}  // namespace

DeviceGroup::WorkTimer::WorkTimer(std::shared_ptr<DeviceGroup> team, std::size_t member,
                                  double units)
    : team_(std::move(team)),
      member_(member),
      units_(units),
      expected_seconds_(team_->expected_seconds(member, units)) {
    team_->device(member_)->load().add(expected_seconds_);
}

// NOLINTNEXTLINE(*-exception-escape): a stored speed is unpacked only if it has the right size.
DeviceGroup::WorkTimer::~WorkTimer() {
    const double seconds = team_->device(member_)->load().remove(expected_seconds_);
    if (succeeded_) {
        team_->speeds_.add_sample(team_->members_[member_].speed_key, seconds, units_);
    }
}

DeviceGroup::DeviceGroup(ThroughputModel& speeds, WorkerPool& workers, const Candidates& candidates,
                         const base::Digest& kind, Prepare prepare)
    : speeds_(speeds), workers_(workers), policy_(candidates.policy), prepare_(std::move(prepare)) {
    bool just_one = false;
    const auto is_dormant = [](const Member& member) {
        return member.standing == Standing::dormant;
    };
    enlist(candidates.devices, kind);
    while (!ready_a_rank(just_one)) {
        if (std::ranges::none_of(members_, is_dormant) && candidates.fallback_devices &&
            !just_one && is_refusal(members_.front().reason)) {
            enlist(candidates.fallback_devices(), kind);
            just_one = true;
        }
        if (std::ranges::none_of(members_, is_dormant)) {
            std::rethrow_exception(members_.front().reason);
        }
    }
    primary_ = std::ranges::find(members_, Standing::ready, &Member::standing) - members_.begin();
    const std::size_t declined =
        std::ranges::count(members_, Standing::declined, &Member::standing);
    is_shared_ = !just_one && declined + 1 < members_.size();
    if (just_one) {
        members_.resize(primary_ + 1);
    }
}

void DeviceGroup::enlist(const std::vector<DevicePtr>& devices, const base::Digest& kind) {
    for (const DevicePtr& device : devices) {
        if (std::ranges::count(members_, device, &Member::device) == 0) {
            members_.push_back({device, ThroughputModel::key_for(device->info(), kind)});
        }
    }
}

/// Readies the best of the dormant members, side by side. Returns whether any accepted.
bool DeviceGroup::ready_a_rank(bool just_one) {
    std::multimap<int, std::size_t> by_rank;
    for (std::size_t member = 0; member < members_.size(); ++member) {
        if (members_[member].standing == Standing::dormant) {
            const bool ranks = policy_ == Policy::balanced && !just_one;
            by_rank.emplace(ranks ? speed_rank(device(member)->info()) : 0, member);
        }
    }
    const auto [first, end] = by_rank.equal_range(by_rank.begin()->first);
    std::vector<std::future<void>> helpers;
    for (auto peer = std::next(first); peer != end && !just_one; ++peer) {
        helpers.push_back(std::async(&DeviceGroup::ready, this, peer->second));
    }
    ready(first->second);
    std::ranges::for_each(helpers, &std::future<void>::wait);
    return std::ranges::count(members_, Standing::ready, &Member::standing) > 0;
}

void DeviceGroup::ready(std::size_t member) noexcept {
    std::exception_ptr reason;
    try {
        const Device::Use use(*device(member), Device::Use::By::task);
        prepare_(device(member));
    } catch (...) {
        reason = std::current_exception();
        note_failure(reason, *device(member));
    }
    const std::scoped_lock lock(mutex_);
    members_[member].standing = reason ? Standing::declined : Standing::ready;
    members_[member].reason = reason;
}

/// A member that has not been measured is compared by its rank with the fastest that has.
std::vector<DeviceGroup::TimeEstimate> DeviceGroup::paces_for(double units) {
    std::vector<TimeEstimate> paces(members_.size());
    double fastest = std::numeric_limits<double>::infinity();
    int its_rank = speed_rank(device(primary_)->info());
    for (std::size_t member = 0; member < members_.size(); ++member) {
        const auto estimate = speeds_.estimate(members_[member].speed_key);
        if (!estimate) {
            continue;
        }
        paces[member] = {.seconds = estimate->seconds_per_unit * units,
                         .is_known = true,
                         .is_confirmed = estimate->is_confirmed};
        if (members_[member].standing == Standing::ready && paces[member].seconds < fastest) {
            fastest = paces[member].seconds;
            its_rank = speed_rank(device(member)->info());
        }
    }
    for (std::size_t member = 0; member < members_.size(); ++member) {
        TimeEstimate& pace = paces[member];
        if (!pace.is_known) {
            const int ranks_below = speed_rank(device(member)->info()) - its_rank;
            pace.seconds = (std::isinf(fastest) ? unmeasured_piece_seconds : fastest) *
                           std::pow(slowdown_per_rank, ranks_below);
        }
        pace.is_negligible = pace.is_known && pace.seconds > negligible_slowdown * fastest;
    }
    return paces;
}

/// A speed from an earlier process may have been a fluke, so only a confirmed one rules out.
std::vector<std::size_t> DeviceGroup::worthwhile(std::span<const TimeEstimate> paces) const {
    std::vector<std::size_t> chosen;
    for (std::size_t member = 0; member < members_.size(); ++member) {
        const bool is_ruled_out = policy_ == Policy::balanced && paces[member].is_negligible &&
                                  paces[member].is_confirmed;
        if (members_[member].standing == Standing::ready && !is_ruled_out) {
            chosen.push_back(member);
        }
    }
    return chosen;
}

void DeviceGroup::wake_those_in_time(std::span<const TimeEstimate> paces, std::vector<Bid> bids,
                                     double pieces) {
    bids.emplace_back();
    for (std::size_t member = 0; member < members_.size(); ++member) {
        const TimeEstimate& pace = paces[member];
        const bool is_promising = pace.is_known && !pace.is_negligible;
        bids.back() = {is_promising ? warm_start_seconds : cold_start_seconds, pace.seconds};
        if (members_[member].standing == Standing::dormant &&
            !(pace.is_negligible && pace.is_confirmed) &&
            is_in_time(bids, bids.size() - 1, pieces)) {
            members_[member].standing = Standing::waking;
            workers_.post(device(member).get(),
                          [team = shared_from_this(), member] { team->ready(member); });
        }
    }
}

std::vector<std::size_t> DeviceGroup::contributors(double units) {
    constexpr double pieces = 64;
    const std::scoped_lock lock(mutex_);
    const std::vector<TimeEstimate> paces = paces_for(units / pieces);
    std::vector<std::size_t> chosen = worthwhile(paces);
    std::vector<Bid> bids;
    bids.reserve(chosen.size());
    for (const std::size_t member : chosen) {
        bids.push_back({device(member)->load().seconds_left(), paces[member].seconds});
    }
    wake_those_in_time(paces, std::move(bids), pieces);
    return chosen;
}

std::optional<std::size_t> DeviceGroup::choose(double units, double backlog, const Locate& locate) {
    const std::scoped_lock lock(mutex_);
    const std::vector<TimeEstimate> paces = paces_for(units);
    const std::vector<std::size_t> bidders = worthwhile(paces);
    if (policy_ == Policy::in_turn) {
        const std::size_t member = bidders[turn_ % bidders.size()];
        if (!locate(member).has_room) {
            return std::nullopt;
        }
        ++turn_;
        return member;
    }
    std::vector<Bid> bids;
    for (const std::size_t member : bidders) {
        const Availability position = locate(member);
        const double start =
            std::max(device(member)->load().seconds_left(), position.held_up_seconds);
        bids.push_back({start + position.fetch_seconds, paces[member].seconds, position.has_room});
    }
    const double pieces =
        policy_ == Policy::greedy ? std::numeric_limits<double>::infinity() : backlog / units;
    wake_those_in_time(paces, bids, pieces);
    const std::optional<std::size_t> best = winner(bids, pieces);
    return best ? std::optional(bidders[*best]) : std::nullopt;
}

double DeviceGroup::expected_seconds(std::size_t member, double units) {
    const std::scoped_lock lock(mutex_);
    return paces_for(units)[member].seconds;
}

std::optional<DeviceGroup::Shortcut> DeviceGroup::shortcut_for(double units,
                                                               const DevicePtr& home) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(members_, [&](const Member& member) {
        return units <= member.brief_units && (!home || home == member.device);
    });
    if (policy_ != Policy::balanced || found == members_.end()) {
        return std::nullopt;
    }
    return Shortcut{static_cast<std::size_t>(found - members_.begin()),
                    ++shortcuts_taken_ % shortcuts_per_timing == 0};
}

void DeviceGroup::note_device_time(const DevicePtr& device, double units, double seconds) {
    const std::scoped_lock lock(mutex_);
    if (seconds > 0) {
        std::ranges::find(members_, device, &Member::device)->brief_units =
            units * brief_seconds / seconds;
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
    if (members_[member].standing == Standing::declined) {
        return "declined: " + message_of(members_[member].reason);
    }
    const TimeEstimate pace = paces_for(1e6)[member];
    std::string remark = "its speed is not known yet";
    if (pace.is_known) {
        remark = fmt::format("{:.3g} {} a second", 1 / pace.seconds, millions_of_units);
    }
    const bool took_part = members_[member].standing == Standing::ready;
    return took_part ? remark : "not started, as the job would end first; " + remark;
}

}  // namespace polyglaze::runtime
