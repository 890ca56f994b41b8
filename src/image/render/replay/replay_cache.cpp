#include "image/render/replay/replay_cache.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "base/lazy.hpp"
#include "image/plan/heuristics.hpp"
#include "image/plan/tiling/memory_budget.hpp"
#include "image/render/replay/graph_pattern.hpp"
#include "os/fork_guard.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::image {
namespace {

constexpr std::size_t max_kept_replays = 16;

// A replay keeps its graph, and a copy of the constant images in that, such as tables of colors.
constexpr std::size_t max_nodes_in_kept_replay = 1024;
constexpr std::uint64_t max_constant_bytes_in_kept_replay = 8 << 20;

/// All that a replay depends on, apart from its graph and its device.
struct RenderKind {
    static RenderKind of(const Destination& destination, const RenderSettings& settings) {
        const RenderRequest::Options& options = settings.request;
        RenderKind kind{.packing = {destination.format},
                        .is_on_host = destination.host.has_value(),
                        .is_external = destination.surface != nullptr,
                        .max_tile_edge = options.max_tile_edge,
                        .fuse = options.fuse,
                        .intermediates = options.intermediates,
                        .is_stoppable = can_be_stopped(settings),
                        .cache_revision = runtime::cache().revision()};
        if (destination.surface != nullptr) {
            kind.packing = destination.surface->packing;
        } else if (destination.host) {
            kind.packing = packing_for(*destination.host);
        } else if (destination.histogram) {
            kind.packing = destination.histogram->packing();
        }
        return kind;
    }

    bool operator==(const RenderKind& other) const = default;

    Packing packing;
    bool is_on_host = false;
    bool is_external = false;
    std::int64_t max_tile_edge = 0;
    bool fuse = true;
    SampleType intermediates = SampleType::f32;
    bool is_stoppable = false;
    std::uint64_t cache_revision = 0;  ///< Tuning advances it.
};

/// A replay with what it was made for. It leaves the cache when its device closes.
struct KeptReplay final : runtime::Evictable {
    KeptReplay(RenderKind made_for, const Node& root, std::unique_ptr<Replay> made)
        : kind(std::move(made_for)),
          pattern(root),
          replay(std::move(made)),
          device_capacity(replay->device()->device_memory().capacity()) {}

    void discard(const runtime::Device& device, const std::exception_ptr& why) override;

    RenderKind kind;
    GraphPattern pattern;
    std::unique_ptr<Replay> replay;
    std::uint64_t device_capacity;
};

using KeptReplayPtr = std::shared_ptr<KeptReplay>;

/// The replays that no render is using. Dropping one may call a driver, so none is dropped under
/// the lock.
class IdleReplays {
public:
    /// Takes out the latest that `is_wanted` accepts. Returns null if there is none.
    template <class Predicate>
    KeptReplayPtr take(const Predicate& is_wanted) {
        const std::scoped_lock lock(mutex_);
        for (auto kept = replays_.end(); kept != replays_.begin();) {
            if (is_wanted(**--kept)) {
                KeptReplayPtr taken = std::move(*kept);
                replays_.erase(kept);
                return taken;
            }
        }
        return nullptr;
    }

    void add(KeptReplayPtr kept) {
        KeptReplayPtr oldest;
        const std::scoped_lock lock(mutex_);
        if (replays_.size() == max_kept_replays) {
            oldest = std::move(replays_.front());
            replays_.erase(replays_.begin());
        }
        replays_.push_back(std::move(kept));
    }

private:
    std::mutex mutex_;
    std::vector<KeptReplayPtr> replays_;  // The latest comes last.
    os::ForkGuard fork_guard_{&mutex_, [this] { os::abandon(replays_); }};
};

IdleReplays& idle_replays() {
    static base::Lazy<IdleReplays> replays;
    return replays.get();
}

void KeptReplay::discard(const runtime::Device& /*device*/, const std::exception_ptr& /*why*/) {
    idle_replays().take([this](const KeptReplay& kept) { return &kept == this; });
}

/// Progress and reports count tiles, and it is the tile loop that heeds a memory limit or a stop.
bool may_be_replayed(const Node& root, const Destination& destination,
                     const RenderSettings& settings) {
    const bool is_whole = !destination.host || destination.place == Rect::of(root.size);
    return is_whole && destination.sink == nullptr && is_device_type(destination.format.type) &&
           !settings.progress && !settings.report && !settings.request.schedule &&
           settings.request.memory_limit == 0 && !settings.stop.stop_requested();
}

/// A replay that has pixels to upload waits for its kernels too. A render whose result stays on a
/// card does not, so only the overlap of strips makes that worthwhile.
bool waits_needlessly(const Replay& replay, const Graph& graph, const Destination& destination) {
    const auto is_uploaded = [](const Graph::Node& node) {
        return std::holds_alternative<HostSource>(node.operation) && !is_constant(node);
    };
    return !destination.host && !destination.histogram && !replay.device()->info().is_host &&
           !replay.overlaps_transfers() && std::ranges::any_of(graph.nodes, is_uploaded);
}

/// A kept replay must not keep alive a device that the application has adopted, or much memory. Nor
/// may it skip the question of what the host has left.
bool is_harmless_to_keep(const Graph& graph, const TileRunner& runner) {
    const runtime::DevicePtr& device = runner.device();
    std::uint64_t constant_bytes = 0;
    for (const Graph::Node& node : graph.nodes) {
        const auto* source = std::get_if<DeviceSource>(&node.operation);
        if (source != nullptr && source->device != device) {
            return false;
        }
        constant_bytes += is_constant(node) ? Packing{node.host_format()}.bytes(node.size) : 0;
    }
    const auto needs_much_of_host = [&](const Tiling& tiling) {
        return uses_host_memory(device->info()) &&
               tiling.host_bytes > heuristics::negligible_host_bytes;
    };
    return !device->info().shares_queue && !device->info().needs_callers_thread &&
           graph.nodes.size() <= max_nodes_in_kept_replay &&
           constant_bytes <= max_constant_bytes_in_kept_replay &&
           std::ranges::none_of(runner.tilings(), needs_much_of_host);
}

/// Finds and runs the replay for one render.
class CachedRender {
public:
    CachedRender(const Node& root, const Destination& destination, const RenderSettings& settings)
        : root_(root),
          destination_(destination),
          settings_(settings),
          kind_(RenderKind::of(destination, settings)) {}

