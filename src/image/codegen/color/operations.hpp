#pragma once

#include "image/codegen/buffer_pixels.hpp"

// The code for each operation of a color conversion (pixels/color/transform.hpp).

namespace polyglaze::image::codegen {

/// Four floats for each of an operation's `color::Operation::arguments`.
using OperationArguments = std::vector<Numbers>;

/// `table` loads the pixels of the image that holds a lookup's table. Other operations ignore it.
Color apply_color_operation(const PassKernel::Operation& operation, const Color& color,
                            const OperationArguments& arguments, const PixelLoader& table);

}  // namespace polyglaze::image::codegen
