#pragma once

#include <string_view>

#include "reference.hpp"

namespace polyglaze::test {

/// One pixel by the W3C's Compositing and Blending Level 1, with `composite`'s names for its
/// operators and blend modes. All three colors have straight alpha.
Color composited(const Color& backdrop, const Color& source, std::string_view mode,
                 std::string_view blend);

}  // namespace polyglaze::test
