#pragma once

#include <tuple>
#include <vector>

#include "image/plan/sweep.hpp"

// A sweep on a GPU. A work group takes a column of the image and moves down it one block at a time.
// In each step every loop of the sweep computes one block, of which each invocation takes a *run*
// of neighboring pixels. A run lies along the taps of its loop, so that its pixels share them.
//
// Rows pass from one loop to another through shared memory. But if a run lies down a column and
// reads only that column, the invocation keeps the earlier rows in its own registers, as a
// *window*.
//
// The layout follows from the classes of the reaches, so one program serves a whole class.

namespace polyglaze::image {

/// How one loop of a sweep is spread over a work group.
struct LoopLayout {
    /// All that the loop reads of one earlier loop.
    struct Feed {
        enum class Path : std::uint8_t {
            shared,         ///< Each read is from shared memory.
            shared_window,  ///< Each row comes from shared memory once, into a window.
            own_window,     ///< The invocation has computed the rows of its window itself.
        };

        std::uint32_t loop = 0;
        Path path = Path::shared;
        std::int64_t history = 0;  ///< The rows that it needs above that loop's latest block.

        bool operator==(const Feed& other) const = default;
        static auto fields(auto& self) { return std::tie(self.loop, self.path, self.history); }
    };

    std::vector<Feed> feeds;
    bool runs_across = false;  ///< If not, an invocation's run lies down a column.
    std::int64_t phase = 0;    ///< The phases of a step have barriers between them.
    std::int64_t lead = 0;     ///< How many rows it is ahead of the last loop.

    /// The columns on either side of the block that it cannot compute, for lack of a halo.
    std::int64_t inset = 0;

    /// Whether the rows that it computes above and below its image equal the nearest one inside.
    bool repeats_edge_rows = true;

    // For a loop whose rows are in shared memory.
    std::int64_t shared_rows = 0;

    /// The columns that it computes beyond either side of the block. Only a loop without feeds can.
    std::int64_t margin = 0;

    /// Whether its rows are needed only until the next phase's are stored, in the same memory.
    bool is_overlaid = false;

    /// The cells from one row to the next. An odd number spreads a column over the memory's banks.
    std::int64_t stride(std::int64_t block_width) const { return (block_width + 2 * margin) | 1; }

    bool operator==(const LoopLayout& other) const = default;

    static auto fields(auto& self) {
        return std::tie(self.feeds, self.runs_across, self.phase, self.lead, self.inset,
                        self.repeats_edge_rows, self.shared_rows, self.margin, self.is_overlaid);
    }
};

/// For each loop of a sweep. Neighboring invocations must write neighboring pixels, so if the last
/// loop runs across, one more follows, which only copies its pixels to the output.
using SweepLayout = std::vector<LoopLayout>;

SweepLayout lay_out(const Sweep& sweep, const GraphShape& shape, const BlockShape& block);

/// Whether a block's runs cover it exactly, and its halos leave columns to write and add at most as
/// many again.
bool is_feasible(const SweepLayout& layout, const BlockShape& block);

/// The width of the column that one work group writes.
std::int64_t written_width(const SweepLayout& layout, const BlockShape& block);

// Bounds on what a sweep takes, which count four channels for each buffered node.
std::uint64_t shared_bytes(const Sweep& sweep, const SweepLayout& layout, const BlockShape& block);

/// The registers of an invocation that hold earlier rows from one step to the next.
std::int64_t window_registers(const Sweep& sweep, const SweepLayout& layout);

/// How far above its column a work group must start, at the graph's exact reaches.
std::int64_t warmup_rows(const Sweep& sweep, const SweepLayout& layout, const Graph& graph);

}  // namespace polyglaze::image
