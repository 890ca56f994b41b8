#include "image/plan/pass.hpp"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "image/plan/loop_fusion.hpp"

namespace polyglaze::image {
namespace {

/// Walks from a pass's result to the stored images, through all that is fused into the pass.
class PassCollector {
public:
    PassCollector(const GraphShape& shape, const Schedule& schedule)
        : shape_(shape), schedule_(schedule) {}

    Pass collect(NodeId result) {
        pass_.result = result;
        pass_.block = schedule_.nodes[result].block;
        visit(result);
        pass_.window = find_sliding_window(shape_, pass_.computed);
        if ((pass_.block.runs_as_loop || has_line_buffer_) && !pass_.window) {
            pass_.sweep = fuse_loops(collect_sweep(shape_, schedule_, result), shape_);
        }
        classify_inputs();
        return std::move(pass_);
    }

private:
    void visit(NodeId node) {
        if (!visited_.insert(node).second) {
            return;
        }
        for (const EdgeId edge : shape_.nodes[node].inputs.ids()) {
            const NodeId producer = shape_.edges[edge].from;
            has_line_buffer_ |= schedule_.is_line_buffered(edge);
            if (schedule_.nodes[producer].is_stored) {
                add_load(edge);
            } else {
                visit(producer);
            }
        }
        pass_.computed.push_back(node);
    }

    void add_load(EdgeId edge) {
        const NodeId node = shape_.edges[edge].from;
        auto input = std::ranges::find(pass_.inputs, node, &Pass::Input::node);
        if (input == pass_.inputs.end() || needs_own_input(shape_, edge)) {
            input = pass_.inputs.insert(pass_.inputs.end(), {.node = node});
        }
        input->loaded_by.push_back(edge);
    }

    /// For each input, whether an edge on some path from the result to that input passes a test.
    auto paths_with(const std::function<bool(const EdgeShape&)>& test) const {
        const auto across = [&](EdgeId edge, bool has) { return has || test(shape_.edges[edge]); };
        return propagate_to_inputs(pass_, shape_, false, across, std::logical_or());
    }

    void classify_inputs() {
        const auto mapped = paths_with(&EdgeShape::is_mapped);
        const auto unbounded = paths_with([](auto& edge) { return !edge.halo.is_bounded(); });
        for (std::size_t index = 0; index < pass_.inputs.size(); ++index) {
            pass_.inputs[index].has_mapped_path = *mapped[index];
            pass_.inputs[index].is_read_anywhere = *unbounded[index];
        }
    }

    const GraphShape& shape_;
    const Schedule& schedule_;
    std::set<NodeId> visited_;
    bool has_line_buffer_ = false;
    Pass pass_;
};

}  // namespace

std::size_t Pass::index_of(NodeId node) const {
    return std::ranges::find(computed, node) - computed.begin();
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
