#include "image/plan/pass.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.hpp"

namespace polyglaze::image {
namespace {

void add_once(std::vector<EdgeId>& edges, EdgeId edge) {
    if (std::ranges::count(edges, edge) == 0) {
        edges.push_back(edge);
    }
}

/// Walks from a pass's result to the stored images, through all that is fused into the pass.
class PassCollector {
public:
    PassCollector(const GraphShape& shape, const Schedule& schedule)
        : shape_(shape), schedule_(schedule) {}

    Pass collect(NodeId result) {
        pass_.result = result;
        pass_.block = schedule_.nodes[result].block;
        visit(result, {});
        return std::move(pass_);
    }

private:
    /// The edges between the result and a node that are not read in place, outermost first. A valid
    /// schedule has at most one map among them, or else one neighborhood along each axis.
    using Path = std::vector<EdgeId>;

    void visit(NodeId node, const Path& path) {
        if (!visited_.emplace(node, path).second) {
            return;
        }
        for (const EdgeId edge : shape_.nodes[node].inputs.ids()) {
            follow(edge, path);
        }
        if (std::ranges::count(pass_.computed, node) == 0) {
            pass_.computed.push_back(node);
        }
    }

    void follow(EdgeId id, const Path& path) {
        const EdgeShape& edge = shape_.edges[id];
        Path longer = path;
        if (edge.gathers || !edge.halo.is_bounded()) {
            longer.push_back(id);
        }
        const std::size_t buffers_before = pass_.line_buffers.size();
        if (schedule_.nodes[edge.from].is_stored) {
            add_load(id, longer);
        } else {
            visit(edge.from, longer);
        }
        if (schedule_.is_line_buffered(id)) {
            add_line_buffer(id, path, pass_.line_buffers.size() > buffers_before);
        }
    }

    void add_line_buffer(EdgeId edge, const Path& path, bool is_filled_from_another) {
        const Reach& halo = shape_.edges[edge].halo;
        LineBuffer buffer{.edge = edge,
                          .halo = halo,
                          .least_reach = shape_.edges[edge].least_reach,
                          .margin = halo,
                          .is_nested = is_filled_from_another};
        if (!path.empty()) {
            buffer.fills = path.back();
            buffer.margin = widest(halo, shape_.edges[path.back()].halo);
            buffer.is_nested = true;
        }
        pass_.line_buffers.push_back(buffer);
    }

    void add_load(EdgeId edge, const Path& path) {
        const NodeId node = shape_.edges[edge].from;
        auto input = std::ranges::find(pass_.inputs, node, &Pass::Input::node);
        if (needs_own_input(shape_, edge)) {
            const std::size_t own = pass_.input_loaded_by(edge).value_or(pass_.inputs.size());
            input = pass_.inputs.begin() + static_cast<std::ptrdiff_t>(own);
        }
        if (input == pass_.inputs.end()) {
            input = pass_.inputs.insert(input, {.node = node});
        }
        add_once(input->loaded_by, edge);
        bool is_mapped = false;
        for (const EdgeId step : path) {
            add_once(input->via, step);
            is_mapped |= shape_.edges[step].is_mapped;
            input->is_read_anywhere |= !shape_.edges[step].halo.is_bounded();
        }
        input->has_mapped_path |= is_mapped;
        input->has_unmapped_path |= !is_mapped;
    }

    const GraphShape& shape_;
    const Schedule& schedule_;
    std::set<std::pair<NodeId, Path>> visited_;
    Pass pass_;
};

}  // namespace

Reach Pass::Input::reach(const Graph& graph) const {
    Reach farthest;
    for (const EdgeId edge : via) {
        farthest = widest(farthest, graph.edges[edge].footprint.reach);
    }
    return farthest;
}

Rect Pass::Input::needed_for(const Graph& graph, const Rect& area) const {
    Rect needed;
    Reach unmapped_reach;
    for (const EdgeId edge : via) {
        const Footprint& footprint = graph.edges[edge].footprint;
        if (footprint.is_mapped()) {
            needed = needed.joined(footprint.of(area));
        } else {
            unmapped_reach = widest(unmapped_reach, footprint.reach);
        }
    }
    return has_unmapped_path ? needed.joined(area.grown(unmapped_reach)) : needed;
}

std::optional<std::size_t> Pass::input_loaded_by(EdgeId edge) const {
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        if (std::ranges::count(inputs[index].loaded_by, edge) > 0) {
            return index;
        }
    }
    return std::nullopt;
}

std::string Pass::name(const Graph& graph) const {
    std::vector<std::string> names;
    for (const NodeId node : computed) {
        if (const auto* call = std::get_if<StageCall>(&graph.nodes[node].operation)) {
            names.push_back(call->name);
        }
    }
    return names.empty() ? "copy" : fmt::to_string(fmt::join(names, " + "));
}

bool needs_own_input(const GraphShape& shape, EdgeId id) {
    const EdgeShape& edge = shape.edges[id];
    const EdgeId first = shape.nodes[edge.to].inputs.first;
    const auto earlier = std::span(shape.edges).subspan(first, id - first);
    return edge.gathers && edge.halo.is_bounded() &&
           std::ranges::count(earlier, edge.from, &EdgeShape::from) > 0;
}

Pass collect_pass(const GraphShape& shape, const Schedule& schedule, NodeId result) {
    return PassCollector(shape, schedule).collect(result);
}

std::string name_of(const Graph::Node& node) {
    if (const auto* call = std::get_if<StageCall>(&node.operation)) {
        return call->name;
    }
    const auto* conversion = std::get_if<Conversion>(&node.operation);
    if (conversion == nullptr) {
        return "source";
    }
    std::vector<std::string> operations;
    for (const color::Operation& operation : conversion->transform) {
        operations.emplace_back(operation.name());
    }
    return fmt::format("({})", fmt::join(operations, " "));
}

}  // namespace polyglaze::image
