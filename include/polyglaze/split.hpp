#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "polyglaze/extent.hpp"

namespace polyglaze {

/// The caller's promise of how a launch's buffers divide among its work groups, which lets several
/// devices share it. A plain value.
struct Split {
    /// The work groups at index `i` along the axis touch no bytes of this buffer but the
    /// `bytes_per_group` from `i * bytes_per_group` on, and `halo` more on each side.
    struct Part {
        std::string name;
        std::uint64_t bytes_per_group = 0;
        std::uint64_t halo = 0;  ///< Only for a buffer that is not written.
    };

    Axis axis = Axis::x;

    /// Every buffer that is written must be here. Each device gets the whole of any other.
    std::vector<Part> parts = {};
};

}  // namespace polyglaze
