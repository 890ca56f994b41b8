#pragma once

#include "buffers/storage.hpp"

// Halide buffers in OpenCL buffers and images. Wrapping takes over the application's reference to
// the `cl_mem`, and detaching gives it back.

namespace polyglaze::halide {

extern const MemoryLayout opencl_buffers;

/// Images of one to three dimensions, with one channel.
extern const MemoryLayout opencl_images;

}  // namespace polyglaze::halide
