#include "image/pipeline/tune.hpp"

#include <cmath>
#include <random>

#include "base/fail.hpp"
#include "image/graph/storing.hpp"
#include "image/pipeline/device_trials.hpp"
#include "image/plan/cost/cost_model.hpp"
#include "image/plan/tuning/neighbors.hpp"
#include "image/plan/tuning/tuned_schedule.hpp"
#include "image/render/placement.hpp"
#include "image/render/replay/replay_cache.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::image {
namespace {

/// No other device may take over, and nothing may keep a run from being a replay.
RenderSettings settings_for_trials(const RenderSettings& given, const runtime::DevicePtr& device) {
    return {.request = {.max_tile_edge = given.request.max_tile_edge,
                        .memory_limit = given.request.memory_limit,
                        .intermediates = given.request.intermediates},
            .named_devices = {device},
            .named_candidates = {.devices = {device}},
            .stop = given.stop,
            .poll = given.poll,
            .progress = given.progress};
}

}  // namespace

Tuning tune(const ImageValue& image, const PixelFormat& format, double seconds,
            const RenderSettings& settings) {
    const auto start = DeviceTrials::Clock::now();
    if (!std::isfinite(seconds) || seconds <= 0) {
        base::fail(ErrorCode::invalid_argument, "tuning takes a positive number of seconds, not {}",
                   seconds);
    }
    if (!settings.request.fuse) {
        base::fail(ErrorCode::invalid_argument, "a render without fusion has nothing to tune");
    }
    const auto exit_blocker = runtime::block_exit();
    const PixelFormat stored = stored_format(image, format);
    const NodePtr root = encoded_for(image, stored);
    Tuning tuning{.device = choose_devices(*root, nullptr, settings).candidates.devices.front()};
    const runtime::Device::Use use(*tuning.device);
    const hal::Description& device = tuning.device->info();

    const Graph graph = make_graph(*root);
    const GraphShape shape = with_sliding_windows(GraphShape::of(graph), device);
    const SampleType intermediates = settings.request.intermediates;
    const TunedSchedule entry(runtime::cache(), *tuning.device, shape, stored, intermediates);
    // Another seed each time lets a second search try what the first has not.
    const SearchStart search{shape, device, default_schedule(shape, device, intermediates),
                             entry.find(), std::random_device()()};
    const auto keep = [&](const std::optional<Schedule>& winner) {
        tuning.is_saved = entry.keep(winner) && winner;
        forget_replays();  // They follow the schedule that was current.
    };
    DeviceTrials trials(root, stored, search.by_default,
                        {settings_for_trials(settings, tuning.device), start, seconds, keep});
    tuning.search = search_schedules(search, trials);
    if (tuning.search.winner) {
        tuning.changes = describe_changes(search.by_default, *tuning.search.winner, graph, shape);
    }
    if (settings.progress) {
        settings.progress(1);
    }
    return tuning;
}

}  // namespace polyglaze::image