    ReplayAttempt run() {
        KeptReplayPtr kept = take_for(nullptr);
        if (!kept) {
            return {.wants_replay = true};
        }
        // The match has found the sources, which decide the device.
        const Placement placement =
            choose_devices(kept->pattern.device_sources(), destination_.surface, settings_);
        const std::vector<runtime::DevicePtr>& devices = placement.candidates.devices;
        if (devices.size() > 1 || devices.front() != kept->replay->device()) {
            idle_replays().add(std::move(kept));
            kept = devices.size() > 1 ? nullptr : take_for(devices.front());
        }
        return kept ? run(std::move(kept), placement) : ReplayAttempt{.wants_replay = true};
    }

private:
    /// A null device stands for any.
    KeptReplayPtr take_for(const runtime::DevicePtr& device) const {
        return idle_replays().take([&](KeptReplay& kept) {
            return (!device || kept.replay->device() == device) && kept.kind == kind_ &&
                   kept.pattern.matches(root_) && kept.pattern.copy_values_to(*kept.replay);
        });
    }

    /// The replay goes back into the cache unless it is outdated or has failed.
    ReplayAttempt run(KeptReplayPtr kept, const Placement& placement) const {
        Replay& replay = *kept->replay;
        const runtime::DevicePtr& device = placement.candidates.devices.front();
        const runtime::Device::Use use(*device);
        if (device->device_memory().capacity() != kept->device_capacity) {
            return {.wants_replay = true};
        }
        DeviceSource result{.packing = replay.result_packing(),
                            .device = device,
                            .may_be_replaced = placement.candidates.fallback_devices != nullptr};
        ReplayAttempt attempt;
        try {
            kept->pattern.copy_sources_to(replay);
            const Replay::Binding binding = bind(replay, result);
            if (binding == Replay::Binding::outdated) {
                return {.wants_replay = true};
            }
            if (binding == Replay::Binding::ready) {
                result.written = replay.run();
                if (destination_.histogram) {
                    destination_.histogram->writer({}, result.packing)(replay.counts().data());
                }
                attempt.result = std::move(result);
            }
        } catch (const Error& error) {
            return {.fault = fault_for(error, *device)};
        }
        replay.release_memory();
        idle_replays().add(std::move(kept));
        return attempt;
    }

    Replay::Binding bind(Replay& replay, DeviceSource& result) const {
        if (destination_.host) {
            return replay.bind(*destination_.host);
        }
        if (destination_.histogram) {
            return replay.bind_counts();
        }
        if (destination_.surface != nullptr) {
            return replay.bind(*destination_.surface);
        }
        result.buffer = make_tile_buffer(result.packing, Rect::of(root_.size)).buffer;
        return replay.bind(result);
    }

    /// A lack of memory is no fault yet, since smaller tiles may do. Call this only while `error`
    /// is being handled.
    static std::optional<runtime::Fault> fault_for(const Error& error, runtime::Device& device) {
        const auto fault = runtime::as_device_fault(std::current_exception(), device);
        if (!fault || error.code() == ErrorCode::out_of_memory) {
            return std::nullopt;
        }
        return runtime::Fault(*fault->device(), error_on(*fault->device(), error));
    }

    const Node& root_;
    const Destination& destination_;
    const RenderSettings& settings_;
    RenderKind kind_;
};

}  // namespace

ReplayAttempt try_replay(const Node& root, const Destination& destination,
                         const RenderSettings& settings) {
    if (!may_be_replayed(root, destination, settings)) {
        return {};
    }
    return CachedRender(root, destination, settings).run();
}

void keep_replay(const RenderRequest& request, const Destination& destination,
                 const Placement& placement, const RenderDevices& devices,
                 const RenderSettings& settings) {
    const TileRunner& runner = devices.primary();
    const std::vector<runtime::DevicePtr>& chosen = placement.candidates.devices;
    const Plan& plan = runner.plan();
    const bool is_counted_on_host =
        destination.histogram && !plan.images[plan.results.front()].packing.is_histogram();
    if (chosen.size() > 1 || chosen.front() != runner.device() || is_counted_on_host ||
        !is_harmless_to_keep(runner.graph(), runner)) {
        return;
    }
    std::unique_ptr<Replay> replay = Replay::make(request, devices, settings);
    if (!replay || waits_needlessly(*replay, runner.graph(), destination)) {
        return;
    }
    replay->take_only_short_runs();
    replay->release_memory();
    auto kept = std::make_shared<KeptReplay>(RenderKind::of(destination, settings), request.root(),
                                             std::move(replay));
    runner.device()->register_evictable(kept);
    idle_replays().add(std::move(kept));
}

void forget_replays() {
    while (idle_replays().take([](const KeptReplay& /*kept*/) { return true; })) {
    }
}

}  // namespace polyglaze::image
