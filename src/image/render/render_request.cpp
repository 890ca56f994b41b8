#include "image/render/render_request.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "base/archive.hpp"
#include "image/codegen/pass_kernel.hpp"
#include "image/plan/cost/cost_model.hpp"
#include "image/plan/memory_budget.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::image {
namespace {

/// Whoever streams an image does not want it whole in the host's memory, unless it is small.
constexpr std::uint64_t max_held_stream_bytes = 512 << 20;

/// The largest stream that may be held whole. It is the same for all devices, since those that
/// share a render must agree on what spills.
std::uint64_t held_stream_bytes_under(std::uint64_t memory_limit) {
    return memory_limit != 0 ? std::min(memory_limit, max_held_stream_bytes)
                             : max_held_stream_bytes;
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

}  // namespace

RenderRequest::RenderRequest(NodePtr root, const Destination& destination, const Options& options)
    : root_(std::move(root)),
      options_(options),
      graph_(std::make_shared<Graph>(make_graph(*root_))),
      shape_(GraphShape::of(*graph_, held_stream_bytes_under(options.memory_limit))),
      result_{{destination.format}},
      wanted_(root_->size),
      streams_(destination.sink != nullptr ||
               std::ranges::any_of(graph_->nodes, &Graph::Node::is_stream)),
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
            .allows_tall_tiles = allows_tall_tiles_ && device.info().is_host};
}

RenderRequest::CachedPlan RenderRequest::plan_with(const PlanOptions& options,
                                                   runtime::Device& device) const {
    const hal::Description& info = device.info();
    std::string key =
        base::pack(shape_.identity(), identity_of(options.results[0].packing), result_.destination,
                   options.spills, options_.fuse, options_.intermediates);
    std::optional<Schedule> given;
    if (options_.schedule) {
        const GraphShape shape = with_sliding_windows(shape_, info);
        given = options_.schedule(shape, info);
        validate(*given, shape, info);
        key += base::pack(*given);
    }
    const auto make = [&]() -> runtime::Cache::Made<Plan> {
        const auto choose = options_.fuse ? default_schedule : unfused_schedule;
        const GraphShape shape = with_sliding_windows(shape_, info);
        Schedule schedule = given ? *given : choose(shape, info, options_.intermediates);
        return {std::make_shared<Plan>(make_plan(shape, std::move(schedule), info, options))};
    };
    auto plan = runtime::cache().get<Plan>({"plan" + key, device.serial()}, make, nullptr);
    return {std::move(plan), std::move(key)};
}

RenderRequest::CachedPlan RenderRequest::plan_for(runtime::Device& device) const {
    const hal::Description& info = device.info();
    PlanOptions options{.results = {result_}};
    const bool counts_on_device = result_.packing.is_histogram() && can_count_histogram(info);
    if (result_.destination != PlanOptions::Destination::external && !counts_on_device) {
        options.results[0].packing = packing_on(info, result_.packing);
    }
    std::uint64_t memory = limits_for(device).memory;
    if (streams_ && (info.kind == DeviceKind::cpu || info.limits.unified_memory)) {
        memory = std::min(memory, max_held_stream_bytes);
    }
    CachedPlan cached = plan_with(options, device);
    options.spills = info.has_buffers && !whole_images_fit(*cached.plan, *graph_, info, memory);
    return options.spills ? plan_with(options, device) : std::move(cached);
}

bool RenderRequest::can_be_shared_by(const std::vector<runtime::DevicePtr>& devices) const {
    if (result_.destination != PlanOptions::Destination::host) {
        return false;
    }
    std::optional<std::vector<NodeId>> first;
    for (const runtime::DevicePtr& device : devices) {
        try {
            const auto whole = whole_images(*plan_for(*device).plan);
            if (!whole || (first && whole != first)) {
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
