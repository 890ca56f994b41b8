#pragma once

#include "buffers/host_array.hpp"
#include "buffers/storage.hpp"

// Moves rectangles between a buffer's host memory and linear device memory, through the runtime's
// staging. In both directions a rectangle's `to` is the device's side. Both functions return once
// they are done with the host's memory.

namespace polyglaze::halide {

void upload_rectangles(Queue& queue, Storage& to, const HostArray& from,
                       const Rectangles& rectangles);
void download_rectangles(Queue& queue, const HostArray& to, Storage& from,
                         const Rectangles& rectangles);

}  // namespace polyglaze::halide
