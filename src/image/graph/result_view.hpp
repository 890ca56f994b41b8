#pragma once

#include "image/graph/image_value.hpp"

// Showing the application the memory that holds an image on a device.

namespace polyglaze::image {

/// Raises `invalid_argument` unless the image is a result on a device, or a surface's.
const DeviceSource& device_result_of(const ImageValue& image);

/// The view of such an image. It does not wait for the work that writes the image.
NativeView native_view_of(const ImageValue& image);

}  // namespace polyglaze::image
