#pragma once

#include <optional>
#include <span>
#include <string>
#include <tuple>

#include "image/graph/indexed_graph.hpp"

// How a pass divides its pixels among work groups, and what they keep in shared memory.

namespace polyglaze::image {

/// A work group takes a column of the image and moves down it one block at a time. So the rows
/// above and below a block enter a line buffer once, and not once for each block.
struct BlockShape {
    Size size;  ///< Both edges are powers of two.

    /// Of one work group. If the group runs as a loop, they are the lanes of one vector.
    std::int64_t invocations = 1;

    /// The neighboring pixels that one invocation computes together (thread coarsening).
    std::int64_t pixels_per_invocation = 1;

    /// Whether the work group is one thread's loop on a CPU.
    bool runs_as_loop = false;

    /// Loops over the taps of a line buffer are unrolled if its halo is at most this. 0 for none.
    std::int64_t max_unrolled_halo = 0;

    /// A loop reserves at least this much shared memory for its line buffers, whatever they need,
    /// so that their sizes are no part of its program.
    std::uint64_t reserved_bytes = 0;

    std::int64_t max_column_rows = 1;
    std::int64_t min_groups = 1;  ///< Columns are shortened until a launch has so many groups.

    bool is_vectorized() const { return runs_as_loop && invocations > 1; }
    bool operator==(const BlockShape& other) const = default;

    static auto fields(auto& self) {
        return std::tie(self.size.width, self.size.height, self.invocations,
                        self.pixels_per_invocation, self.runs_as_loop, self.max_unrolled_halo,
                        self.reserved_bytes, self.max_column_rows, self.min_groups);
    }
};

/// The latest rows of an edge's producer, which a work group keeps in shared memory. One line
/// buffer may be filled by a stage that reads another, as in a separable filter.
struct LineBuffer {
    EdgeId edge = 0;
    Reach halo;         ///< The longest reach that the edge may have.
    Reach least_reach;  ///< The shortest.

    /// The border that it has around the block: its halo, and that of the buffer that it fills.
    Reach margin;

    std::optional<EdgeId> fills;  ///< The edge of the line buffer that is filled from this one.
    bool is_nested = false;       ///< Whether it fills another, or is filled from another.

    /// Its columns and rows of cells. The rows are a power of two.
    Size size(const BlockShape& block) const;

    /// How many rows it is filled ahead of the block: the exact vertical reach from the pass's
    /// result.
    std::int64_t rows_ahead(const Graph& graph) const;

    bool operator==(const LineBuffer& other) const = default;
};

std::int64_t cells_in(std::span<const LineBuffer> buffers, const BlockShape& block);

/// The cells that a loop declares for these line buffers. See `BlockShape::reserved_bytes`.
std::int64_t reserved_cells(std::span<const LineBuffer> buffers, const BlockShape& block);

/// The shared memory that one work group needs for these line buffers.
std::uint64_t shared_bytes(std::span<const LineBuffer> buffers, const BlockShape& block);

/// Such as "blocks of 32x16, 128 invocations of 4 pixels, in columns of up to 128 rows".
std::string describe(const BlockShape& block);

}  // namespace polyglaze::image
