#pragma once

#include "storage.hpp"

// Wrapping takes over the application's reference to the `cl_mem`, and detaching gives it back.

namespace polyglaze::halide {

extern const Form opencl_buffers;

/// Of one to three dimensions, with one channel.
extern const Form opencl_images;

}  // namespace polyglaze::halide
