#pragma once

#include <vector>

#include "base/small_vector.hpp"
#include "image/plan/heuristics.hpp"
#include "image/plan/schedule.hpp"

// A pass with line buffers, and any pass on a CPU. A work group *sweeps* down a column of the
// image. At each step it computes some more rows of every line-buffered node, and then as many of
// the result, so that all the stages between the pass's inputs and its output stay on the chip. The
// geometry here is that of a CPU, where the group is one thread. group_sweep.hpp has a GPU's.

namespace polyglaze::image {

/// A loop along a row, which computes one node and all that is fused into it in place.
struct RowLoop {
    /// An edge that the loop reads from the line buffer of an earlier loop.
    struct Read {
        EdgeId edge = 0;
        std::size_t loop = 0;

        bool operator==(const Read& other) const = default;
    };

    NodeId node = 0;  ///< If it is stored, and is not the pass's result, the loop only loads it.
    std::vector<Read> reads;
    /// The loop with whose rows this one keeps step: the last loop, or else the nearest one that is
    /// read through a map. Such a loop is its own leader, and advances when its reader needs rows.
    std::size_t leader = 0;
    /// The nodes that it buffers. There are several, all of `node`'s size, after `fuse_loops`.
    std::int64_t outputs = 1;

    bool operator==(const RowLoop& other) const = default;
};

/// Each loop comes after those that it reads. All fill a line buffer but the last, which writes the
/// pass's output.
using Sweep = std::vector<RowLoop>;

/// The loops of the pass that computes a stored node.
Sweep collect_sweep(const GraphShape& shape, const Schedule& schedule, NodeId result);

/// A loop along a row may run past its end by less than this, to complete a vector.
inline constexpr std::int64_t row_overshoot = 64;

/// The layout of a loop's line buffer: a ring of rows, each with cells to the left and right of the
/// computed ones, where the image's edge is repeated.
struct RingGeometry {
    std::int64_t lead = 0;  ///< How many rows the loop runs ahead of its leader.
    std::int64_t rows = 0;
    std::int64_t margin = 0;  ///< The cells of a row before the first computed one.
    std::int64_t span = 0;    ///< The most cells of a row that are computed.
    std::int64_t stride = 0;  ///< The cells from one row to the next.
};

/// For each loop of a sweep.
using SweepGeometry = base::SmallVector<RingGeometry, heuristics::max_loops_of_sweep>;

/// The line buffers that suffice for any column that is computed in steps of that size, at the
/// graph's exact reaches.
SweepGeometry geometry_of(const Sweep& sweep, const Graph& graph, const Size& step);

/// The part of `area` that one work group computes. Its line buffers fit the cache, and there are
/// enough groups for all threads, as far as the work that is repeated in halos allows either.
Size column_size(const Sweep& sweep, const Graph& graph, const BlockShape& block, const Size& area);

}  // namespace polyglaze::image
