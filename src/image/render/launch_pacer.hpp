#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "image/render/compiled_plan.hpp"

// Keeps each launch short, so that a display GPU's watchdog never fires and a render can be stopped
// soon. A launch's time is expected from its estimated work, at the speed that its kernel has
// shown.

namespace polyglaze::image {

/// The time that a launch of a pass over an area is expected to take.
double expected_seconds(const CompiledPlan& compiled, const Graph& graph,
                        const hal::Description& device, std::size_t pass, const Rect& area);

/// Whether launches on a device can be measured. Those in the application's OpenCL queue cannot,
/// since the work before them may be waiting for the thread that renders.
bool can_be_paced(const hal::Description& device);

/// Launches the passes of one render on one device. Only the rendering thread may use it.
class LaunchPacer {
public:
    struct Options {
        /// If not, the pacer sizes launches, but never holds them back.
        bool may_wait = true;

        /// Called whenever some work has been done. It may raise an error to stop the render. If it
        /// is empty, nobody may want to, and a CPU repeats no work to keep its launches short.
        std::function<void()> check_for_stop = nullptr;
    };

    struct Launch {
        Rect area;
        bool is_timed = false;

        /// Whether it will take long although the render may be stopped. It must then not hold up
        /// the rendering thread, and should be interrupted if its tile is abandoned.
        bool is_long = false;
    };

    using Submit = std::function<runtime::Event(const Launch&)>;

    /// With `only_queues`, the launches join a queue that an object of the application's has, and
    /// are not paced either.
    LaunchPacer(const CompiledPlan& compiled, const Graph& graph, const hal::Description& device,
                bool only_queues);

    /// If not, the render must not wait for one launch before it queues the next.
    bool paces() const { return paces_; }

    /// Forgets any launch of the phase before.
    void begin_phase(Options options);

    /// The part of a tile, from its top left, that is worth computing at once. A tile that would
    /// take long is cut down as far as that repeats hardly any work.
    Size short_tile(const Phase& phase, Rect tile);

    /// Computes an area of a pass in as many launches as that takes. If `is_last`, nothing follows
    /// that a measurement could serve, and the render may return before the work has ended.
    void run(std::size_t pass, const Rect& area, bool is_last, const Submit& submit);

    /// Learns from the latest timed launch, if that has ended.
    void collect_if_ended();

    /// How many launches have been added, and how many tiles cut down, to keep them short.
    std::uint64_t cuts() const { return cuts_; }

private:
    struct TimedLaunch {
        std::size_t pass = 0;
        double work = 0;
        bool is_long = false;
        runtime::Event event;
    };

    bool is_measured(std::size_t pass) const;
    double work_of(std::size_t pass, const Rect& area) const;
    double seconds_of(std::size_t pass, const Rect& area) const;
    double cautious_seconds_of(std::size_t pass, const Rect& area) const;
    double seconds_of_tile(const Phase& phase, const Rect& tile);
    std::optional<std::array<Rect, 2>> halves_of(std::size_t pass, const Rect& area) const;
    void launch(std::size_t pass, const Rect& area, bool is_last, const Submit& submit);
    void collect();
    void wait_for_timed_launch();

    const CompiledPlan& compiled_;
    const Graph& graph_;
    const hal::Description& device_;
    bool paces_;
    Options options_;
    base::SmallVector<double> seconds_per_operation_;  // For each pass, as this render finds it.
    std::optional<TimedLaunch> timed_;
    double untimed_seconds_ = 0;  // Expected of the launches since the latest timed one.
    std::uint64_t cuts_ = 0;
    std::vector<Rect> areas_;
};

}  // namespace polyglaze::image
