#pragma once

#include "image/codegen/windows/window_builder.hpp"

// A window's rank on a CPU. For each channel in turn, a thread computes all the samples that its
// block's windows have. It ranks them in one of two ways, which give the same result: in constant
// time if all are bytes (rank_bytes.hpp), and otherwise by sorting them (rank_sorted.hpp).

namespace polyglaze::image::codegen {

/// One channel of a block. Its samples and results are the bits of floats, row by row in `cells`.
struct RankedChannel {
    PassBuilder& builder;
    ir::ArrayRef cells;
    Vec2 size;    ///< Of the block.
    Vec2 window;  ///< The window's width and height.
    Vec2 extent;  ///< Of the samples: the block with its halo.
    Number rank;

    // The first cells of planes. Ranking may overwrite the samples.
    Number samples;
    std::array<Number, 2> spare;  ///< Each is as long as the samples.
    Number results;
};

/// The cells from one plane of samples to the next, for a block whose samples have that extent.
std::int64_t rank_plane_stride(const Size& extent);

/// The length of the scratch array: the planes that all channels share, and then each one's
/// results.
std::int64_t rank_cell_count(const Size& block, const Size& extent);

void emit_rank_blocks(const WindowBuilder& window);

}  // namespace polyglaze::image::codegen
