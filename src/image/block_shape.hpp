#pragma once

#include <optional>
#include <span>

#include "hal/description.hpp"
#include "image/geometry.hpp"

namespace polyglaze::image {

/// The pixels that one work group computes.
struct BlockShape {
    Size size;
    std::int64_t invocations = 1;
    std::int64_t lanes = 1;  ///< The pixels that an invocation computes side by side.
};

/// The border that shared memory gets for a reach: one of a few classes, so that a slider seldom
/// needs another program. Gives nothing for a reach that is too long to stage.
std::optional<Reach> halo_for(const Reach& reach);

inline Size with_halo(const Size& block, const Reach& halo) {
    return {block.width + 2 * halo.x, block.height + 2 * halo.y};
}

/// The shape that wastes least on the halos of a pass's staged inputs, if they fit the device.
std::optional<BlockShape> choose_block(std::span<const Reach> halos,
                                       const hal::Description& device);

}  // namespace polyglaze::image
