#pragma once

#include <filesystem>
#include <string_view>

#include "image/graph/image_value.hpp"

namespace polyglaze::image {

/// The table of a .cube file, laid out as `Image::from_cube_file` says. `name` is for messages.
ImageValue parse_cube(std::string_view text, std::string_view name);

ImageValue load_cube_file(const std::filesystem::path& path);

}  // namespace polyglaze::image
