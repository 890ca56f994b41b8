#pragma once

#include <filesystem>
#include <string_view>

#include "image/picture.hpp"

namespace polyglaze::image {

/// The table of a .cube file, laid out as `Image::from_cube_file` says. `name` is for messages.
Picture parse_cube(std::string_view text, std::string_view name);

Picture load_cube_file(const std::filesystem::path& path);

}  // namespace polyglaze::image
