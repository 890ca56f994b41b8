#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "compiler/ir/interpreter.hpp"
#include "image/graph/apply/formula_recorder.hpp"
#include "image/graph/indexed_graph.hpp"

namespace polyglaze::image {

/// Evaluates a recording for new values of its variables, and writes the results into a graph.
/// Once it has run, it allocates nothing.
class RecordedFormulas {
public:
    /// For each entry of the recording: its node in one `Graph`, unless that does not need it.
    struct Locations {
        std::vector<std::optional<NodeId>> words;
        std::vector<std::optional<NodeId>> footprints;
    };

    explicit RecordedFormulas(Recording recording);

    RecordedFormulas(const RecordedFormulas&) = delete;
    RecordedFormulas& operator=(const RecordedFormulas&) = delete;

    Locations locate(const NodeIds& ids) const;

    /// Lets go of the recorded nodes, and so of their sources. `locate` must not follow.
    void forget_nodes();

    /// Sets some of the variables' numbers, which are counted in the order of their recording.
    void set(std::size_t first, std::span<const double> numbers);

    /// Returns false if an assumption does not hold, or if an argument is not valid.
    bool evaluate();

    /// Changes whenever `evaluate` meets new values.
    std::uint64_t revision() const { return revision_; }

    /// Writes the results of a successful `evaluate`. `accepts` is asked about each edge whose
    /// footprint has changed. Returns false if it declines, or if a reach is out of range.
    bool update(Graph& graph, const Locations& locations,
                const std::function<bool(EdgeId)>& accepts = nullptr) const;

private:
    bool run();

    Recording recording_;
    ir::Interpreter interpreter_;
    std::vector<std::uint32_t> variables_;  // The formulas' input.
    std::span<const ir::Bits> outputs_;     // In the interpreter.
    std::optional<bool> are_valid_;         // Unknown until it has run with `variables_`.
    std::uint64_t revision_ = 0;
};

}  // namespace polyglaze::image
