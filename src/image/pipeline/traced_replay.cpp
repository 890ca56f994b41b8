#include "image/pipeline/traced_replay.hpp"

#include <algorithm>
#include <utility>

#include "image/graph/storing.hpp"
#include "image/io/callback_exception.hpp"
#include "image/render/placement.hpp"
#include "image/render/render.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::image {

std::unique_ptr<TracedReplay> TracedReplay::make(const TracedGraph& traced, const Target& target,
                                                 const RenderSettings& settings) {
    const Destination destination = target.destination_for(traced.result());
    const NodePtr root = encoded_for(traced.result(), destination.format);
    const Placement placement = choose_devices(*root, destination.surface, settings);
    if (placement.candidates.devices.size() > 1 || !is_device_type(destination.format.type)) {
        return nullptr;
    }
    const auto exit_blocker = runtime::block_exit();
    const RenderRequest request(root, destination, settings.request);
    const auto devices = unwrapping_callback_errors(
        [&] { return std::make_unique<RenderDevices>(request, placement.candidates, settings); });
    std::unique_ptr<Replay> replay = Replay::make(request, *devices, settings);
    if (!replay) {
        return nullptr;
    }
    const DeviceSource memory{.packing = replay->result_packing(),
                              .device = replay->device(),
                              .may_be_replaced = placement.candidates.fallback_devices != nullptr};
    auto made = std::make_unique<TracedReplay>(std::move(replay), traced.locate_in(*root));
    if (!target.host && target.surface == nullptr) {
        made->results_.emplace(stored_on_device(traced.result(), target.format, *root, memory));
    }
    return made;
}

Replay::Binding TracedReplay::bind(const TracedGraph& traced, const GraphTemplate& present,
                                   const Target& target) {
    if (revision_ != traced.revision()) {
        if (!traced.update(replay_->graph(), replay_->shape(), locations_)) {
            return Replay::Binding::outdated;
        }
        replay_->note_new_values();
        revision_ = traced.revision();
    }
    set_sources(present);
    result_ = results_ ? &results_->take() : nullptr;
    if (target.surface == nullptr) {
        return target.host ? replay_->bind(*target.host) : replay_->bind(result_->memory());
    }
    const auto is_overwritten = [&](const Graph::Node& node) {
        const auto* source = std::get_if<DeviceSource>(&node.operation);
        return source != nullptr && shares_storage(*target.surface, *source);
    };
    return std::ranges::any_of(replay_->graph().nodes, is_overwritten)
               ? Replay::Binding::needs_tile_loop
               : replay_->bind(target.surface->memory);
}

void TracedReplay::set_sources(const GraphTemplate& present) {
    for (std::size_t index = 0; index < locations_.inputs.size(); ++index) {
        const std::optional<NodeId> id = locations_.inputs[index];
        if (!id) {
            continue;
        }
        const GraphTemplate::Input& input = present.inputs()[index];
        Node::Operation& source = replay_->graph().nodes[*id].operation;
        if (const ConstImageView* view = input.host_view()) {
            std::get<HostSource>(source).view = *view;
        } else {
            source = input.image()->node->operation;
        }
    }
}

std::shared_ptr<const ImageValue> TracedReplay::run() {
    const runtime::Device::Use use(*replay_->device());
    runtime::Event event = replay_->run();
    if (result_ == nullptr) {
        return nullptr;
    }
    result_->memory().written = std::move(event);
    return result_->value;
}

}  // namespace polyglaze::image
