#include "image/render/render_request.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "base/archive.hpp"
#include "image/codegen/pass_kernel.hpp"
#include "image/plan/cost/cost_model.hpp"
#include "image/plan/tiling/memory_budget.hpp"
#include "image/plan/tuning/tuned_schedule.hpp"
#include "os/resource_limits.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::image {
namespace {

/// The largest stream that may be held whole. It is the same for all devices, since those that
/// share a render must agree on what spills.
std::uint64_t held_stream_bytes(const Graph& graph, std::uint64_t memory_limit) {
    const auto is_sizable_stream = [](const Graph::Node& node) {
        return node.is_stream() &&
               Packing{node.host_format()}.bytes(node.size) > heuristics::negligible_host_bytes;
    };
    std::uint64_t bytes = heuristics::max_held_stream_bytes;
    if (std::ranges::any_of(graph.nodes, is_sizable_stream)) {
        bytes = std::min(bytes, os::available_memory() / 4);
    }
    return memory_limit != 0 ? std::min(memory_limit, bytes) : bytes;
}

/// The first phases of a split compute whole images, which needs all of each source.
bool has_whole_sources(const Graph& graph) {
    return std::ranges::all_of(graph.nodes, [](const Graph::Node& node) {
        const auto* host = std::get_if<HostSource>(&node.operation);
        return host == nullptr || host->place == Rect::of(node.size);
    });
}

/// Returns the images that are kept whole on the device, or nothing if any input is paged.
std::optional<std::vector<NodeId>> whole_images(const Plan& plan) {
    std::vector<NodeId> nodes;
    for (const Pass& pass : plan.passes) {
        for (const Pass::Input& input : pass.inputs) {
            if (plan.pages(input)) {
                return std::nullopt;
            }
        }
    }
    for (const StoredImage& image : plan.images) {
        if (image.is_whole) {
            nodes.push_back(image.node);
        }
    }
    return nodes;
}

bool has_rows_in_place(const ConstImageView& view) {
    const Rect first_row = Rect::of({view.width, 1});
    return is_device_type(view.format.type) &&
           rows_in_place(view, first_row, packing_for(view)).stride != 0;
}

bool can_work_in_place(const Graph& graph, const Destination& destination) {
    const auto needs_no_copy = [](const Graph::Node& node) {
        const auto* host = std::get_if<HostSource>(&node.operation);
        return host != nullptr ? has_rows_in_place(host->view) : !node.is_stream();
    };
    return destination.sink == nullptr && !destination.histogram &&
           (!destination.host || has_rows_in_place(*destination.host)) &&
           std::ranges::all_of(graph.nodes, needs_no_copy);
}

/// The plans of one render on one device, through the cache.
class PlanSource {
public:
    PlanSource(const GraphShape& shape, const PlanOptions::Result& result,
               const RenderRequest::Options& options, runtime::Device& device)
        : shape_(shape),
          result_(result),
          options_(options),
          device_(device),
          key_(base::pack(shape.identity(), identity_of(result.packing), result.destination,
                          options.fuse, options.intermediates, runtime::cache().revision())) {
        if (options.schedule) {
            const GraphShape on_device = with_sliding_windows(shape, device.info());
            given_ = options.schedule(on_device, device.info());
            validate(*given_, on_device, device.info());
            key_ += base::pack(*given_);
        }
    }

    std::string key_of(const PlanStorage& storage) const { return key_ + base::pack(storage); }

    std::shared_ptr<const Plan> plan_with(const PlanStorage& storage) const {
        const auto make = [&]() -> runtime::Cache::Made<Plan> {
            const hal::Description& info = device_.info();
            const auto choose = options_.fuse ? default_schedule : unfused_schedule;
            const GraphShape shape = with_sliding_windows(shape_, info);
            const std::optional<Schedule> known = given_ ? given_ : find_tuned(shape);
            Schedule schedule = known ? *known : choose(shape, info, options_.intermediates);
            Plan plan = make_plan(shape, std::move(schedule), info, {{result_}, storage});
            plan.is_tuned = known && !given_;
            return {std::make_shared<Plan>(std::move(plan))};
        };
        return runtime::cache().get<Plan>({"plan" + key_of(storage), device_.serial()}, make,
                                          nullptr);
    }

private:
    /// The tuner does not measure passes that count a histogram.
    std::optional<Schedule> find_tuned(const GraphShape& shape) const {
        if (!options_.fuse || result_.packing.is_histogram()) {
            return std::nullopt;
        }
        return TunedSchedule(runtime::cache(), device_, shape, result_.packing.format,
                             options_.intermediates)
            .find();
    }

    const GraphShape& shape_;
    const PlanOptions::Result& result_;
    const RenderRequest::Options& options_;
    runtime::Device& device_;
    std::string key_;
    std::optional<Schedule> given_;
};

}  // namespace

RenderRequest::RenderRequest(NodePtr root, const Destination& destination, const Options& options)
    : root_(std::move(root)),
      options_(options),
      graph_(std::make_shared<Graph>(make_graph(*root_))),
      shape_(GraphShape::of(*graph_, held_stream_bytes(*graph_, options.memory_limit))),
      result_{{destination.format}},
      wanted_(root_->size),
      streams_(destination.sink != nullptr ||
               std::ranges::any_of(graph_->nodes, &Graph::Node::is_stream)),
      streams_result_(destination.sink != nullptr),
      may_split_(has_whole_sources(*graph_)),
      allows_tall_tiles_(!options.reports_progress && can_work_in_place(*graph_, destination)) {
    if (destination.surface != nullptr) {
        result_.packing = destination.surface->packing;
        result_.destination = PlanOptions::Destination::external;
    } else if (destination.host) {
        result_.packing = packing_for(*destination.host);
        wanted_ = destination.place.size();
    } else if (destination.histogram) {
        result_.packing = destination.histogram->packing();
    } else if (destination.sink == nullptr) {
        result_.destination = PlanOptions::Destination::device;
    }
}

