#pragma once

#include <optional>
#include <string>
#include <vector>

#include "image/plan/schedule.hpp"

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

        /// The edges that are not read in place, on all paths from the pass's result to the input.
        std::vector<EdgeId> via;

        bool has_mapped_path = false;
        bool has_unmapped_path = false;
        bool is_read_anywhere = false;

        /// The farthest that it is read from a pixel's anchor.
        Reach reach(const Graph& graph) const;

        /// All that these pixels of the pass may read, also beyond the input's edges. It must not
        /// be read anywhere.
        Rect needed_for(const Graph& graph, const Rect& area) const;

        bool operator==(const Input& other) const = default;
    };

    NodeId result = 0;
    ImageId output = 0;
    std::vector<Input> inputs;
    std::vector<NodeId> computed;  ///< Each after its inputs. Empty if the pass only copies.
    std::vector<LineBuffer> line_buffers;  ///< Each after those that fill it.
    BlockShape block;

    /// The index of the input that an edge loads, or nothing if the pass computes its producer.
    std::optional<std::size_t> input_loaded_by(EdgeId edge) const;

    /// The names of its stages, or "copy".
    std::string name(const Graph& graph) const;

    bool operator==(const Pass& other) const = default;
};

/// Whether an edge reads a neighborhood of the same image as an earlier edge of its stage does.
/// Such an edge gets a `Pass::Input` of its own, so that the program is the same as for two
/// different images.
bool needs_own_input(const GraphShape& shape, EdgeId id);

/// The pass that computes a stored node under a schedule. The planner fills in its `ImageId`s.
Pass collect_pass(const GraphShape& shape, const Schedule& schedule, NodeId result);

/// For people: a stage's name, a conversion's operations in parentheses, or "source".
std::string name_of(const Graph::Node& node);

}  // namespace polyglaze::image
