#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "image/graph/apply/recorded_formulas.hpp"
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
        RecordedFormulas::Locations formulas;

        /// For each of the template's inputs: its node, unless the graph does not need that.
        std::vector<std::optional<NodeId>> inputs = {};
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
    std::uint64_t revision() const { return formulas_.revision(); }

    /// For the graph that `make_graph` makes of `root`, which is the result or depends on it.
    Locations locate_in(const Node& root) const;

    /// Writes the latest values into such a graph. Returns false if it then no longer has `shape`,
    /// or if a reach is out of range. Allocates nothing.
    bool update(Graph& graph, const GraphShape& shape, const Locations& locations) const;

private:
    TracedGraph(const GraphTemplate& present, FormulaRecorder&& recorder);

    bool has_like_inputs(const GraphTemplate& present) const;
    bool read_variables(const GraphTemplate& present);

    GraphTemplate::Instance instance_;
    RecordedFormulas formulas_;

    // What it was traced with.
    std::vector<std::optional<ConstImageView>> views_;  // For each input that was given as a view.
    std::vector<Variable::Value> values_;
};

}  // namespace polyglaze::image
