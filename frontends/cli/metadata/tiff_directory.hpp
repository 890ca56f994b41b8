#pragma once

#include <tiffio.h>

#include <cstdint>

#include "metadata/tag.hpp"

// Moves tags of any type between a `Directory` and the current directory of libtiff, whose
// functions take other arguments for each kind of field.

namespace polyglaze::cli {

/// The tags that `is_wanted` among those that libtiff does not need for the pixels, known or not.
Directory get_custom_tags(TIFF* tiff, bool (*is_wanted)(std::uint32_t id));

/// Leaves out a tag whose values do not fit its definition.
void set_custom_tags(TIFF* tiff, const Directory& tags);

}  // namespace polyglaze::cli
