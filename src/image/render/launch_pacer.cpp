#include "image/render/launch_pacer.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "image/plan/cost/work.hpp"
#include "image/plan/heuristics.hpp"
#include "image/plan/tiling/tile_areas.hpp"

namespace polyglaze::image {
namespace {

using Halves = std::array<Rect, 2>;

/// Keeps an estimate above 0, which stands for none, where a driver's timer shows no time at all.
constexpr double least_estimate = 1e-30;

// The wait for a long launch sleeps for these times, the first doubling up to the second.
constexpr std::chrono::microseconds first_sleep{20};
constexpr std::chrono::microseconds longest_sleep{2000};

const heuristics::DeviceSpeed& speed_of(const hal::Description& device) {
    if (device.kind == DeviceKind::cpu) {
        return device.is_host ? heuristics::speed_of_host : heuristics::speed_of_cpu_driver;
    }
    return device.limits.unified_memory ? heuristics::speed_of_integrated_gpu
                                        : heuristics::speed_of_card;
}

double assumed_seconds_per_operation(const hal::Description& device) {
    const std::uint64_t threads = device.kind == DeviceKind::cpu ? device.limits.compute_units : 1;
    return speed_of(device).seconds_per_operation /
           static_cast<double>(std::max<std::uint64_t>(threads, 1));
}

/// A kernel that seems faster than this may only have left its loops early, which it may not do for
/// other pixels or parameters.
double least_trusted_seconds_per_operation(const hal::Description& device) {
    return assumed_seconds_per_operation(device) / speed_of(device).trusted_speedup;
}

/// What earlier renders have shown of a kernel.
double known_seconds_per_operation(const CompiledPass& pass, const hal::Description& device) {
    const double measured = *pass.seconds_per_operation;
    return measured > 0 ? std::max(measured, least_trusted_seconds_per_operation(device))
                        : assumed_seconds_per_operation(device);
}

/// Cuts an area across one axis, after the whole number of blocks that is nearest to its middle.
std::optional<Halves> cut_in_two(const Rect& area, const Size& block, bool cuts_rows) {
    const std::int64_t length = cuts_rows ? area.size().height : area.size().width;
    const std::int64_t step = cuts_rows ? block.height : block.width;
    if (length <= step) {
        return std::nullopt;
    }
    const std::int64_t first = divide_up(length, step) / 2 * step;
    Halves halves{area, area};
    if (cuts_rows) {
        halves[0].bottom = halves[1].top = area.top + first;
    } else {
        halves[0].right = halves[1].left = area.left + first;
    }
    return halves;
}

/// The two halves that together take least time, unless that is more than `max_growth` times the
/// whole's `seconds`. Among equals, whole rows stay together.
std::optional<Halves> cheapest_halves(const Rect& area, double seconds, const Granularity& grain,
                                      double max_growth, const auto& seconds_of) {
    std::optional<Halves> best;
    double least = max_growth * seconds;
    for (const bool cuts_rows : {true, false}) {
        const std::optional<Halves> halves = cut_in_two(area, grain.block, cuts_rows);
        if (!halves || area.size().pixels() <= grain.min_pixels) {
            continue;
        }
        if (const double both = seconds_of((*halves)[0]) + seconds_of((*halves)[1]); both < least) {
            best = halves;
            least = both * (1 - heuristics::preference_for_rows);
        }
    }
    return best;
}

}  // namespace

double expected_seconds(const CompiledPlan& compiled, const Graph& graph,
                        const hal::Description& device, std::size_t pass, const Rect& area) {
    return work_of_pass(*compiled.plan, graph, compiled.plan->passes[pass], area) *
           known_seconds_per_operation((*compiled.passes)[pass], device);
}

bool can_be_paced(const hal::Description& device) {
    return !device.shares_queue || device.needs_callers_thread;
}

LaunchPacer::LaunchPacer(const CompiledPlan& compiled, const Graph& graph,
                         const hal::Description& device, bool only_queues)
    : compiled_(compiled),
      graph_(graph),
      device_(device),
      paces_(can_be_paced(device) && !only_queues) {
    for (const CompiledPass& pass : *compiled.passes) {
        seconds_per_operation_.push_back(known_seconds_per_operation(pass, device));
    }
}

void LaunchPacer::begin_phase(Options options) {
    collect_if_ended();
    timed_.reset();
    options_ = std::move(options);
}

double LaunchPacer::seconds_of(std::size_t pass, const Rect& area) const {
    return paces_ ? work_of(pass, area) * seconds_per_operation_[pass] : 0;
}

/// Allows for loops that have ended early so far, as far as the launches stay worth their overhead.
double LaunchPacer::cautious_seconds_of(std::size_t pass, const Rect& area) const {
    const double caution =
        least_trusted_seconds_per_operation(device_) / seconds_per_operation_[pass];
    return seconds_of(pass, area) * std::clamp(caution, 1.0, speed_of(device_).max_caution);
}

double LaunchPacer::work_of(std::size_t pass, const Rect& area) const {
    return work_of_pass(*compiled_.plan, graph_, compiled_.plan->passes[pass], area);
}

bool LaunchPacer::is_measured(std::size_t pass) const {
    return *(*compiled_.passes)[pass].seconds_per_operation > 0;
}

/// A pacer that may wait measures a kernel within its first tile, so only measured ones count.
double LaunchPacer::seconds_of_tile(const Phase& phase, const Rect& tile) {
    const auto counts = [&](const Phase::Step& step) {
        return !options_.may_wait || is_measured(step.pass);
    };
    if (std::ranges::none_of(phase.steps, counts)) {
        return 0;
    }
    needed_areas(*compiled_.plan, graph_, phase, tile, areas_);
    double seconds = 0;
    for (const Phase::Step& step : phase.steps) {
        const ImageId output = compiled_.plan->passes[step.pass].output;
        seconds += counts(step) ? seconds_of(step.pass, areas_[output]) : 0;
    }
    return seconds;
}

Size LaunchPacer::short_tile(const Phase& phase, Rect tile) {
    const auto seconds_of_part = [&](const Rect& part) { return seconds_of_tile(phase, part); };
    const Rect planned = tile;
    double seconds = seconds_of_part(tile);
    while (seconds > heuristics::short_launch_seconds) {
        const Pass& last = compiled_.plan->passes[phase.steps.back().pass];
        const std::optional<Halves> halves =
            cheapest_halves(tile, seconds, granularity_of(graph_, last, device_),
                            heuristics::growth_to_be_short, seconds_of_part);
        if (!halves) {
            break;
        }
        tile = halves->front();
        seconds = seconds_of_part(tile);
    }
    cuts_ += tile != planned ? 1 : 0;
    return tile.size();
}

/// Returns nothing for an area that is to be launched whole.
std::optional<Halves> LaunchPacer::halves_of(std::size_t pass, const Rect& area) const {
    const double seconds = seconds_of(pass, area);
    if (cautious_seconds_of(pass, area) <= heuristics::short_launch_seconds) {
        return std::nullopt;
    }
    const bool must_be_short = device_.kind != DeviceKind::cpu || options_.check_for_stop;
    const double max_growth = must_be_short && seconds > heuristics::long_launch_seconds
                                  ? heuristics::growth_to_avoid_long
                                  : heuristics::growth_to_be_short;
    return cheapest_halves(area, seconds,
                           granularity_of(graph_, compiled_.plan->passes[pass], device_),
                           max_growth, [&](const Rect& part) { return seconds_of(pass, part); });
}

/// The area is halved again and again, and the parts are taken in order. So each launch is at most
/// as large as all before it together, and a wrong estimate is corrected early.
void LaunchPacer::run(std::size_t pass, const Rect& area, bool is_last, const Submit& submit) {
    base::SmallVector<Rect, 32> left{area};
    while (!left.empty()) {
        const Rect next = left.back();
        if (timed_ && options_.may_wait &&
            untimed_seconds_ + cautious_seconds_of(pass, next) >=
                heuristics::seconds_between_timings) {
            wait_for_timed_launch();
        }
        left.pop_back();
        if (const std::optional<Halves> halves = halves_of(pass, next)) {
            left.insert(left.end(), halves->rbegin(), halves->rend());
            ++cuts_;
        } else {
            launch(pass, next, is_last && left.empty(), submit);
        }
    }
}

void LaunchPacer::launch(std::size_t pass, const Rect& area, bool is_last, const Submit& submit) {
    const bool is_long =
        options_.check_for_stop && seconds_of(pass, area) > heuristics::long_launch_seconds;
    const bool must_be_awaited = is_long || !is_measured(pass);
    untimed_seconds_ += cautious_seconds_of(pass, area);
    const bool is_timed = !timed_ && untimed_seconds_ >= heuristics::seconds_between_timings &&
                          (must_be_awaited || !is_last);
    runtime::Event event = submit({area, is_timed, is_long});
    if (!is_timed) {
        return;
    }
    timed_ = {pass, work_of(pass, area), is_long, std::move(event)};
    untimed_seconds_ = 0;
    if (options_.may_wait && must_be_awaited) {
        wait_for_timed_launch();
    }
}

/// Waits for the timed launch, and raises its error. A kernel's time can depend on the pixels, so
/// the estimate rises at once, but falls only in steps.
void LaunchPacer::collect() {
    const TimedLaunch timed = std::exchange(timed_, std::nullopt).value();
    timed.event.wait();
    double& estimate = seconds_per_operation_[timed.pass];
    const double before =
        is_measured(timed.pass) ? estimate : least_trusted_seconds_per_operation(device_);
    estimate = std::max({timed.event.device_seconds() / timed.work,
                         before / heuristics::max_fall_of_estimate, least_estimate});
    *(*compiled_.passes)[timed.pass].seconds_per_operation = estimate;
}

void LaunchPacer::wait_for_timed_launch() {
    for (auto sleep = first_sleep; timed_->is_long && !timed_->event.has_ended();
         sleep = std::min(2 * sleep, longest_sleep)) {
        options_.check_for_stop();
        std::this_thread::sleep_for(sleep);
    }
    collect();
    if (options_.check_for_stop) {
        options_.check_for_stop();
    }
}

void LaunchPacer::collect_if_ended() {
    if (!timed_ || !timed_->event.has_ended()) {
        return;
    }
    try {
        collect();
    } catch (const Error&) {
        // The tile that the launch belongs to has the same error.
    }
}

}  // namespace polyglaze::image
