#include "image/plan/tuning/search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "base/archive.hpp"
#include "image/plan/tuning/neighbors.hpp"

namespace polyglaze::image {
namespace {

/// A winner takes at most this share of the time of the schedule that it beats.
constexpr double max_share_of_winner = 0.98;

/// A first estimate of a schedule's time is the least of a few runs, or of more if they are short.
/// The first two runs also allocate memory and measure the kernels' speed.
constexpr int min_estimate_runs = 3;
constexpr int max_estimate_runs = 30;
constexpr double estimate_seconds = 0.005;

/// Two schedules are compared in pairs of runs, as many as fit this time.
constexpr int min_pairs = 7;
constexpr int max_pairs = 101;
constexpr double comparison_seconds = 0.1;

/// A winner must win more than half of the pairs, by so many standard deviations of a fair coin.
/// Chance does that in less than 1% of comparisons.
constexpr double sign_test_deviations = 2.4;

/// A run is given up after this many times the best run's time, and an allowance for warming up.
constexpr double max_slowdown = 4;
constexpr double warm_up_seconds = 0.5;

/// Proposals take one step from the best schedule. After so many draws that give nothing new they
/// take another, up to `max_steps`.
constexpr int draws_per_step = 200;
constexpr int max_steps = 3;

/// A batch's builds may take this share of the time that is left. The rest is for its runs.
constexpr double share_for_builds = 0.75;

constexpr double unlimited_seconds = std::numeric_limits<double>::infinity();

double median_of(std::vector<double> times) {
    const auto middle = times.begin() + std::ssize(times) / 2;
    std::ranges::nth_element(times, middle);
    return *middle;
}

struct Comparison {
    bool challenger_wins = false;
    double challenger_seconds = 0;
    double holder_seconds = 0;
};

class ScheduleSearch {
public:
    ScheduleSearch(const SearchStart& start, Trials& trials)
        : start_(start),
          trials_(trials),
          random_(start.seed),
          seen_{base::pack(start.by_default)} {}

    SearchResult run() {
        result_.default_seconds = result_.best_seconds = estimate_default();
        if (start_.earlier_winner) {
            retry(*start_.earlier_winner);
        }
        // Builds that are cut short are wasted, so a batch starts only if it is likely to end.
        double build_seconds = 0;
        while (share_for_builds * trials_.seconds_left() > build_seconds) {
            const double left_before = trials_.seconds_left();
            const std::vector<Schedule> batch = propose();
            if (batch.empty()) {
                break;
            }
            trials_.build(batch, share_for_builds * left_before);
            build_seconds = left_before - trials_.seconds_left();
            choose_among(batch);
        }
        return result_;
    }

private:
    const Schedule& best() const { return result_.winner ? *result_.winner : start_.by_default; }

    double time_limit() {
        return std::min(max_slowdown * result_.best_seconds + warm_up_seconds,
                        trials_.seconds_left());
    }

    /// The report needs this time, so one run of the default is never given up.
    double estimate_default() {
        result_.best_seconds = trials_.time(start_.by_default, unlimited_seconds).value_or(0);
        return estimate(start_.by_default).value_or(result_.best_seconds);
    }

    std::optional<double> estimate(const Schedule& schedule) {
        double least = unlimited_seconds;
        for (int runs = 1; runs <= max_estimate_runs; ++runs) {
            const std::optional<double> seconds = trials_.time(schedule, time_limit());
            if (!seconds) {
                return std::nullopt;
            }
            least = std::min(least, *seconds);
            if (runs >= min_estimate_runs && runs * least >= estimate_seconds) {
                break;
            }
        }
        return least;
    }

    std::optional<Schedule> neighbor_of(const Schedule& schedule) {
        const GraphShape& shape = start_.shape;
        const hal::Description& device = start_.device;
        // Most steps of fusion lead nowhere, so they get half of the draws.
        if (random_() % 2 == 0) {
            return with_other_fusion(schedule, shape, device, random_);
        }
        return with_other_block(schedule, shape, device, Stride::adjacent, random_);
    }

