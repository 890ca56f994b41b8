#pragma once

#include "image/plan/sweep.hpp"

namespace polyglaze::image {

/// Loop fusion: joins a loop to one whose line buffer it reads only in place, so that it takes
/// those pixels from registers. The joined loop fills the line buffers of both that others still
/// read.
Sweep fuse_loops(Sweep sweep, const GraphShape& shape);

}  // namespace polyglaze::image
