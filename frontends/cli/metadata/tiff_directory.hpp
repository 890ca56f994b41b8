#pragma once

#include <tiffio.h>

#include <cstdint>

#include "metadata/tag.hpp"

// Copies tags of any type between a `Directory` and libtiff's current directory. libtiff's
// functions take different arguments for each kind of field, which these two hide.

namespace polyglaze::cli {

/// Reads the custom tags (those that libtiff does not need for the pixels, known or not) for which
/// `is_wanted` is true.
Directory get_custom_tags(TIFF* tiff, bool (*is_wanted)(std::uint32_t id));

/// Sets the tags, and skips any whose values do not fit its definition.
void set_custom_tags(TIFF* tiff, const Directory& tags);

}  // namespace polyglaze::cli
