#include "image/plan/cost/fusion.hpp"

#include <algorithm>
#include <set>

#include "image/plan/cost/block_choice.hpp"
#include "image/plan/heuristics.hpp"
#include "image/plan/pass.hpp"

namespace polyglaze::image {
namespace {

/// A node with all that is fused into it.
struct FusedGroup {
    std::set<NodeId> computed;
    std::set<NodeId> loaded;
    std::size_t repeated_inputs = 0;  ///< See `needs_own_input`.
    std::vector<LineBuffer> buffers;

    bool gathers = false;  ///< Whether any of its edges does.

    /// Whether all of its gathering edges are line-buffered and nestable.
    bool can_be_nested = true;

    /// How often each of its pixels may be recomputed before storing them is cheaper.
    std::uint32_t max_repeats = 0;
};

/// Decides greedily, node by node. Inputs come first, so each producer's group is known.
class Fuser {
public:
    Fuser(const GraphShape& shape, const hal::Description& device)
        : shape_(shape), device_(device), groups_(shape.nodes.size()) {
        schedule_.nodes.resize(shape.nodes.size());
        schedule_.edges.resize(shape.edges.size(), Schedule::Access::direct);
    }

    Schedule run() {
        for (const NodeId result : shape_.results) {
            store(result);
        }
        for (const NodeId node : shape_.around_windows) {
            store(node);
        }
        const std::vector<std::size_t> uses = count_uses(shape_);
        for (NodeId node = 0; node < shape_.nodes.size(); ++node) {
            add(node);
            // Its consumers may land in different passes, and gathering is too costly to repeat.
            const bool is_shared = uses[node] > 1 && groups_[node].gathers;
            if (shape_.nodes[node].is_source() || is_shared) {
                store(node);
            }
        }
        return std::move(schedule_);
    }

private:
    NodeId producer_of(EdgeId edge) const { return shape_.edges[edge].from; }
    bool loads(EdgeId edge) const { return schedule_.nodes[producer_of(edge)].is_stored; }
    void store(NodeId node) { schedule_.nodes[node].is_stored = true; }

    void add(NodeId node) {
        std::vector<LineBuffer> own_buffers;
        for (const EdgeId edge : shape_.nodes[node].inputs.ids()) {
            if (shape_.edges[edge].gathers) {
                choose_access(edge, own_buffers);
            }
        }
        groups_[node] = group_of(node);
        while (!fits_one_pass(groups_[node]) && store_largest_input(node)) {
            groups_[node] = group_of(node);
        }
    }

    /// Chooses how a gathering edge is read: from a line buffer, by recomputing the producer at
    /// each read, or from the result of an earlier pass.
    void choose_access(EdgeId edge, std::vector<LineBuffer>& own_buffers) {
        const FusedGroup& producer = groups_[producer_of(edge)];
        if (producer.gathers && !loads(edge)) {
            if (can_nest(edge) && try_line_buffer(edge, own_buffers)) {
                return;
            }
            store(producer_of(edge));
        }
        const std::uint32_t repeats = shape_.edges[edge].repeats;
        const std::uint32_t few = loads(edge) ? heuristics::max_direct_reads : 1;
        if (repeats <= few || try_line_buffer(edge, own_buffers)) {
            return;
        }
        if (repeats > producer.max_repeats) {
            store(producer_of(edge));
        }
    }

    bool can_nest(EdgeId id) const {
        const EdgeShape& edge = shape_.edges[id];
        const FusedGroup& producer = groups_[edge.from];
        const auto is_across = [&](const LineBuffer& inner) {
            return are_perpendicular(inner.margin, edge.halo);
        };
        return producer.can_be_nested && edge.is_nestable &&
               std::ranges::all_of(producer.buffers, is_across);
    }

