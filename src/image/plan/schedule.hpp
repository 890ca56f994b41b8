#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "hal/description.hpp"
#include "image/plan/block_shape.hpp"
#include "image/plan/graph_shape.hpp"

// A schedule says how a graph is computed, apart from what it computes. It is a plain value: the
// cost model gives the default (cost_model.hpp), and the planner follows any that is valid.

namespace polyglaze::image {

struct Schedule {
    struct Node {
        /// Whether its pixels are in device memory: it is a source, or a pass writes it. Any other
        /// node is fused into each pass that needs it.
        bool is_stored = false;

        // For a node that a pass writes. A result has its destination's format instead.
        SampleType type = SampleType::f32;  ///< Less than f32 rounds the pixels.
        bool planar = false;
        BlockShape block;

        bool operator==(const Node& other) const = default;

        static auto fields(auto& self) {
            return std::tie(self.is_stored, self.type, self.planar, self.block);
        }
    };

    /// How a consumer gets its producer's pixels.
    enum class Access : std::uint8_t {
        direct,       ///< Each read loads a stored producer, or recomputes a fused one.
        line_buffer,  ///< The work group first loads or computes them into shared memory or its
                      ///< cache.
        sliding,      ///< A window slides over them. See sliding_windows.hpp.
        unused,       ///< The consumer is a window that slides, or serves only such a window.
    };

    std::vector<Node> nodes;    ///< By `NodeId`.
    std::vector<Access> edges;  ///< By `EdgeId`.

    /// For the passes that the planner adds to copy an image.
    BlockShape copy_block;

    /// The least `max_column_rows` of a pass that counts a histogram.
    std::int64_t histogram_column_rows = 1;

    bool is_line_buffered(EdgeId edge) const { return edges[edge] == Access::line_buffer; }
    bool operator==(const Schedule& other) const = default;

    static auto fields(auto& self) {
        return std::tie(self.nodes, self.edges, self.copy_block, self.histogram_column_rows);
    }
};

/// The access of an edge that no schedule may choose.
inline std::optional<Schedule::Access> forced_access(const EdgeShape& edge) {
    if (!edge.is_used) {
        return Schedule::Access::unused;
    }
    return edge.slides ? std::optional(Schedule::Access::sliding) : std::nullopt;
}

/// A table of parameters may take one of the device's inputs.
inline std::size_t max_images_read_by_pass(const hal::Description& device) {
    return device.max_inputs - 1;
}

/// Raises `invalid_argument`, naming the rule that is broken, unless the device can compute a graph
/// of this shape with this schedule.
void validate(const Schedule& schedule, const GraphShape& shape, const hal::Description& device);

/// Checks only what is stored and line-buffered. That is all that `collect_pass` relies on.
void validate_fusion(const Schedule& schedule, const GraphShape& shape,
                     const hal::Description& device);

/// Whether `validate` accepts it.
bool is_valid(const Schedule& schedule, const GraphShape& shape, const hal::Description& device);

/// For people: a line for each node that a pass writes, and one for each edge that gathers or is
/// line-buffered.
std::string describe(const Schedule& schedule, const Graph& graph);

}  // namespace polyglaze::image
