#include "image/render/render_request.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "base/archive.hpp"
#include "image/codegen/histogram_code.hpp"
#include "image/plan/graph_shape.hpp"
#include "image/plan/memory_budget.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::image {
namespace {

/// Whoever streams an image does not want it whole in the host's memory, unless it is small.
constexpr std::uint64_t most_whole_bytes_of_a_stream = 512 << 20;

/// None if it pages or spills.
std::optional<std::vector<const Node*>> whole_images(const Plan& plan) {
    std::vector<const Node*> nodes;
    for (const Pass& pass : plan.passes) {
        for (const Pass::Input& input : pass.inputs) {
            if (plan.pages(input)) {
                return std::nullopt;
            }
        }
    }
    for (const Slot& slot : plan.slots) {
        if (slot.whole) {
            nodes.push_back(slot.node);
        }
    }
    return nodes;
}

}  // namespace

RenderRequest::RenderRequest(NodePtr root, const Destination& destination, const Options& options)
    : root_(std::move(root)),
      plan_{.output = {destination.format},
            .fuse = options.fuse,
            .intermediates = options.intermediates},
      wanted_(root_->size),
      max_tile_edge_(options.max_tile_edge),
      memory_limit_(options.memory_limit),
      is_timed_(options.is_timed),
      streams_(destination.sink != nullptr ||
               std::ranges::any_of(inputs_first(*root_), &Node::is_stream)) {
    if (destination.surface != nullptr) {
        plan_.output = destination.surface->packing;
        plan_.destination = PlanOptions::Destination::application;
    } else if (destination.host) {
        plan_.output = packing_for(*destination.host);
        wanted_ = destination.place.size();
    } else if (destination.tally) {
        plan_.output = destination.tally->packing();
    } else if (destination.sink == nullptr) {
        plan_.destination = PlanOptions::Destination::device;
    }
    // It is the same for all devices, since those that share a render must agree on what spills.
    plan_.most_held_stream_bytes = memory_limit_ != 0
                                       ? std::min(memory_limit_, most_whole_bytes_of_a_stream)
                                       : most_whole_bytes_of_a_stream;
}

TileLimits RenderRequest::limits_for(runtime::Device& device) const {
    const std::uint64_t wanted =
        memory_limit_ != 0 ? memory_limit_ : device.info().limits.memory / 2;
    return {.max_edge = max_tile_edge_,
            .memory = std::min(wanted, device.device_memory().capacity()),
            .host_threads = runtime::scheduler().host_threads(),
            .wanted = wanted_,
            .streams = streams_};
}

Plan RenderRequest::plan_for(runtime::Device& device) const {
    const hal::Description& info = device.info();
    PlanOptions options = plan_;
    const bool tallies = options.output.is_histogram() && can_tally(info);
    if (options.destination != PlanOptions::Destination::application && !tallies) {
        options.output = packing_on(info, options.output);
    }
    std::uint64_t memory = limits_for(device).memory;
    if (streams_ && (info.kind == DeviceKind::cpu || info.limits.unified_memory)) {
        memory = std::min(memory, most_whole_bytes_of_a_stream);
    }
    Plan plan = make_plan(*root_, info, options);
    options.spills = info.has_buffers && !wholes_fit(plan, info, memory);
    return options.spills ? make_plan(*root_, info, options) : std::move(plan);
}

bool RenderRequest::can_be_shared_by(const std::vector<runtime::DevicePtr>& devices) const {
    if (plan_.destination != PlanOptions::Destination::host) {
        return false;
    }
    std::optional<std::vector<const Node*>> first;
    for (const runtime::DevicePtr& device : devices) {
        try {
            const auto wholes = whole_images(plan_for(*device));
            if (!wholes || (first && wholes != first)) {
                return false;
            }
            first = wholes;
        } catch (const Error&) {
            // That device will decline.
        }
    }
    return true;
}

std::string RenderRequest::identity() const {
    return base::pack(identity_of(plan_.output), plan_.destination, plan_.fuse, plan_.intermediates,
                      streams_, plan_.most_held_stream_bytes, wanted_.width, wanted_.height);
}

base::Digest RenderRequest::kind() const {
    const auto magnitude = [](std::int64_t number) -> std::uint64_t {
        return std::bit_width(static_cast<std::uint64_t>(number));
    };
    std::string words = describe(plan_.output);
    for (const Node* node : inputs_first(*root_)) {
        if (const auto* call = std::get_if<StageCall>(&node->operation)) {
            words += base::pack(call->stage->part.digest);
        }
        for (const Edge& edge : node->inputs) {
            const auto& [reach, map] = edge.footprint;
            words += base::pack(magnitude(reach.x), magnitude(reach.y), std::ilogb(map.density()));
        }
    }
    return base::digest(words);
}

}  // namespace polyglaze::image
