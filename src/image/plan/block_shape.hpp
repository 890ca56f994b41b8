#pragma once

#include <optional>
#include <span>

#include "hal/description.hpp"
#include "image/pixels/geometry.hpp"

namespace polyglaze::image {

/// How a work group goes about its pixels. It takes a column of the image, and moves down that one
/// block at a time. So the rows above and below a block are staged once, not for each block.
struct BlockShape {
    Size size;  ///< Its height is a power of two.
    std::int64_t invocations = 1;
    std::int64_t lanes = 1;  ///< The neighboring pixels that an invocation computes side by side.

    /// Whether the group is one thread's loop on a CPU, whose invocations are a vector's lanes.
    bool is_loop = false;

    /// Whether loops over taps are unrolled. On a CPU that gains little, and takes seconds to
    /// build.
    bool unrolls = false;

    std::int64_t most_rows = 1;      ///< In a column.
    std::int64_t enough_groups = 1;  ///< Columns are cut shorter until there are so many.
};

/// The part of an image that a group keeps in shared memory: its latest rows.
struct LineBuffer {
    Reach halo;    ///< What its reader reaches.
    Reach margin;  ///< Around the block. It is wider than the halo if the reader is staged too.
    bool is_nested = false;  ///< Whether it is filled from another ring, or fills one.

    Size size(const BlockShape& block) const;
};

/// The border that shared memory gets for a reach: one of a few classes, so that a slider seldom
/// needs another program. Gives nothing for a reach that is too long to stage.
std::optional<Reach> halo_for(const Reach& reach);

/// The shortest distance of a halo's class.
std::int64_t least_reach_in(std::int64_t halo);

inline Size with_halo(const Size& block, const Reach& halo) {
    return {block.width + 2 * halo.x, block.height + 2 * halo.y};
}

/// The shape that wastes least on the margins, if the rings fit the device. `unstaged` is
/// the reach of what is read from device memory directly.
std::optional<BlockShape> choose_block(std::span<const LineBuffer> rings,
                                       const hal::Description& device, const Reach& unstaged = {});

/// See `BlockShape::is_loop`.
bool runs_groups_as_loops(const hal::Description& device);

/// A group that tallies its pixels ends by handing in every bin, so it should have many.
void lengthen_for_tally(BlockShape& block, const hal::Description& device);

}  // namespace polyglaze::image
