#pragma once

#include <string>

#include "image/pixels/layout.hpp"

namespace polyglaze::image {

/// Whether kernels tally the pixels. If not they store them, and the host does. A CPU gains nothing
/// from atomics, and vectors have none.
bool can_tally(const hal::Description& device);

/// Defines `store_result(ivec2, vec4)` so that it tallies, between `begin_tally()` and
/// `end_tally()`, into the buffer `result`. It needs the uniform `int bins`.
std::string tally_functions(const Packing& tally);

}  // namespace polyglaze::image
