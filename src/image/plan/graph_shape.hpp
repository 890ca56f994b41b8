#pragma once

#include <array>
#include <limits>
#include <string>
#include <tuple>
#include <vector>

#include "base/digest.hpp"
#include "hal/description.hpp"
#include "image/graph/indexed_graph.hpp"

// What scheduling and planning may know about a graph. The shape has no pixels, sizes, parameter
// values, exact reaches or numbers of a map, only classes of them. The planner is given nothing but
// the shape, so graphs of equal shape get equal plans, and the shape can be a plan's cache key.

namespace polyglaze::image {

struct NodeShape {
    enum class Kind : std::uint8_t {
        host_source,
        stream_source,
        device_source,
        external_source,  ///< A device source in the application's memory.
        conversion,
        stage,
    };

    Kind kind = Kind::stage;
    EdgeRange inputs;
    bool opaque = false;

    // For a source.
    Packing packing;
    bool is_large_stream = false;  ///< Whether it is too large to hold in the host's memory.

    // For a conversion or a stage.
    base::Digest code{};
    base::Digest name{};          ///< Kernels are named after their stages.
    std::uint64_t code_size = 0;  ///< See `Stage::size`.
    /// The size of all the filter's uniforms. A kernel has a slot for each, read or not.
    std::uint64_t uniform_words = 0;
    bool weights_by_alpha = false;
    bool only_multiplies = false;  ///< Whether it is a conversion without curves or tables.

    // For a stage that computes a window.
    WindowOperation window = WindowOperation::none;
    std::int64_t sample_bytes = 4;  ///< See `SampleLevels::sample_bytes`.

    // Set by `with_sliding_windows`.
    bool is_used = true;
    bool joins_next_window = false;  ///< Whether it slides in the pass of its only consumer.

    bool may_be_stored() const { return is_used && !joins_next_window; }

    bool is_source() const { return kind < Kind::conversion; }
    bool operator==(const NodeShape& other) const = default;

    /// All but the packing, which has `identity_of`.
    static auto fields(auto& self) {
        return std::tie(self.kind, self.inputs.first, self.inputs.count, self.opaque,
                        self.is_large_stream, self.code, self.name, self.code_size,
                        self.weights_by_alpha, self.uniform_words, self.only_multiplies,
                        self.window, self.sample_bytes);
    }
};

struct EdgeShape {
    /// The class of every bounded reach that cannot have a line buffer.
    static constexpr std::int64_t long_reach = Reach::anywhere - 1;

    NodeId from = 0;
    NodeId to = 0;

    /// The class of the reach along each axis: one of `heuristics::halo_classes`, `long_reach` or
    /// `Reach::anywhere`. A short reach that never changes is a class of its own.
    Reach halo;
    Reach least_reach;  ///< The shortest reach of that class.

    bool is_mapped = false;
    bool is_projective = false;
    std::array<PixelMap::Axis, 2> axes{};
    std::array<PixelMap::Steps, 2> steps{};

    // Whether the consumer is as wide as the producer, and as high.
    bool keeps_width = false;
    bool keeps_height = false;

    /// Whether the consumer is larger than the producer by more than the reach.
    bool outgrows_producer = false;

    /// Whether a CPU can read it from a line buffer: its reach is limited, and so is the scale of
    /// its map, which must keep the rows in order. See sweep.hpp.
    bool can_be_swept = false;

    bool gathers = false;             ///< See `Graph::gathers`.
    std::uint32_t reads = 1;          ///< See `Graph::Edge::reads`.
    bool is_read_row_by_row = false;  ///< See `compiler::StageInput`.

    /// How often each pixel of the producer is read, rounded up to the next number at which the
    /// cost model decides differently.
    std::uint32_t repeats = 1;

    /// Whether a later row of the consumer may need an earlier row of the producer. It is set only
    /// in a graph that has a large stream, since it matters to no other.
    bool reorders_rows = false;

    // If the consumer is a window.
    bool is_long_for_cpu = false;  ///< Whether it is long enough to slide on a CPU.
    Reach gpu_halo;                ///< See `gpu_window_halo`.

    // Set by `with_sliding_windows`. An edge that slides does not count as gathering.
    bool slides = false;
    bool is_used = true;

    /// A GPU's line buffers have a fixed size and move in step with the consumer. So they can serve
    /// neither a long reach, nor a map, nor pixels far beyond the producer's edge.
    bool can_be_line_buffered(const hal::Description& device) const {
        const bool suits_gpu = device.has_buffers && !is_mapped && !outgrows_producer &&
                               std::max(halo.x, halo.y) < long_reach;
        return can_be_swept && (device.runs_groups_as_loops || suits_gpu);
    }

    /// Whether a few reads enlarge the producer, so that the next row of the consumer mostly reads
    /// the same rows, in the same columns.
    bool repeats_rows() const {
        return axes[0] != PixelMap::Axis::mixed && axes[1] == PixelMap::Axis::scaled &&
               halo.y > 0 && reads > 1 && repeats > reads;
    }

    /// Whether its consumer reads a few adjacent pixels, without a loop.
    bool is_small_stencil() const {
        return gathers && !is_mapped && halo == least_reach && std::max(halo.x, halo.y) == 1 &&
               reads < compiler::StageInput::many_reads;
    }

    bool operator==(const EdgeShape& other) const = default;

    static auto fields(auto& self) {
        return std::tie(self.from, self.to, self.halo.x, self.halo.y, self.least_reach.x,
                        self.least_reach.y, self.is_mapped, self.is_projective, self.axes,
                        self.steps, self.keeps_width, self.keeps_height, self.outgrows_producer,
                        self.can_be_swept, self.gathers, self.reads, self.is_read_row_by_row,
                        self.repeats, self.reorders_rows, self.is_long_for_cpu, self.gpu_halo.x,
                        self.gpu_halo.y);
    }
};

/// Its nodes and edges have the same indices as in the graph.
struct GraphShape {
    /// A stream of more than `max_held_stream_bytes` counts as large.
    static GraphShape of(const Graph& graph, std::uint64_t max_held_stream_bytes =
                                                 std::numeric_limits<std::uint64_t>::max());

    /// Whether a graph that had this shape still has it, after the footprint of one edge has
    /// changed. It allocates nothing.
    bool matches_edge(const Graph& graph, EdgeId id) const;

    /// Bytes that differ between any two shapes that may get different plans or kernels.
    std::string identity() const;

    std::vector<NodeShape> nodes;
    std::vector<EdgeShape> edges;
    std::vector<NodeId> results;
    std::uint64_t max_held_stream_bytes = 0;
    bool has_large_stream = false;

    /// The nodes that the cost model stores, to give each sliding window a pass of its own.
    std::vector<NodeId> around_windows = {};
};

/// The reaches that share a plan with an edge's, as `EdgeShape` has them.
struct ReachClass {
    Reach least;
    Reach halo;
};

ReachClass class_of_reach(const Graph& graph, EdgeId id);

/// For each node, how many edges and results use it.
std::vector<std::size_t> count_uses(const GraphShape& shape);

/// Bytes that differ between any two packings.
std::string identity_of(const Packing& packing);

}  // namespace polyglaze::image
