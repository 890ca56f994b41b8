#pragma once

#include <optional>
#include <string>
#include <vector>

#include "image/plan/group_sweep.hpp"
#include "image/plan/schedule.hpp"
#include "image/plan/sliding_windows.hpp"
#include "image/plan/sweep.hpp"

// One kernel of a plan: the nodes that it computes, and the stored images that it reads and writes.

namespace polyglaze::image {

/// An index into `Plan::images`.
using ImageId = std::size_t;

struct Pass {
    /// A stored image that the pass reads.
    struct Input {
        NodeId node = 0;
        ImageId image = 0;

        /// The edges that load from it. A pass that only copies has none.
        std::vector<EdgeId> loaded_by;

        bool has_mapped_path = false;  ///< Whether a map lies between it and the pass's result.
        bool is_read_anywhere = false;

        bool operator==(const Input& other) const = default;
    };

    NodeId result = 0;
    ImageId output = 0;
    std::vector<Input> inputs;
    std::vector<NodeId> computed;  ///< Each after its inputs. Empty if the pass only copies.
    Sweep sweep;                   ///< On a GPU it is empty unless the pass has line buffers.
    SweepLayout layout;            ///< Of a sweep on a GPU. The planner fills it in.
    std::optional<SlidingWindow> window = std::nullopt;  ///< If set, it has no sweep.
    BlockShape block;

    bool has_line_buffers() const { return sweep.size() > 1; }

    /// The index of the input that an edge loads, or nothing if the pass computes its producer.
    std::optional<std::size_t> input_loaded_by(EdgeId edge) const;

    /// The place of a node in `computed`, or the end of that.
    std::size_t index_of(NodeId node) const;

    /// The names of its stages, or "copy".
    std::string name(const Graph& graph) const;

    bool operator==(const Pass& other) const = default;
};

/// Follows the edges of a pass from its result to its inputs, and returns a value for each input.
/// `across(edge, value)` gives the producer's value from the consumer's, and `join(a, b)` merges
/// those of two consumers. It allocates nothing for a pass of the usual size.
template <class Value>
auto propagate_to_inputs(const Pass& pass, const auto& graph, const Value& of_result,
                         const auto& across, const auto& join) {
    using Known = std::optional<Value>;
    base::SmallVector<Known, heuristics::max_nodes_in_pass> nodes(pass.computed.size());
    base::SmallVector<Known, heuristics::max_inputs_of_pass> inputs(pass.inputs.size());
    (nodes.empty() ? inputs.front() : nodes.back()) = of_result;
    for (std::size_t index = nodes.size(); index-- > 0;) {
        for (const EdgeId edge : graph.nodes[pass.computed[index]].inputs.ids()) {
            const std::optional<std::size_t> input = pass.input_loaded_by(edge);
            const std::size_t producer = pass.index_of(graph.edges[edge].from);
            if (!input && producer == nodes.size()) {
                continue;  // The edge is unused, since its window slides.
            }
            Known& known = input ? inputs[*input] : nodes[producer];
            const Value value = across(edge, *nodes[index]);
            known = known ? join(*known, value) : value;
        }
    }
    return inputs;
}

/// Whether an edge reads a neighborhood of the same image as an earlier edge of its stage does.
/// Such an edge gets a `Pass::Input` of its own, so that the program is the same as for two
/// different images.
bool needs_own_input(const GraphShape& shape, EdgeId id);

/// The pass that computes a stored node under a schedule. The planner fills in its `ImageId`s.
Pass collect_pass(const GraphShape& shape, const Schedule& schedule, NodeId result);

/// For people: a stage's name, a conversion's operations in parentheses, or "source".
std::string name_of(const Graph::Node& node);

}  // namespace polyglaze::image