void RenderRequest::share_among(std::size_t peers) {
    peers_ = peers;
    allows_tall_tiles_ = false;
    may_split_ = false;
}

/// A new split would start again from the first row.
void RenderRequest::continue_after(const PlanStorage& storage) {
    has_spilled_streams_ |= storage.spills_streams;
    may_split_ &= !streams_ || storage.splits_phases();
}

std::uint64_t RenderRequest::large_stream_bytes() const {
    std::uint64_t bytes = 0;
    for (NodeId id = 0; shape_.has_large_stream && id < shape_.nodes.size(); ++id) {
        const NodeShape& node = shape_.nodes[id];
        bytes += node.is_large_stream ? node.packing.bytes(graph_->nodes[id].size) : 0;
    }
    return bytes;
}

TileLimits RenderRequest::limits_for(runtime::Device& device) const {
    const std::uint64_t wanted =
        options_.memory_limit != 0 ? options_.memory_limit : device.info().limits.memory / 2;
    std::size_t host_threads = runtime::scheduler().host_threads();
    if (device.info().is_host) {
        host_threads = std::min<std::size_t>(host_threads, device.info().limits.compute_units);
    }
    return {.max_edge = options_.max_tile_edge,
            .memory = std::min(wanted, device.device_memory().capacity()),
            .host_threads = host_threads,
            .peers = peers_,
            .wanted = wanted_,
            .streams = streams_,
            .streams_result = streams_result_,
            .allows_tall_tiles = allows_tall_tiles_ && device.info().is_host};
}

/// Half of what the process may still allocate, or as much of that as the caller has asked for. The
/// rest is for the application, and for the drivers, which may not survive a lack of memory.
std::uint64_t RenderRequest::host_budget_for(runtime::Device& device) const {
    std::uint64_t available = os::available_memory() + device.pinned_memory().idle_bytes();
    if (uses_host_memory(device.info())) {
        available += device.device_memory().idle_bytes();
    }
    return std::clamp(options_.memory_limit, available / 2, available);
}

RenderRequest::DevicePlan RenderRequest::plan_for(runtime::Device& device) const {
    const hal::Description& info = device.info();
    PlanOptions::Result result = result_;
    const bool counts_on_device = result.packing.is_histogram() && can_count_histogram(info);
    if (result.destination != PlanOptions::Destination::external && !counts_on_device) {
        result.packing = packing_on(info, result.packing);
    }
    const PlanSource plans(shape_, result, options_, device);
    FitRequest request{
        .graph = *graph_,
        .device = info,
        .limits = limits_for(device),
        .plan_with = [&](const PlanStorage& storage) { return plans.plan_with(storage); },
        .may_split = may_split_,
        .bytes_to_secure = expects_failover_ && !info.is_host ? large_stream_bytes() : 0,
        .has_spilled_streams = has_spilled_streams_};
    FittedPlan fitted = fit_plan(request);
    const std::uint64_t needed =
        std::ranges::max(fitted.tilings | std::views::transform(&Tiling::host_bytes));
    if (needed > heuristics::negligible_host_bytes) {
        TileLimits& limits = request.limits;
        limits.host_memory = host_budget_for(device);
        if (uses_host_memory(info)) {
            limits.memory = std::min(limits.memory, limits.host_memory);
        }
        if (needed > limits.host_memory) {
            fitted = fit_plan(request);
        }
    }
    std::string key = plans.key_of(fitted.storage);
    if (fitted.plan->is_tuned) {
        key += base::pack(fitted.plan->schedule);  // Another process may have changed the winner.
    }
    return {std::move(fitted), std::move(key), request.limits.memory};
}

bool RenderRequest::can_be_shared_by(const std::vector<runtime::DevicePtr>& devices) const {
    if (result_.destination != PlanOptions::Destination::host) {
        return false;
    }
    std::optional<std::vector<NodeId>> first;
    for (const runtime::DevicePtr& device : devices) {
        try {
            const FittedPlan fitted = plan_for(*device).fitted;
            const auto whole = whole_images(*fitted.plan);
            if (fitted.storage.splits_phases() || !whole || (first && whole != first)) {
                return false;
            }
            first = whole;
        } catch (const Error&) {
            // That device will decline.
        }
    }
    return true;
}

base::Digest RenderRequest::kind() const {
    const auto magnitude = [](std::int64_t number) -> std::uint64_t {
        return std::bit_width(static_cast<std::uint64_t>(number));
    };
    std::string description = describe(result_.packing);
    for (const Node* node : inputs_first(*root_)) {
        if (const auto* call = std::get_if<StageCall>(&node->operation)) {
            description += base::pack(call->stage->code.digest);
        }
        for (const Edge& edge : node->inputs) {
            const auto& [reach, map] = edge.footprint;
            description +=
                base::pack(magnitude(reach.x), magnitude(reach.y), std::ilogb(map.density()));
        }
    }
    return base::digest(description);
}

}  // namespace polyglaze::image
