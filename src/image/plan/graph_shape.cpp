#include "image/plan/graph_shape.hpp"

#include "base/archive.hpp"
#include "image/pixels/color/space.hpp"

namespace polyglaze::image {
namespace {

std::string identity_of(const Encoding& encoding) {
    return base::pack(encoding.curve, encoding.primaries, encoding.alpha,
                      encoding.space ? color::identity_of(encoding.space) : base::Digest{});
}

std::string identity_of(const Node::Operation& operation) {
    if (const auto* host = std::get_if<HostSource>(&operation)) {
        return image::identity_of(packing_for(host->view));
    }
    if (const auto* stream = std::get_if<StreamSource>(&operation)) {
        return image::identity_of(Packing{stream->format});
    }
    if (const auto* resident = std::get_if<DeviceSource>(&operation)) {
        return base::pack(image::identity_of(resident->packing), resident->lent.has_value());
    }
    if (const auto* call = std::get_if<StageCall>(&operation)) {
        return base::pack(call->name, call->stage->part.digest);
    }
    // The numbers of a conversion are arguments, as those of a stage are.
    const color::Transform& transform = std::get<Conversion>(operation).transform;
    const auto tables = color::tables_of(transform);
    std::string identity;
    for (const color::Operation& step : transform) {
        identity += base::pack(step.kind, std::ranges::find(tables, step.table) - tables.begin());
    }
    return identity;
}

}  // namespace

std::string identity_of(const Packing& packing) {
    const PixelFormat& format = packing.format;
    return base::pack(format.type, format.channels, format.order,
                      format.encoding ? identity_of(*format.encoding) : "", packing.planar,
                      packing.storage, packing.bins);
}

GraphShape::GraphShape(const Node& root) : nodes_(inputs_first(root)) {
    for (std::size_t place = 0; place < nodes_.size(); ++place) {
        const Node& node = *nodes_[place];
        places_[&node] = place;
        identity_ += base::pack(node.operation.index(), identity_of(node.operation),
                                node.size.width, node.size.height, node.opaque, node.inputs.size());
        for (const Edge& edge : node.inputs) {
            places_[&edge] = edges_.size();
            edges_.push_back(&edge);
            const auto& [reach, map] = edge.footprint;
            identity_ += base::pack(places_.at(edge.from.get()), reach.x, reach.y, map);
        }
    }
}

void GraphShape::redirect(Plan& plan, const GraphShape& living) const {
    const auto move = [&](const Node*& node) { node = living.nodes_[places_.at(node)]; };
    for (Slot& slot : plan.slots) {
        move(slot.node);
    }
    for (Pass& pass : plan.passes) {
        move(pass.result);
        std::ranges::for_each(pass.computed, move);
        std::ranges::for_each(pass.inputs, move, &Pass::Input::node);
        for (Pass::Staged& staged : pass.staged) {
            staged.edge = living.edges_[places_.at(staged.edge)];
        }
    }
}

}  // namespace polyglaze::image