    /// The edge's own line buffer, after those that would fill it.
    std::vector<LineBuffer> buffers_for(EdgeId edge) const {
        const Reach& halo = shape_.edges[edge].halo;
        std::vector<LineBuffer> buffers;
        if (!loads(edge)) {
            buffers = groups_[producer_of(edge)].buffers;
        }
        for (LineBuffer& inner : buffers) {
            inner.margin = widest(inner.margin, halo);
            inner.is_nested = true;
        }
        buffers.push_back(
            {.edge = edge, .halo = halo, .margin = halo, .is_nested = !buffers.empty()});
        return buffers;
    }

    /// Gives the edge a line buffer if that fits beside those of the consumer's other edges.
    bool try_line_buffer(EdgeId edge, std::vector<LineBuffer>& own_buffers) {
        if (!shape_.edges[edge].can_be_line_buffered()) {
            return false;
        }
        std::vector<LineBuffer> buffers = buffers_for(edge);
        buffers.insert(buffers.end(), own_buffers.begin(), own_buffers.end());
        if (!choose_block(buffers, device_)) {
            return false;
        }
        own_buffers = std::move(buffers);
        schedule_.edges[edge] = Schedule::Access::line_buffer;
        return true;
    }

    FusedGroup group_of(NodeId node) const {
        FusedGroup group{.computed = {node}, .max_repeats = max_repeats_of(shape_.nodes[node])};
        for (const EdgeId id : shape_.nodes[node].inputs.ids()) {
            const EdgeShape& edge = shape_.edges[id];
            const bool is_buffered = schedule_.is_line_buffered(id);
            if (is_buffered) {
                std::ranges::copy(buffers_for(id), std::back_inserter(group.buffers));
            }
            group.gathers |= edge.gathers;
            group.can_be_nested &= !edge.gathers || (is_buffered && edge.is_nestable);
            if (loads(id)) {
                group.loaded.insert(edge.from);
                group.repeated_inputs += needs_own_input(shape_, id) ? 1 : 0;
                continue;
            }
            const FusedGroup& part = groups_[edge.from];
            group.computed.insert(part.computed.begin(), part.computed.end());
            group.loaded.insert(part.loaded.begin(), part.loaded.end());
            if (!is_buffered) {
                group.buffers.insert(group.buffers.end(), part.buffers.begin(), part.buffers.end());
            }
            group.repeated_inputs += part.repeated_inputs;
            group.gathers |= part.gathers;
            group.can_be_nested &= part.can_be_nested;
            group.max_repeats = std::min(group.max_repeats, part.max_repeats);
        }
        return group;
    }

    bool fits_one_pass(const FusedGroup& group) const {
        std::uint64_t code_size = 0;
        for (const NodeId node : group.computed) {
            code_size += shape_.nodes[node].code_size;
        }
        const std::size_t max_inputs =
            std::min(heuristics::max_inputs_of_pass, max_images_read_by_pass(device_));
        return code_size <= heuristics::max_code_size_of_pass &&
               group.computed.size() <= heuristics::max_nodes_in_pass &&
               group.loaded.size() + group.repeated_inputs <= max_inputs &&
               choose_block(group.buffers, device_);
    }

    /// Returns false if all of the node's inputs are stored already.
    bool store_largest_input(NodeId node) {
        std::optional<NodeId> largest;
        for (const EdgeId edge : shape_.nodes[node].inputs.ids()) {
            const std::size_t size = groups_[producer_of(edge)].computed.size();
            if (!loads(edge) && (!largest || size > groups_[*largest].computed.size())) {
                largest = producer_of(edge);
            }
        }
        if (largest) {
            store(*largest);
        }
        return largest.has_value();
    }

    const GraphShape& shape_;
    const hal::Description& device_;
    Schedule schedule_;
    std::vector<FusedGroup> groups_;  // By `NodeId`.
};

}  // namespace

std::uint32_t max_repeats_of(const NodeShape& node) {
    if (node.kind != NodeShape::Kind::conversion) {
        return heuristics::max_repeats_of_stage;
    }
    return node.only_multiplies ? heuristics::max_repeats_of_product
                                : heuristics::max_repeats_of_curve;
}

Schedule choose_fusion(const GraphShape& shape, const hal::Description& device) {
    return Fuser(shape, device).run();
}

}  // namespace polyglaze::image
