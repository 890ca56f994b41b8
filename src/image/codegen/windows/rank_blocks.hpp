#pragma once

#include "image/codegen/windows/window_builder.hpp"

// A window's rank on a CPU. A thread first computes all the samples that its block's windows have.
// It then ranks each channel in one of two ways, which give the same result: in constant time if
// all its samples are bytes (rank_bytes.hpp), and otherwise by sorting them (rank_sorted.hpp).

namespace polyglaze::image::codegen {

/// One channel of a block. Its samples and results are the bits of floats, row by row in `cells`.
struct RankedChannel {
    PassBuilder& builder;
    ir::ArrayRef cells;
    Vec2 size;    ///< Of the block.
    Vec2 window;  ///< The window's width and height.
    Vec2 extent;  ///< Of the samples: the block with its halo.
    Number rank;

    // The first cells of planes, each of which is long enough for the samples.
    Number samples;
    Number results;
    std::array<Number, 3> spare;
};

/// Each channel has a plane of samples and one of results, and all share the spare ones.
inline constexpr std::int64_t rank_planes = 2 * 4 + 3;

void emit_rank_blocks(const WindowBuilder& window);

}  // namespace polyglaze::image::codegen
