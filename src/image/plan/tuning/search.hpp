#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "image/plan/schedule.hpp"

// The tuner's search: hill climbing through the neighbors of the best schedule so far. It decides
// what to try and what to believe, and leaves the device and the clock to `Trials`.

namespace polyglaze::image {

/// Runs one graph on one device, under any valid schedule.
class Trials {
public:
    virtual ~Trials() = default;

    /// What is left of the time for the search.
    virtual double seconds_left() = 0;

    /// How many schedules `build` should get at once.
    virtual std::size_t batch_size() const = 0;

    /// Builds the schedules' kernels side by side. It stops waiting for them after `max_seconds`.
    virtual void build(std::span<const Schedule> schedules, double max_seconds) = 0;

    /// The seconds that one run takes. Returns nothing if the device refuses the schedule, or if
    /// the run was given up after `max_seconds`.
    virtual std::optional<double> time(const Schedule& schedule, double max_seconds) = 0;

    /// Whether the result has the same bytes as the default schedule's. Returns nothing as `time`
    /// does.
    virtual std::optional<bool> has_default_bytes(const Schedule& schedule, double max_seconds) = 0;

    /// Called with each new winner, and with nothing if an earlier search's has lost its lead.
    virtual void keep(const std::optional<Schedule>& winner) = 0;
};

struct SearchStart {
    const GraphShape& shape;
    const hal::Description& device;
    Schedule by_default;                     ///< It must have been built, and must run.
    std::optional<Schedule> earlier_winner;  ///< It has to win again.
    std::uint32_t seed = 0;
};

struct SearchResult {
    std::optional<Schedule> winner;

    // Medians of runs that took turns. They are equal if there is no winner.
    double default_seconds = 0;
    double best_seconds = 0;

    std::uint64_t tried = 0;     ///< The schedules that were timed, apart from the default.
    std::uint64_t rejected = 0;  ///< Those that were faster, but gave other bytes.
};

/// Searches until the time is up or no new schedule is left. A schedule wins only if it gives the
/// default's bytes, and beats both the default and the last winner by more than the noise.
SearchResult search_schedules(const SearchStart& start, Trials& trials);

}  // namespace polyglaze::image
