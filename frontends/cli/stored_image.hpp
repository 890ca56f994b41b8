#pragma once

#include <vips/vips8>

#include <filesystem>

#include "polyglaze/error.hpp"
#include "polyglaze/pixels.hpp"

namespace polyglaze::cli {

/// A file's pixels in a format of the library's, not yet decoded or turned upright. With `raw`,
/// their colour is not converted.
vips::VImage open_stored_image(const std::filesystem::path& path, bool raw);

SampleType nearest_sample_type(VipsBandFormat format);

/// What to raise when libvips fails on such an image.
Error undecodable(const std::filesystem::path& path, const vips::VError& error);

}  // namespace polyglaze::cli