    std::vector<Schedule> propose() {
        std::vector<Schedule> batch;
        int misses = 0;
        while (batch.size() < trials_.batch_size() && misses < max_steps * draws_per_step) {
            Schedule proposal = best();
            for (int step = 0; step <= misses / draws_per_step; ++step) {
                proposal = neighbor_of(proposal).value_or(proposal);
            }
            if (seen_.insert(base::pack(proposal)).second) {
                batch.push_back(std::move(proposal));
            } else {
                ++misses;
            }
        }
        return batch;
    }

    int pairs() const {
        const double fitting = comparison_seconds / (2 * result_.best_seconds);
        return static_cast<int>(std::clamp<double>(fitting, min_pairs, max_pairs));
    }

    /// The best schedule is timed anew, since a device's speed drifts.
    void choose_among(const std::vector<Schedule>& batch) {
        const double to_beat = estimate(best()).value_or(result_.best_seconds);
        const double seconds_to_confirm = 4 * (pairs() + 1) * to_beat;
        std::multimap<double, const Schedule*> contenders;
        for (const Schedule& schedule : batch) {
            if (!contenders.empty() && trials_.seconds_left() < seconds_to_confirm) {
                break;
            }
            const std::optional<double> seconds = estimate(schedule);
            result_.tried += seconds ? 1 : 0;
            if (seconds && *seconds <= max_share_of_winner * to_beat) {
                contenders.emplace(*seconds, &schedule);
            }
        }
        for (const auto& [seconds, schedule] : contenders) {
            if (challenge(*schedule) == true) {
                return;
            }
        }
    }

    void retry(const Schedule& earlier_winner) {
        seen_.insert(base::pack(earlier_winner));
        trials_.build({&earlier_winner, 1}, trials_.seconds_left());
        if (estimate(earlier_winner)) {
            ++result_.tried;
            if (challenge(earlier_winner) == false) {
                trials_.keep(std::nullopt);
            }
        }
    }

    /// Returns whether the schedule has become the winner, or nothing if there was no verdict.
    std::optional<bool> challenge(const Schedule& schedule) {
        // Among many challengers one wins by chance, but hardly twice.
        std::optional<Comparison> comparison = compare(schedule, best());
        if (comparison && comparison->challenger_wins) {
            comparison = compare(schedule, start_.by_default);
        }
        if (!comparison || !comparison->challenger_wins) {
            return comparison ? std::optional(false) : std::nullopt;
        }
        const std::optional<bool> is_same =
            trials_.has_default_bytes(schedule, trials_.seconds_left());
        result_.rejected += is_same == false ? 1 : 0;
        if (is_same == true) {
            result_.winner = schedule;
            result_.best_seconds = comparison->challenger_seconds;
            result_.default_seconds = comparison->holder_seconds;
            trials_.keep(schedule);
        }
        return is_same;
    }

    /// A sign test. The two take turns at going first, so that a drift favors neither.
    std::optional<Comparison> compare(const Schedule& challenger, const Schedule& holder) {
        const int count = pairs();
        const double max_losses = (count - sign_test_deviations * std::sqrt(count)) / 2;
        const double limit = max_slowdown * result_.default_seconds + warm_up_seconds;
        std::array<std::vector<double>, 2> times;
        int losses = 0;
        for (int pair = -1; pair < count && losses <= max_losses; ++pair) {
            for (const int turn : {pair & 1, (pair + 1) & 1}) {
                const std::optional<double> seconds = trials_.time(
                    turn == 0 ? challenger : holder, std::min(limit, trials_.seconds_left()));
                if (!seconds) {
                    return std::nullopt;
                }
                times.at(turn).push_back(*seconds);
            }
            // The first pair only warms up.
            losses += pair >= 0 && times[0].back() >= times[1].back() ? 1 : 0;
        }
        const double own = median_of(times[0]);
        const double other = median_of(times[1]);
        return Comparison{losses <= max_losses && own <= max_share_of_winner * other, own, other};
    }

    const SearchStart& start_;
    Trials& trials_;
    std::mt19937 random_;
    std::set<std::string> seen_;  // Each schedule that has been proposed, packed.
    SearchResult result_;
};

}  // namespace

SearchResult search_schedules(const SearchStart& start, Trials& trials) {
    return ScheduleSearch(start, trials).run();
}

}  // namespace polyglaze::image
