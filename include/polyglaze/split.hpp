#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "polyglaze/extent.hpp"

namespace polyglaze {

/// The caller's promise of how a launch's buffers are divided among its work groups, which lets
/// several devices share the launch. A plain value.
struct Split {
    /// The work groups at index `i` along the axis access only `bytes_per_group` bytes of this
    /// buffer, starting at `i * bytes_per_group`, and `halo` more bytes on each side.
    struct Part {
        std::string name;
        std::uint64_t bytes_per_group = 0;
        std::uint64_t halo = 0;  ///< Only for a buffer that is not written.
    };

    Axis axis = Axis::x;

    /// Every buffer that is written must be listed. Each device gets the whole of any other buffer.
    std::vector<Part> parts = {};
};

}  // namespace polyglaze
