#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/ir/interpreter.hpp"
#include "image/graph/indexed_graph.hpp"
#include "image/pipeline/graph_template.hpp"
#include "image/plan/graph_shape.hpp"

namespace polyglaze::image {

/// One instance of a template, with the formulas by which its uniforms, reaches and maps follow
/// from the variables. It stays valid while the template changes in nothing but pixels and such
/// numbers.
class TracedGraph {
public:
    /// Where the formulas' results belong in one `Graph`.
    struct Locations {
        /// For each entry of the recording: its node, unless the graph does not need that node.
        std::vector<std::optional<NodeId>> words;
        std::vector<std::optional<NodeId>> footprints;

        std::vector<std::optional<NodeId>> inputs;  ///< Likewise, for the template's inputs.
    };

    explicit TracedGraph(const GraphTemplate& present);

    TracedGraph(const TracedGraph&) = delete;
    TracedGraph& operator=(const TracedGraph&) = delete;

    /// The result, with the values that it was traced with. Its size and format are still right for
    /// as long as `follow` succeeds.
    const ImageValue& result() const { return instance_.result; }

    /// Evaluates the formulas for the template's present values. Returns false if the graph would
    /// differ in more than they can say, or if a value is not valid. Allocates nothing.
    bool follow(const GraphTemplate& present);

    /// Changes whenever `follow` finds new values.
    std::uint64_t revision() const { return revision_; }

    /// For the graph that `make_graph` makes of `root`, which is the result or depends on it.
    Locations locate_in(const Node& root) const;

    /// Writes the latest values into such a graph. Returns false if it then no longer has `shape`,
    /// or if a reach is out of range. Allocates nothing.
    bool update(Graph& graph, const GraphShape& shape, const Locations& locations) const;

private:
    TracedGraph(const GraphTemplate& present, FormulaRecorder&& recorder);

    bool has_like_inputs(const GraphTemplate& present) const;
    bool read_variables(const GraphTemplate& present);
    bool evaluate_formulas();

    GraphTemplate::Instance instance_;
    Recording recording_;
    ir::Interpreter interpreter_;

    // What it was traced with.
    std::vector<std::optional<ConstImageView>> views_;  // For each input that was given as a view.
    std::vector<Variable::Value> values_;

    std::vector<std::uint32_t> variables_;  // The formulas' input.
    std::span<const ir::Bits> outputs_;     // In the interpreter.
    bool is_evaluated_ = false;  // Whether `outputs_` are valid, and are those for `variables_`.
    std::uint64_t revision_ = 0;
};

}  // namespace polyglaze::image
