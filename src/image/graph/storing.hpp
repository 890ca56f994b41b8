#pragma once

#include "image/graph/image_value.hpp"

// From an image to the values that a destination stores.

namespace polyglaze::image {

/// A destination's format with its encoding filled in. Where the caller has not said otherwise,
/// plain data stays plain data, and a band stays a band. Raises an error if the format is wrong.
PixelFormat stored_format(const ImageValue& image, const PixelFormat& wanted);

/// The values that are to be stored for the image in such a format.
NodePtr encoded_for(ImageValue image, const PixelFormat& format);

}  // namespace polyglaze::image
