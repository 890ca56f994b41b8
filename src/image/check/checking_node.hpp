#pragma once

#include <optional>
#include <span>

#include "image/graph/far_reads.hpp"

// A stage's *checking node* is an ordinary node that runs the stage's code, but whose pixels
// describe far reads in place of colors. So it runs on any device and under any plan.

namespace polyglaze::image {

/// Takes the node of a user's stage. Returns null if the stage has no reach to leave. The result
/// has only the inputs whose pixels decide where the stage reads, which usually are none.
NodePtr checking_node_of(const Node& node);

/// Decodes the four floats of a checking node's pixel: the first far read for that pixel, if any.
std::optional<FarRead> far_read_in(std::span<const float, 4> color, const Node& node,
                                   const Coordinates& pixel);

}  // namespace polyglaze::image
